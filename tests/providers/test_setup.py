import stat

import yaml


def test_setup_saves_a_vendors_key_privately(keryx, home):
    done = keryx("setup", input="99\nanthropic\n my-private-key \n\n")
    assert (home / ".env").read_text() == "ANTHROPIC_API_KEY=my-private-key\n"
    assert stat.S_IMODE((home / ".env").stat().st_mode) == 0o600
    assert "my-private-key" not in done.stdout + (home / "config.yaml").read_text()
    assert keryx.json("model")["api_mode"] == "anthropic_messages"


def test_setup_of_another_server_leaves_the_old_key_behind(keryx, home, server):
    (home / "config.yaml").write_text("model: {default: a, base_url: 'http://old.test', api_key: old-key}")
    assert "model.api_key" in keryx("setup", input=f"custom\n{server.url}\n\nllama\n").stderr
    keryx("-z", "hi")
    assert (server.requests[0]["model"], server.headers[0]["Authorization"]) == ("llama", None)
    keryx("setup", input="custom\n\nnew-key\n\n")
    keryx("-z", "hi")
    assert (server.requests[1]["model"], server.headers[1]["Authorization"]) == ("llama", "Bearer new-key")


def test_setup_with_nobody_to_ask_writes_nothing(keryx, home):
    assert "keryx model" in keryx("setup", input="openrouter\n", code=1).stderr
    assert not (home / "config.yaml").exists()


def test_model_changes_only_the_name(keryx, home):
    text = "# mine\nmodel:\n  default: a\n  base_url: http://me:pw@box.test/v1\n"
    (home / "config.yaml").write_text(text)
    shown = keryx.json("model", "b")
    assert (shown["model"], shown["base_url"]) == ("b", "http://box.test/v1")
    assert "no provider `nope`" in keryx("model", "c", "--provider", "nope", code=1).stderr
    assert (home / "config.yaml").read_text() == text.replace("default: a", "default: b")


def test_a_new_provider_sheds_the_old_ones_settings_and_says_so(keryx, home):
    (home / "config.yaml").write_text("model: a\nprovider: custom\nbase_url: http://box.test/v1\n")
    done = keryx("model", "--provider", "local")
    assert "base_url" in done.stderr and "Qwen3-4B" in done.stdout
    assert yaml.safe_load((home / "config.yaml").read_text()) == {"model": {"provider": "local"}}


def test_a_model_file_is_saved_by_its_full_path(keryx, project, user_dir):
    (project / "mine.gguf").touch()
    keryx("model", "mine.gguf")
    shown = keryx.json("model", cwd=user_dir)
    assert (shown["provider"], shown["model"]) == ("local", "mine")
