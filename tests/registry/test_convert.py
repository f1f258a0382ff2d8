import json
import tempfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from skills_ref import read_properties, validate
from support.tree import plant

from keryx.core.errors import KeryxError
from keryx.home.paths import Home
from keryx.registry.convert.write import carry_out, plan_conversion

HERMES_SKILL = """---
# mine
name: Llama_cpp
description: Run models. Use when: offline
version: 1.10  # not 1.1
# where it runs
platforms: [macos]
metadata:
  owner: kim
  hermes:
    tags: [a, b]
---
Run ${HERMES_SKILL_DIR}/scripts/go.sh
"""
TREE = {
    "DESCRIPTION.md": "All of them.",
    "ml/DESCRIPTION.md": "---\ndescription: Learning\n---\n",
    "ml/run/DESCRIPTION.md": b"\xff\xfeR\0",
    "unused/DESCRIPTION.md": "No skills yet.",
    "ml/run/llama/SKILL.md": HERMES_SKILL,
    "ml/run/llama/scripts/go.sh": "#!/bin/sh\n",
    "ml/run/llama/assets/logo.png": bytes(range(256)),
    "ml/run/llama/templates/SKILL.md": "Not a skill.",
    "home/one/SKILL.md": "---\nname: tidy\ndescription: At home.\n---\nA",
    "code/two/SKILL.md": "---\nname: tidy\ndescription: In code.\n---\nB",
}


def contents(root):
    files = (path for path in root.rglob("*") if path.is_file())
    return {str(path.relative_to(root)): (path.read_bytes(), path.stat().st_mode & 0o111) for path in files}


def convert(source, target, out):
    notices = []
    carry_out(plan_conversion(source, target, out, notices.append), Home(out.parent / "no-home"))
    return "\n".join(map(str, notices))


@pytest.fixture
def tree(tmp_path):
    plant(tmp_path / "tree", TREE)
    (tmp_path / "tree/ml/run/llama/scripts/go.sh").chmod(0o755)
    return tmp_path / "tree"


def test_to_claude_and_back_into_the_home_then_undone(keryx, tree, home, user_dir):
    flat = user_dir / ".claude/skills"
    assert "Dry run" in keryx("skills", "convert", tree, "--to", "claude", "--dry-run").stdout
    assert not flat.exists()
    said = keryx("skills", "convert", tree, "--to", "claude").stderr
    assert "`platforms` has no effect" in said and "named `home-tidy`" in said
    problems = {skill.name: validate(skill) for skill in flat.iterdir()}
    assert problems == {"llama-cpp": [], "tidy": [], "home-tidy": []}
    assert read_properties(flat / "llama-cpp").metadata == {"version": "1.10", "owner": "kim"}
    assert "${CLAUDE_SKILL_DIR}" in (flat / "llama-cpp/SKILL.md").read_text()
    assert {o["status"] for o in keryx.json("skills", "convert", flat, "--to", "hermes")} == {"new"}
    assert contents(home / "skills") == contents(tree)
    keryx("undo")
    assert contents(home / "skills") == {}


def test_nothing_is_overwritten_unasked(keryx, tree, tmp_path):
    command = ("skills", "convert", tree, "--to", "flat", "--out", tmp_path / "flat")
    mine = {"tidy/SKILL.md": "Mine.", "tidy/notes.txt": "Also mine."}
    plant(tmp_path / "flat", mine)
    assert "tidy/SKILL.md" in keryx(*command, code=1).stderr
    assert contents(tmp_path / "flat") == {name: (text.encode(), 0) for name, text in mine.items()}
    assert "notes.txt: kept" in keryx(*command, "--overwrite").stderr
    assert "3 unchanged" in keryx(*command).stdout
    assert "--out" in keryx(*command[:5], code=2).stderr


@pytest.mark.parametrize(
    ("old", "new", "old_at_home", "new_at_home"),
    [
        ("go.sh\n", "go.sh\nThen rest.\n", None, None),
        ('"Run models. Use when: offline"', "Better.", "Run models. Use when: offline", "Better."),
        ('"1.10"', '"2.0"', "1.10  # not 1.1", '"2.0"'),
        ("name: llama-cpp", "name: llama", "name: Llama_cpp", "name: llama"),
        ("metadata:", "license: MIT\nmetadata:", "b]\n---", "b]\nlicense: MIT\n---"),
        ("metadata:", "# check this\nmetadata:", "b]\n---", "b]\n# check this\n---"),
        ("owner: kim", "owner: lee", None, None),
        ("owner: kim", "owner: kim\n  team: blue", "b]\n---", "b]\n  team: blue\n---"),
        ("  owner: kim\n", "", None, None),
    ],
)
def test_an_edit_made_in_between_survives_and_nothing_else_changes(
    tree, tmp_path, old, new, old_at_home, new_at_home
):
    convert(tree, "claude", tmp_path / "flat")
    file = tmp_path / "flat/llama-cpp/SKILL.md"
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))
    convert(tmp_path / "flat", "hermes", tmp_path / "back")
    expected = HERMES_SKILL.replace(old_at_home or old, new_at_home or new)
    assert (tmp_path / "back/ml/run/llama/SKILL.md").read_text() == expected


