"""A model marked `small`, through the real command, against a scripted server."""

import json
import re
from datetime import datetime

import pytest
from support.server import Raw, stream

from keryx.providers.small_model.reading import StepReply
from keryx.providers.small_model.steps import step_text
from keryx.small_model.reminders import WHEN, schedule_for

VOICE = "Arr, a sample."


def step(tool, **arguments):
    return json.dumps({"tool": tool, **arguments})


def say(text):
    return step("reply", text=text)


class Small:
    """Answers the requests for voice samples by itself, and each step from its script."""

    def __init__(self, server, keryx):
        self.server, self.keryx, self.steps = server, keryx, []
        server.default = lambda body: self.steps.pop(0) if "response_format" in body else VOICE

    def turn(self, *steps, request="go", flags=()):
        self.steps = [*steps, say("Aye.")]
        return self.keryx(*flags, "-z", request)

    @property
    def requests(self):
        return [body for body in self.server.requests if "response_format" in body]

    def order(self):
        return self.requests[-1]["messages"][-1]["content"].rpartition("</tool_response>\n")[2]

    def offered(self, request=-1):
        options = self.requests[request]["response_format"]["json_schema"]["schema"]["anyOf"]
        return [option["properties"]["tool"]["const"] for option in options]

    def results(self):
        text = "\n".join(message["content"] for message in self.requests[-1]["messages"])
        return re.findall(r"(?s)<tool_response>\n(.*?)\n</tool_response>", text)


@pytest.fixture
def small(server, home, keryx):
    with (home / "config.yaml").open("a") as config:
        config.write("  small: true\n")
    (home / "SOUL.md").write_text("You are Flint.")
    return Small(server, keryx)


def test_a_large_model_is_sent_no_schema_and_no_side_request(server, keryx):
    keryx("-z", "hi")
    [request] = server.requests
    assert "response_format" not in request and "terminal" in server.tools()


def test_each_request_extends_the_last_as_the_model_wrote_it(small, project):
    (project / "a.txt").write_text("one\ntwo\n")
    read = step("read_file", path="a.txt")
    assert small.turn(read).stdout == "Aye.\n"
    first, second = small.requests
    assert "tools" not in first and first["messages"][0]["content"].startswith("You are Flint.")
    assert second["messages"][:-1] == [*first["messages"], {"role": "assistant", "content": read}]
    assert small.results() == ["one\ntwo"]


def test_a_call_names_the_next_tool_and_the_model_is_held_to_that(small, project):
    (project / "a.txt").write_text("left knee")
    steps = [step("read_file", path="a.txt", then="remember"), step("remember", fact="Knee.", then="reply")]
    small.turn(*steps, request="Keep a.txt in mind.")
    small.turn(flags=("-c",))
    said = [message["content"] for message in small.requests[-1]["messages"][2:6]]
    assert said[::2] == steps and small.results() == ["left knee", "Saved."]
    assert said[1].endswith('"Keep a.txt in mind."\nNow call remember.')
    assert "Now call reply" in said[3] and "a.txt" not in said[3]


def test_a_call_that_fails_does_not_lead_to_its_next_tool(small):
    small.turn(step("copy_file", path="a.txt", to="b.txt", then="delete_file"))
    assert "delete_file" not in small.requests[-1]["messages"][-1]["content"]


def test_the_next_tool_is_one_that_is_offered(small):
    small.turn(flags=("-t", "memory"))
    reply, remember, *_ = small.requests[-1]["response_format"]["json_schema"]["schema"]["anyOf"]
    assert remember["properties"]["then"] == {"enum": small.offered()} and "then" in remember["required"]
    assert "then" not in reply["properties"]


def test_an_argument_may_have_the_name_of_a_steps_own_field():
    arguments, reply = {"tool": "saw", "then": "sand"}, StepReply("m")
    reply.feed({"choices": [{"delta": {"content": step_text("work", arguments, "reply")}}]})
    reply.flush()
    [call] = reply.done().message.calls
    assert (call.name, json.loads(call.arguments)) == ("work", arguments)


