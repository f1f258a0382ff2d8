"""Tools' schemas are kept between starts."""

import json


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