def test_support_files_changed_in_between_stay_changed(tree, tmp_path):
    convert(tree, "flat", tmp_path / "flat")
    (tmp_path / "flat/llama-cpp/assets/logo.png").unlink()
    plant(tmp_path / "flat/llama-cpp", {"scripts/go.sh": "new", "more.md": "more"})
    convert(tmp_path / "flat/llama-cpp", "hermes", tmp_path / "back")
    back = contents(tmp_path / "back/ml/run/llama")
    assert back["scripts/go.sh"] == (b"new", 0o111) and "more.md" in back and "assets/logo.png" not in back
    assert (tmp_path / "back/ml/DESCRIPTION.md").exists()


def test_one_skill_of_a_home_remembers_its_category(home, tmp_path):
    plant(home / "skills", TREE)
    convert(home / "skills/ml/run/llama", "flat", tmp_path / "flat")
    convert(tmp_path / "flat", "hermes", tmp_path / "back")
    assert set(contents(tmp_path / "back")) == {name for name in TREE if name.startswith(("ml/", "DESC"))}


def test_a_skill_that_meets_the_standard_is_copied_as_it_is(tmp_path):
    plant(tmp_path / "a", {"ok/SKILL.md": "---\nname: ok  # fine\ndescription: >\n  Two\n  lines.\n---\nGo."})
    assert convert(tmp_path / "a", "flat", tmp_path / "b") == ""
    assert contents(tmp_path / "a") == contents(tmp_path / "b")


def test_secrets_and_links_that_leave_the_skill_are_left_out_with_a_notice(tmp_path):
    plant(tmp_path, {"a/s/SKILL.md": "Go.", "a/s/.env": "K=v", "a/s/.env.example": "K=", "private.txt": "x"})
    plant(tmp_path, {"a/.usage.json": "{}", "a/README.md": "Mine."})
    (tmp_path / "a/s/out.txt").symlink_to(tmp_path / "private.txt")
    (tmp_path / "a/s/loop").symlink_to(".")
    said = convert(tmp_path / "a", "flat", tmp_path / "b")
    assert set(contents(tmp_path / "b/s")) == {"SKILL.md", ".env.example", ".keryx-origin.json"}
    assert all(text in said for text in (".env: left out", "out.txt: left out", "loop: left", "README.md"))


@pytest.mark.parametrize("lost", ["s/.env", "s/out.txt", "gone", "lower/skill.md", "venv"])
def test_a_conversion_that_leaves_out_part_of_a_skill_fails(keryx, tmp_path, lost):
    plant(tmp_path, {"a/s/SKILL.md": "Go.", "a/README.md": "Of no skill.", "private.txt": "x"})
    path = tmp_path / "a" / lost
    if lost in ("s/out.txt", "gone"):
        path.symlink_to(tmp_path / ("private.txt" if lost == "s/out.txt" else "absent"))
    else:
        plant(tmp_path / "a", {lost.replace("venv", "venv/SKILL.md"): "Text."})
    done = keryx(
        "skills", "convert", tmp_path / "a", "--to", "flat", "--out", tmp_path / "b", "--json", code=1
    )
    assert f"{path}: left out" in done.stderr and "Not lossless" in done.stderr
    assert json.loads(done.stdout)[0]["left_out"] == [str(path)] * lost.startswith("s/")
    assert (tmp_path / "b/s/SKILL.md").exists()


def test_data_that_only_sounds_secret_comes_back(tmp_path):
    names = ("SKILL.md", "assets/cities.db", "references/credentials/README.md")
    plant(tmp_path / "a", {f"mcp-secrets/{name}": "Text." for name in names})
    assert "left out" not in convert(tmp_path / "a", "flat", tmp_path / "b")
    convert(tmp_path / "b", "hermes", tmp_path / "back")
    assert contents(tmp_path / "back") == contents(tmp_path / "a")


OWN_FIELDS = {
    "claude": "argument-hint: [env] [tag]\ndisable-model-invocation: true\nhooks:\n  Stop:\n    - on: true\n",
    "openclaw": 'metadata: {"openclaw": {"os": ["darwin"], "on": true}}\n',
}