def test_the_voice_is_sampled_once_for_each_soul_and_shown(small, server, home, keryx):
    small.turn()
    samples = len(server.requests) - 1
    small.turn()
    assert len(server.requests) == samples + 2
    assert VOICE in json.dumps(small.requests[-1]) and VOICE in keryx("prompt", "--json").stdout
    (home / "SOUL.md").write_text("You are Hobbs.")
    small.turn()
    assert len(server.requests) == 2 * samples + 3


def test_what_changes_most_comes_last(small, home, project, keryx):
    (home / "memories" / "USER.md").write_text("Likes tea.")
    (project / "AGENTS.md").write_text("Use tabs.")
    slots = keryx.json("prompt")["slots"]
    assert [slot["name"] for slot in slots] == ["soul", "tools", "project", "user", "time", "platform"]
    assert slots[-1]["text"].endswith("Files here: AGENTS.md")


def test_files_are_added_to_edited_and_moved(small, project):
    (project / "list.txt").write_bytes(b"eggs\r\nMarco Rossi\r\nport=1")
    small.turn(
        step("append_file", path="list.txt", item="tea"),
        step("remove_line", path="list.txt", item="marco"),
        step("edit_file", path="list.txt", old="t", new="2"),
        step("edit_file", path="list.txt", old="port=1", new="port=2"),
        step("move_file", path="list.txt", to="old things"),
    )
    assert small.results()[2].startswith("Not changed yet. list.txt holds:\neggs\nport=1\ntea")
    assert (project / "old things" / "list.txt").read_bytes() == b"eggs\r\nport=2\r\ntea\r\n"


def test_nothing_is_written_or_moved_over_a_file_unseen(small, project):
    for name in "ab":
        (project / f"{name}.txt").write_text(f"mine {name}")
    small.turn(step("write_file", path="a.txt", content="x"), step("move_file", path="b.txt", to="a.txt"))
    assert [(project / f"{name}.txt").read_text() for name in "ab"] == ["mine a", "mine b"]


def test_a_deed_waits_once_for_the_file_that_the_user_named(small, home, project):
    (project / "gym.txt").write_text("locker 41")
    guess = step("remember", fact="The user's locker is 7.")
    small.turn(guess, request="My locker is in gym.txt. Memorise it.")
    assert "First call read_file, to see what gym.txt says" in small.results()[0]
    assert not (home / "memories" / "USER.md").exists()
    small.turn(guess, guess, request="My locker is in gym.txt. Memorise it.")
    assert small.results()[1] == "Saved."


@pytest.mark.parametrize(
    ("asked", "flags"),
    [("Remember that I wrote my-gym.txt", ()), ("Remember gym.txt", ("-t", "memory")), ("Remember it", ())],
)
def test_a_deed_does_not_wait_for_a_file_that_is_not_named_or_cannot_be_read(small, project, asked, flags):
    (project / "gym.txt").write_text("locker 41")
    small.turn(step("remember", fact="The user is fit."), request=asked, flags=flags)
    assert small.results() == ["Saved."]


@pytest.mark.parametrize(
    ("asked", "is_pointed"),
    [("Change Alder Row to Elm Way", True), ("Change Alder Row in a.txt", False), ("Mend my address", False)],
)
def test_an_edit_of_the_wrong_file_is_pointed_to_the_one_with_the_users_words(
    small, project, asked, is_pointed
):
    (project / "a.txt").write_text("Quince Lane")
    (project / "b.txt").write_text("Alder Row")
    small.turn(step("edit_file", path="a.txt", old="Alder Row", new="Elm Way"), request=asked)
    assert ("b.txt has it" in small.results()[0]) == is_pointed


def test_after_a_false_claim_only_a_call_is_offered_unless_one_has_failed(small):
    claim, asked = say("I have saved that to memory."), "Remember that I like tea."
    small.turn(claim, request=asked)
    assert "remember" in small.offered() and "reply" not in small.offered()
    small.turn(step("forget", words="coffee"), claim, request=asked)
    assert "reply" in small.offered()


def test_a_deed_that_was_put_off_is_due_after_the_reading(small, project):
    (project / "gym.txt").write_text("locker 41")
    steps = [
        step("remember", fact="The user's is 7.", then="reply"),
        step("read_file", path="gym.txt", then="reply"),
    ]
    small.turn(*steps, request="Memorise gym.txt")
    assert small.order().endswith("Now call remember.")


