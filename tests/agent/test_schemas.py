"""Tools' schemas are kept between starts."""

import json

from msgspec import defstruct

from keryx.agent.schemas import specs_of
from keryx.home.paths import Home
from keryx.memory.tool import Memory, MemoryArgs


def test_a_later_start_describes_the_tools_in_the_same_bytes(keryx, server):
    keryx("-z", "hi")
    keryx("-z", "hi")
    first, later = (json.dumps(request["tools"]) for request in server.requests)
    assert first == later


def test_schemas_of_other_code_and_a_damaged_file_are_not_used(keryx, server, home):
    keryx("-z", "hi")
    kept = home / "keryx/cache/tool-schemas.json"
    outdated = {name: ["0.1.0 0", {"type": "object"}] for name in json.loads(kept.read_text())}
    for content in (json.dumps(outdated), "{"):
        kept.write_text(content)
        keryx("-z", "hi")
        assert server.requests[-1]["tools"] == server.requests[0]["tools"]
        assert json.loads(kept.read_text()).keys() == outdated.keys() != set()


def test_a_change_to_a_struct_inside_the_arguments_is_seen(home, monkeypatch):
    def fields_of_an_operation():
        [spec] = specs_of([Memory.__new__(Memory)], Home(home))
        return list(spec.parameters["properties"]["operations"]["items"]["properties"])

    Home(home).data_dir.mkdir(exist_ok=True)
    assert "old_text" in fields_of_an_operation()
    monkeypatch.setitem(MemoryArgs.__annotations__, "operations", list[defstruct("Step", ["other"])])
    assert fields_of_an_operation() == ["other"]