@pytest.mark.parametrize("extra", ["", "version: 1.10\n"])
@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize("tool", OWN_FIELDS)
def test_a_tool_keeps_its_own_fields(tmp_path, tool, end, extra):
    own = OWN_FIELDS[tool].replace("\n", end).encode()
    text = f"---\nname: s\n{OWN_FIELDS[tool]}description: Ship.\n{extra}---\nGo.".replace("\n", end).encode()
    plant(tmp_path / "a", {"s/SKILL.md": text})
    assert "no effect" not in convert(tmp_path / "a", tool, tmp_path / "b")
    file = tmp_path / "b/s/SKILL.md"
    assert own in file.read_bytes() and (file.read_bytes() == text) == (not extra)

    file.write_bytes(file.read_bytes().replace(b": true", b": false"))
    convert(tmp_path / "b", "hermes", tmp_path / "back")
    assert (tmp_path / "back/s/SKILL.md").read_bytes() == text.replace(b": true", b": false")
    assert "no effect" in convert(tmp_path / "a", "flat", tmp_path / "flat")
    assert validate(tmp_path / "flat/s") == []


def test_behaviour_that_the_target_lacks_is_named(tmp_path):
    header = f"name: s\ndescription: {'long ' * 20}\ndisable-model-invocation: true\nallowed-tools: Read\n"
    plant(tmp_path / "a", {"s/SKILL.md": f"---\n{header}context: fork\n---\n!`date` $ARGUMENTS {{baseDir}}"})
    said = convert(tmp_path / "a", "hermes", tmp_path / "b")
    for part in (
        "disable-model",
        "allowed-tools",
        "`context`",
        "inline_shell",
        "$ARG",
        "{baseDir}",
        "60 char",
    ):
        assert part in said
    assert contents(tmp_path / "a") == contents(tmp_path / "b")
    assert "Claude Code runs" in convert(tmp_path / "a", "claude", tmp_path / "c")


@pytest.mark.parametrize(
    "change",
    [{"folder": "../out"}, {"folder": "/out"}, {"descriptions": {"SOUL.md": ""}}, {"version": 2}],
)
def test_a_damaged_origin_note_writes_nothing(tree, tmp_path, change):
    convert(tree, "flat", tmp_path / "flat")
    note = tmp_path / "flat/tidy/.keryx-origin.json"
    note.write_text(json.dumps(json.loads(note.read_text()) | change))
    with pytest.raises(KeryxError, match="Remove it"):
        convert(tmp_path / "flat", "hermes", tmp_path / "back")
    assert not (tmp_path / "back").exists()


def test_wrong_places_get_a_clear_error(tree, tmp_path):
    plant(tmp_path, {"file": ""})
    for source, out, cause in [
        (tmp_path / "absent", tmp_path / "b", "not a folder"),
        (tree / "unused", tmp_path / "b", "no SKILL.md"),
        (tree, tree, "both the source and the output"),
        (tree, tmp_path / "file", "in the way"),
    ]:
        with pytest.raises(KeryxError, match=cause):
            convert(source, "flat", out)


words = st.text(st.characters(exclude_categories=["Cs"]), max_size=12) | st.sampled_from(
    [
        "a: b",
        "[a, b]",
        "--- x",
        "a---b",
        "1.10",
        "yes",
        "&a b",
        "*a",
        "!x y",
        "'q'",
        "|\n  a\n  b",
        "x" * 1100,
    ]
)
keys = st.sampled_from(
    [
        "name",
        "description",
        "license",
        "compatibility",
        "allowed-tools",
        "metadata",
        "metadata:\n  a",
        "version",
    ]
)
lines = st.builds("{}: {}\n".format, keys, words) | st.just("# comment\n")
headers = st.lists(lines, max_size=5).map(lambda chosen: f"---\n{''.join(chosen)}---\n")
bodies = st.lists(words | st.sampled_from(["\n", "\n---\n", "{baseDir}", "${CLAUDE_SKILL_DIR}"]), max_size=4)
skill_files = st.binary(max_size=20) | st.builds(
    lambda header, body, end, codec: (header + "".join(body)).replace("\n", end).encode(codec),
    headers
    | st.sampled_from(["", "---\nname: a\ndescription: b\n---", "---\nname: a\ndescription: b\n---\n"]),
    bodies,
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
folders = st.lists(st.sampled_from(["a", "B_b", "c.d", "é", ".x", "--"]), min_size=1, max_size=3).map(
    "/".join
)


@given(
    skills=st.dictionaries(folders, skill_files, min_size=1, max_size=4),
    categories=st.dictionaries(folders, st.binary(max_size=8), max_size=2),
    target=st.sampled_from(["flat", "claude"]),
)
def test_any_tree_becomes_valid_flat_skills_and_comes_back_identical(skills, categories, target):
    with tempfile.TemporaryDirectory() as scratch:
        tree, flat, back = (Path(scratch, name) for name in ("tree", "flat", "back"))
        plant(tree, {f"{folder}/SKILL.md": data for folder, data in skills.items()})
        plant(tree, {f"{folder}/DESCRIPTION.md": data for folder, data in categories.items()})
        convert(tree, target, flat)
        assert [validate(skill) for skill in flat.iterdir()] == [[]] * len(skills)
        convert(flat, "hermes", back)
        assert contents(back) == contents(tree)