def test_the_turn_is_not_closed_while_a_file_of_the_request_is_untouched(small, project):
    (project / "a.txt").write_text("one")
    read = step("read_file", path="a.txt", then="reply")
    small.turn(read, request="Put what a.txt says in b.txt")
    assert "Nothing is done about b.txt yet" in small.order()
    small.turn(read, request="What does A.txt say?")
    assert small.order().startswith("Now call reply")


def test_a_new_file_is_written_whole_after_a_reading(small, project):
    (project / "a.txt").write_text("one\ntwo")
    add = step("append_file", path="b.txt", item="one")
    small.turn(step("read_file", path="a.txt"), add)
    assert "call write_file" in small.results()[1] and not (project / "b.txt").exists()
    small.turn(add)
    assert (project / "b.txt").read_text() == "one\n"


def test_a_move_onto_another_file_is_told_the_folder(small, project):
    (project / "house").mkdir()
    for name in ("a.txt", "house/b.txt"):
        (project / name).write_text(name)
    small.turn(step("move_file", path="a.txt", to="house/b.txt"))
    assert "with `to` as house" in small.results()[0]
    assert (project / "house/b.txt").read_text() == "house/b.txt"


def test_a_call_without_arguments_leads_to_the_reply(small):
    small.turn(step("list_reminders"))
    assert small.order().startswith("Now call reply")


def test_a_model_that_meant_to_answer_may_act_but_not_look_further(small, project):
    (project / "a.txt").write_text("one")
    read = step("read_file", path="a.txt", then="reply")
    small.turn(read, request="What is in a.txt?")
    assert "remember" in small.offered() and not {"read_file", "read_page"} & set(small.offered())
    small.turn(read, request="What is in a.txt and b.txt?")
    assert "read_file" in small.offered()


def test_a_deletion_is_told_and_can_be_undone(small, project, keryx):
    (project / "-r $(x).txt").write_text("mine")
    assert "keryx undo" in small.turn(step("delete_file", path="-r $(x).txt")).stderr
    assert not list(project.iterdir())
    keryx("undo")
    assert (project / "-r $(x).txt").read_text() == "mine"


def test_a_stutter_is_done_once_and_its_tool_is_withdrawn(small, project):
    again = step("append_file", path="a.txt", item="tea")
    small.turn(again, again)
    assert (project / "a.txt").read_text() == "tea\n"
    assert "append_file" not in small.offered() and "read_file" in small.offered()


def test_finding_and_running(small, project):
    (project / "a.log").write_text("Invoice (no. 7)\n")
    (project / "sum.py").write_text("print(6 * 7)")
    small.turn(
        step("search_files", words="invoice (NO"),
        step("list_files", folder="*.log"),
        step("run_command", command="sum.py"),
        step("read_file", path="b.log"),
    )
    assert small.results()[:3] == [
        "Found in the file a.log: Invoice (no. 7)",
        "1 files (1 .log):\na.log",
        "42",
    ]
    assert "a.log, sum.py" in small.results()[3]


def test_memory_and_reminders(small, home):
    (home / "memories" / "USER.md").write_text("Drives a Volvo.\n§\nLikes tea.")
    small.turn(
        step("forget", words="the volvo"),
        step("remember", fact="Cycles."),
        step("update_fact", old="tea", new="coffee"),
        step("set_reminder", when="every Monday at 9:00", about="Bins"),
        step("set_reminder", when="in 20 minutes", about="Oven"),
        step("cancel_reminder", words="the oven reminder"),
    )
    assert (home / "memories" / "USER.md").read_text().split() == ["Likes", "coffee.", "§", "Cycles."]
    [job] = json.loads((home / "cron" / "jobs.json").read_text())["jobs"]
    assert (job["name"], job["schedule"]["expr"]) == ("Bins", "0 9 * * 1")


def test_the_users_skill_is_a_tool(small, home):
    (home / "skills" / "run-log").mkdir(parents=True)
    (home / "skills/run-log/SKILL.md").write_text(
        "---\nname: run-log\ndescription: Log a run.\n---\nAdd RUN."
    )
    small.turn(step("run-log"))
    assert small.offered(0)[-1] == "run-log" and "write-a-soul" not in small.offered(0)
    assert small.results()[0].endswith("Add RUN.")
    assert "run-log" not in small.offered() and small.order().endswith("first step now.")


