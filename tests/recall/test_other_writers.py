"""Rows, columns and triggers that Keryx did not write."""

import sqlite3
from contextlib import closing

import pytest

from keryx.core.errors import KeryxError

MARCH = 1_709_546_400  # 2024-03-04 10:00 UTC


@pytest.mark.parametrize(
    "content",
    [
        b"a puffin",
        '\0json:[{"type":"text","text":"a puffin"}]',
        '\0json:["a puffin"]',
        '\0json:{"type":"text","text":"a puffin"}',
        '\0json:[{"text":"a puffin \\ud83d"}, null]',
        "\0json:a puffin [",
    ],
)
def test_no_form_of_content_loses_its_words(outsider, store, found, content):
    outsider.add("s", content, None)
    assert found("puffin") == ["s"]
    assert store.messages("s")[0].text.startswith("a puffin") and store.get("s").title.startswith("a puffin")


@pytest.mark.parametrize("calls", ['[{"id":3,"function":{"name":null}}]', '{"name":"f"}', "[null]", "7", "{"])
def test_odd_calls_can_be_resumed_and_compacted(outsider, talk, server, calls):
    outsider.add("s", "first " * 99, None, "second", "fine")
    outsider.sql("UPDATE messages SET tool_calls = ? WHERE content IS NULL", calls)
    assert talk("third", lambda chat: chat.compress(), resume=True)[1]
    assert talk("fourth", resume=True)[0].reason == "done"


@pytest.mark.parametrize("moment", ["2024-03-04T10:00:00Z", "2024-03-04 11:00:00.000+01:00", MARCH * 1000])
def test_times_as_text_or_milliseconds(outsider, store, search, moment):
    outsider.add("odd", "heron")
    outsider.sql("UPDATE messages SET timestamp = ?", moment)
    outsider.sql("UPDATE sessions SET started_at = ?", moment)
    outsider.add("new", "egret")
    assert [info.id for info in store.recent()] == ["new", "odd"]
    assert search.find("heron")[0].timestamp == store.get("odd").started_at == MARCH
    assert (store.idle_since(MARCH - 1), store.idle_since(MARCH + 1)) == ([], [store.get("odd")])
    store.compact("odd", store.messages("odd"))
    assert len(store.transcript("odd")) == 1
    store.rewind("odd")
    assert search.find("heron") == []


def test_a_conversation_with_an_unreadable_time_is_never_pruned(outsider, store):
    outsider.add("s", "heron", at=1)
    outsider.sql("UPDATE messages SET timestamp = 'noon'")
    assert store.idle_since(MARCH) == []


@pytest.mark.parametrize("refusal", ["IGNORE", "ABORT, 'in use'"])
def test_a_newer_schema_with_its_own_columns_and_triggers(outsider, talk, store, found, refusal):
    outsider.add("kept", "heron", at=1)
    with closing(sqlite3.connect(outsider.path)) as db:
        db.executescript(f"""
          ALTER TABLE messages ADD COLUMN message_id TEXT;
          ALTER TABLE messages ADD COLUMN parts TEXT;
          CREATE TABLE log (id INTEGER PRIMARY KEY, what); INSERT INTO log VALUES (500, NULL);
          CREATE TRIGGER fill AFTER INSERT ON messages BEGIN INSERT INTO log (what) VALUES (new.id);
            UPDATE messages SET message_id = hex(randomblob(8)), parts = 'theirs' WHERE id = new.id; END;
          CREATE TRIGGER keep BEFORE DELETE ON sessions BEGIN SELECT RAISE({refusal}); END;""")
    talk("an egret " * 99, "and more", lambda chat: chat.compress())
    assert talk("go on", resume=True)[0].reason == "done" and found("egret") == [store.latest().id]
    with pytest.raises(KeryxError, match="kept was not deleted"):
        store.delete("kept")
    assert found("heron") == ["kept"]