def test_toolsets_hold(small):
    small.turn(flags=("-t", "memory"))
    assert small.offered() == ["reply", "remember", "update_fact", "forget"]


def test_limits_hold_and_a_barred_file_is_not_shown(small, home, project):
    (project / "private").mkdir()
    (project / "private" / "diary.txt").write_text("dear diary")
    (project / "a.txt").write_text("mine")
    limits = "- Never read or write `private/`.\n- Never use the `terminal` tool.\n"
    (home / "SOUL.md").write_text(f"You are Flint.\n\n# Hard limits\n{limits}")
    barred = "private/diary.txt"
    small.turn(
        step("edit_file", path=barred, old="x", new="y"),
        step("write_file", path=barred, content="y"),
        step("append_file", path=barred, item="y"),
        step("remove_line", path=barred, item="y"),
        step("delete_file", path="a.txt"),
        flags=("--yolo",),
    )
    assert all("Never" in result for result in small.results()) and len(small.results()) == 5
    assert "diary" not in small.requests[0]["messages"][0]["content"]
    assert "dear diary" not in json.dumps(small.requests)
    assert (project / barred).read_text() == "dear diary" and (project / "a.txt").exists()


def test_a_call_that_is_cut_off_does_not_run(small, project):
    small.turn(
        stream({"content": '{"tool": "write_file", "path": "a.txt", "content": "hal'}, finish="length")
    )
    assert "Not run" in small.results()[0] and not (project / "a.txt").exists()


@pytest.mark.parametrize("words", ['Say "hi"\n\\ é 🦜', "{ not a step"])
@pytest.mark.parametrize("is_wrapped", [True, False])
def test_a_reply_streams_as_its_words_however_it_is_cut(words, is_wrapped):
    reply, deltas = StepReply("m"), []
    for character in say(words) if is_wrapped else words:
        deltas += reply.feed({"choices": [{"delta": {"content": character}}]})
    assert "".join(delta.text for delta in deltas + reply.flush()) == words == reply.done().message.text


@pytest.mark.parametrize(
    ("when", "schedule"),
    [
        ("today at 15:00", "2030-01-01 15:00"),
        ("today at 9:00", "2030-01-02 09:00"),
        ("tomorrow at 15:00", "2030-01-02 15:00"),
        ("Tuesday at 09:00", "2030-01-08 09:00"),
        ("Friday at 09:00", "2030-01-04 09:00"),
        ("2030-03-01 at 09:30", "2030-03-01 09:30"),
        ("every weekday at 07:15", "15 7 * * 1-5"),
        ("every Sunday at 18:00", "0 18 * * 0"),
        ("every month on day 1 at 09:00", "0 9 1 * *"),
        ("every Thursday at 7pm", "0 19 * * 4"),
        ("tomorrow at 8:15 AM", "2030-01-02 08:15"),
        ("tomorrow at 12am", "2030-01-02 00:00"),
        ("tomorrow at 12pm", "2030-01-02 12:00"),
        ("tomorrow at 12:30", "2030-01-02 12:30"),
        ("every morning at 8:00", "0 8 * * *"),
        ("every Friday evening at 6:30", "30 18 * * 5"),
        ("this afternoon at 3:00", "2030-01-01 15:00"),
        ("tonight at 9:00", "2030-01-01 21:00"),
        ("tonight at 1:00", "2030-01-02 01:00"),
        ("40 minutes", "in 40 minutes"),
        ("every 2 hours", "every 2 hours"),
    ],
)
def test_a_time_in_words_becomes_a_schedule(when, schedule):
    assert re.match(WHEN, when)
    assert schedule_for(when, datetime.fromisoformat("2030-01-01 12:00Z")) == schedule


def test_the_review_keeps_nobody_waiting(small, home):
    with (home / "config.yaml").open("a") as config:
        config.write("memory: {nudge_interval: 1}\nlearning: {wait: 600}\n")
    small.steps = [say("Aye."), Raw([600])]
    assert "stopped unfinished" in small.keryx("-z", "I cycle.").stderr


def test_a_made_up_address_is_not_fetched(small, server):
    small.turn(step("read_page", url=f"{server.url}/made-up"))
    assert "Nobody gave that address" in small.results()[0]
