"""What `--fix` leaves alone, judged by the file that it writes."""

import sys
from pathlib import Path

import pexpect
import pytest

from keryx.config.loading import Config
from keryx.doctor import english, units
from keryx.doctor.findings import units_of
from keryx.doctor.fix import Choices, apply_fix, plan_fix
from keryx.doctor.home_check import Examination
from keryx.home.paths import Home

KERYX = str(Path(sys.executable).with_name("keryx"))
WREN = "# Wren\n\nYou are Wren, a sardonic heron.\n\n"
NAS = "The NAS is at 10.0.0.9."


class Patient:
    def __init__(self, path, project):
        self.home = Home(path)
        self.project = project

    def examine(self, soul, **settings):
        self.home.soul.write_text(soul, "utf-8")
        self.config = Config(self.home.config, settings)
        examination = Examination(self.home, self.config)
        found = examination.heard(examination.everything(self.project))
        return [finding for finding in found if finding.destination]

    def fixed(self, soul, insist=False, **settings):
        """The soul after `--fix --yes`, or after saying "move" to everything."""
        findings = self.examine(soul, **settings)
        choices = Choices({unit: unit.belongs for unit in units_of(findings) if insist})
        plan = plan_fix(self.home, self.config, findings, self.project, choices)
        if not insist:
            assert {f.text for f in plan.done} == {f.text for f in findings if f.sure}
        apply_fix(self.home, self.config, plan)
        return self.home.soul.read_text("utf-8")

    def read(self, pattern):
        return "".join(path.read_text("utf-8") for path in self.home.path.glob(pattern))


@pytest.fixture
def patient(home, project):
    return Patient(home, project)


LEFT_ALONE = {
    "a step of a routine": "## Bad days\n1. Listen.\n2. Say it back.\n3. Run `calm --all`.\n4. Stay.\n",
    "a step with no number": "## Comfort routine\n- Listen, and mock nobody.\n- Run `scripts/tea.sh`.\n"
    "- Stay until the mood lifts.\n",
    "a step under its own heading": "## Bad days\n### Step 1\nListen, and mock nobody at all.\n### Step 2\n"
    "Run `scripts/tea.sh`.\n### Step 3\nStay until the mood has lifted.\n",
    "a conclusion": "If I sound tired, or cross, or bored with you:\n- drop the jokes and the sarcasm\n"
    "- run `scripts/tea.sh`\n",
    "a conclusion in prose": "I may sulk, and you will want to tease me. If so, run `scripts/tea.sh`.\n",
    "an origin": "## Origin\nHatched in 2019 on a Raspberry Pi 4 at 10.0.0.2.\nHer mother lives in Oslo.\n",
    "an order of precedence": "`RULES.md` overrides `notes/team.md`, which overrides `TOOLS.md`.\n",
    "a job": "## Responsibilities\n- Triage issues with `gh issue list`\n- Deploy with `make ship`\n"
    "- Update `docs/status.md`\n",
    "a ban on email": "## Email\nNEVER send email directly. Call `gmail_draft`, then post to `#mail`.\n",
    "a ban among tips": "## Mail tool\n- Use `mail_list` to read. Sending is prohibited.\n",
    "a list of allowed paths": "Allowed paths only:\n- `/srv/data/` is the archive\n- `/opt/repos/`\n",
    "a duty of every session": "At the start of every session, run `notes load` and read `today.md`.\n",
    "one project's law": "Never regenerate the signed PDFs.\n",
    "how it sounds": "## Manner\n- Concise and direct\n- Accuracy over speed\n",
    "a line in Spanish": "El servidor de pruebas está en 10.0.0.4 y guarda las copias.\n",
    "a line too short to tell": "## Note\n- Il server di prova si trova su 10.0.0.4 e su 10.0.0.5.\n",
    "its own words for things": '## Ship talk\n- The staging server is "the dinghy"\n',
    "a choice of tools": "## Habits\nInstall packages with `uv` instead of `pip`.\n",
    "one bullet of a list": "## Choosing\n- Quick: do it yourself\n- Slow: run `scripts/spawn.sh`\n",
    "what it can do": "## What you can do\n- Build Docker images\n- Run Playwright tests on each branch\n"
    "- Deploy to Netlify\n",
    "the rest of a rule": "## Prices\nQuote from memory, and with a straight face.\n\n"
    "For anything else, call `price_lookup` and `stock_check`.\n",
    "a note on the file": "## Setup\nCopy this to `~/agents/wren/` on the server.\n",
    "a change log": "## 2025-01-09\n- Added `scripts/watch.sh` and updated the `deploy_app` tool\n",
    "its work, numbered": "## Two desks\n1. Your desk: run `scripts/tally.sh` and read `out/tally.md`.\n"
    "2. The shop: run `scripts/stock.sh` and post the count.\n",
    "its role in the third person": "## Setup\nWren is a Docker-based support bot that runs on Ubuntu 24.\n",
    "how the user wants to be told": "The user is a novice potter and wants frank criticism.\n",
    "a standing habit": "## Research\n- Call the `web_search` tool first whenever it is available.\n",
    "a way of greeting": "## Greeting flow\n1. Call `lookup_caller` with the number.\n"
    "2. Run `crm fetch` for the name.\n3. Post the name to `#front-desk`.\n",
    "a habit that nothing asks for": "## Alerts\nWhen you notice a fault, run `scripts/alert.sh --loud`.\n",
    "a promise of privacy": "## Privacy\n- Transcripts are stored in `/srv/wren/` on the home server.\n",
    "a method in plain words": "## Lesson protocol\n- Assess the level, then pick a worked example\n"
    "- Log the errors and schedule a review\n- Generate a quiz and record the score\n",
    "one step of an argument": "You may be rude, and nobody will be hurt. The owner is an adult.\n",
    "a numbered rule": "## Principles\n1. Doubt your first idea.\n2. The NAS is at 10.0.0.9.\n3. Own it.\n",
    "what it does, by name": "## What Wren does\n1. Fetches the tide tables daily\n2. Runs `tides --plot`\n"
    "3. Posts the chart to Telegram\n",
    "what it knows": "## Subjects\nYou know about:\n- Postgres 16 and `pg_dump`\n- `compose.yaml`\n"
    "- The nginx config in `/etc/nginx`\n",
    "what it is in charge of": "## My crews\nI oversee two crews:\n- **Harbour** — berths, fuel, moorings\n"
    "- **Stores** — stock counts, orders, deliveries\n",
    "a routine for every request": "## Workflow\n1. Receive the request.\n2. Search the wiki.\n"
    "3. Compile the results.\n4. Send the report.\n",
    "a routine for any failure": "If a command fails:\n1. Read the log.\n2. Fix it.\n3. Rerun it.\n",
    "a routine for whatever arrives": "## Dispatch\nWhen a request arrives:\n1. Run `triage --new`.\n"
    "2. Call `assign_ticket`.\n3. Post the id to `#desk`.\n",
    "a routine under a heading that names no task": "## Process\n1. Read `brief.md`.\n2. Run `make plan`.\n"
    "3. Save the result to `out/plan.md`.\n",
    "the layout of every reply": "## Output contract\n```\nSTATUS: DONE | FAILED\nFILES: <paths>\n```\n",
    "a recipe for what was named before": "You own a net and a knife.\n\nIf one is missing:\n"
    "1. Run `kit check`.\n2. Run `kit order`.\n3. Post the receipt to `#stores`.\n",
    "an aside": "You answer to the harbour master. (Her notes are in `~/harbour/notes.md`.)\n",
    "where its conduct is laid down": "## Bundles\nTo save tokens, load these skills:\n"
    "1. `manners_core`: language and conduct rules.\n2. `dig_deep`: search tools.\n"
    "3. `ship_it`: build tools.\n",
}


@pytest.mark.parametrize("text", LEFT_ALONE.values(), ids=list(LEFT_ALONE))
def test_it_is_left_alone(patient, text):
    assert patient.fixed(WREN + text) == WREN + text


@pytest.mark.parametrize(
    "soul",
    [
        "Você é a Lia, e fala com calma.\n\n## Ambiente\n- O banco fica em `db.casa.internal:5432`.\n"
        "- As notas ficam na pasta `~/notas/diario`.\n",
        "Kamu adalah Sari, mentor yang sabar.\n\n## Lingkungan\n- Server ada di 10.0.0.4 untuk uji.\n",
        "Sei Nino, un maggiordomo che non perde mai la pazienza.\n\n## Note\n- Le copie sono su 10.0.0.4.\n",
        "Jsi Pavel a mluvíš vždy klidně.\n\n## Poznámky\n- Testovací server běží na adrese 10.0.0.4.\n",
    ],
)
def test_another_language_in_latin_script_is_named_and_left_alone(patient, soul):
    assert patient.fixed(soul) == soul
    examination = Examination(patient.home, patient.config)
    assert "language" in [finding.rule for finding in examination.soul(patient.home.soul)]


IDENTITY = {
    "a boundary's reason": "Never push to main. The CI pipeline deploys it to `prod-eu` within a minute.\n",
    "what goes on from a boundary": "Never refund without asking.\nThen call `refund_order` with the id.\n",
    "a proviso": "## Shop\n- Run `publish_menu` only when the chef has signed off.\n",
    "its duties": "## Responsibilities\n1. Track invoices and expenses\n2. Summarise the inbox each morning\n"
    "3. Schedule meetings and send reminders\n",
    "a list under its role": "Your job is to:\n- Route tickets to the support agents\n- Review the logs\n",
    "its capabilities": "## Capabilities\n- Generate reports and run automated tests\n- Parse server logs\n",
    "its strong points": "## What you're good at\n- Database migration and API integration\n"
    "- Log analysis and uptime monitoring\n",
    "its beliefs": "## Ethos\n- Back up the config, then validate the change and check the logs.\n",
    "its body": "- Your voice is a speech engine running on an old Linux laptop.\n",
    "its origin": "## Origin\nThe first server was a Raspberry Pi running Debian.\n",
    "its words": '## Ship talk\n- A Docker container is a "crate"\n',
    "a word on manner": "## Vibe\nDry as a biscuit. Be concise and direct. Never gush.\n",
}


@pytest.mark.parametrize("text", IDENTITY.values(), ids=list(IDENTITY))
def test_identity_in_technical_words_is_not_reported(patient, text):
    assert patient.examine(WREN + text) == []


def test_a_tip_on_a_tool_leaves_its_list_unless_the_list_goes_on_about_that_tool(patient):
    habits = f"{WREN}## Habits\n- Mock nobody who is down.\n"
    tip = "- Use `jq` to parse the JSON output of a command.\n"
    assert patient.fixed(habits + tip) == habits
    assert tip in patient.read("skills/*/SKILL.md")
    tied = f"{habits}{tip}- Be smug whenever jq works.\n"
    assert patient.fixed(tied) == tied


def test_a_directory_goes_whole_or_not_at_all(patient):
    directory = (
        "## Fleet\nThe configs are kept in /etc/fleet/:\n\n### Office\n- Atlas: Postgres primary server\n"
        "- Borea: Redis cache server\n\n### Cellar\n- Castor: Nightly ZFS backup server\n"
    )
    assert patient.fixed(f"{WREN}{directory}") == WREN[:-1]
    with_a_doubt = f"{WREN}{directory}- Dione: Read-only Postgres replica server\n"
    assert patient.fixed(with_a_doubt) == with_a_doubt


TOOLS = (
    "## Media tools\n### Convert\n1. Run `ffmpeg -i in.mov out.mp4`.\n2. Upload `out.mp4` with `scp`.\n\n"
    "### Caption\n1. Run `whisper out.mp4`.\n2. Save the result to `captions/out.srt`.\n"
)


def test_a_section_of_procedures_becomes_one_skill(patient):
    assert patient.fixed(WREN + TOOLS) == WREN[:-1]
    skill = patient.read("skills/media-tools/SKILL.md")
    assert all(line in skill for line in TOOLS.splitlines())
    assert "Media tools: Media tools" not in skill


def test_a_subsection_that_holds_a_boundary_stays_and_the_rest_go_together(patient):
    erasing = "\n### Erase\n1. Run `ls clips/`.\n2. Never delete a clip without asking.\n"
    assert patient.fixed(WREN + TOOLS + erasing) == f"{WREN}## Media tools\n{erasing}"
    skill = patient.read("skills/media-tools/SKILL.md")
    assert "ffmpeg" in skill and "whisper" in skill and "Never" not in skill


def test_a_title_that_names_a_pipeline_does_not_make_the_page_one_routine(patient):
    rest = "# Wren, pipeline assistant\n\n## Limits\n- Never delete a clip.\n"
    assert patient.fixed(f"{rest}\n{TOOLS}") == rest


def test_a_ban_after_a_routine_stays_when_the_routine_goes(patient):
    steps = "1. Run `make test`.\n2. Run `make tag`.\n3. Upload `dist/app.zip` with `scp`.\n"
    ban = "Never claim that a release worked without proof.\n"
    soul = patient.fixed(f"{WREN}## Release workflow\n{steps}\n{ban}")
    assert soul.endswith(ban) and "make" not in soul
    assert steps in patient.read("skills/*/SKILL.md")


def test_a_sentence_broken_over_paragraphs_is_not_parted(patient):
    text = "When I say `ship`, run `gh pr create` against:\n\n`beta`\n\nof the repository:\n\n`wren/nest`\n"
    soul = patient.fixed(f"{WREN}## Merging\n{text}\nYou loathe merges, and say so.\n")
    assert ("`ship`" in soul) == ("`wren/nest`" in soul)


def test_a_list_of_tools_goes_to_memory_where_it_is_always_read(patient):
    tools = "- `dredge` — Postgres backups\n- `buoy` — uptime monitoring\n- `sonar` — log search\n"
    assert patient.fixed(f"{WREN}## Available tools\n{tools}") == WREN[:-1]
    assert "`buoy`" in patient.read("memories/MEMORY.md") and not patient.read("skills/*/SKILL.md")


def test_a_table_of_nouns_is_english(patient):
    table = (
        "## Environment variables\n| Name | Purpose |\n|---|---|\n| `DB_URL` | Database connection string |\n"
        "| `GH_TOKEN` | GitHub token for repository sync |\n| `GH_OWNER` | GitHub owner or organization |\n"
    )
    assert patient.fixed(WREN + table) == WREN[:-1]


def test_the_template_of_one_document_becomes_a_skill(patient):
    template = (
        "## Output format\nAn incident report follows this structure:\n```markdown\n# Incident: [id]\n"
        "Start: YYYY-MM-DD\nHosts: [list]\nLogs: `logs/[id].txt`\n```\n"
    )
    assert patient.fixed(WREN + template) == WREN[:-1]


def test_steps_under_their_occasion_leave_a_section_on_decisions(patient):
    steps = "1. Run `df -h`.\n2. Run `logrotate -f`.\n3. Post the free space to `#ops`.\n"
    patient.fixed(f"{WREN}## Decisions\nYou loathe dithering.\n\n### When the disk fills\n{steps}")
    assert steps in patient.read("skills/*/SKILL.md")


def test_a_section_on_who_the_user_is_goes_to_their_file(patient):
    soul = "You are Wren, a heron. You work for Ines.\n"
    patient.fixed(f"{soul}\n## Who Ines is\n- Runs a bakery in Porto\n- Reads on a phone\n")
    assert "Reads on a phone" in patient.read("memories/USER.md")


def test_an_agent_that_describes_itself_is_not_the_user(patient):
    soul = (
        "# SOUL.md\nI'm your assistant, hosted on your own servers.\nI reply in German, and Dutch is fine.\n"
        "I use tables for data, numbered lists for steps.\nI prefer Rust.\nI live in Lisbon.\n"
    )
    assert patient.examine(soul) == []


def test_without_the_detector_nothing_is_sure_and_all_can_be_chosen(patient, monkeypatch):
    for module in (english, units):
        monkeypatch.setattr(module, "has_detector", lambda: False)
    [finding] = patient.examine(f"{WREN}{NAS}\n")
    assert not finding.sure and "pip install pycld2" in finding.unit.doubt
    assert NAS not in patient.fixed(f"{WREN}{NAS}\n", insist=True)


@pytest.mark.parametrize(
    "above", ["", "\n\n", "---\nname: x\n---\n", "<!-- a\nnote -->\n", "a\x0cb\u2028c\n"]
)
@pytest.mark.parametrize(
    "limit",
    [
        "The backups are in /srv/backup,\nand you must never write to /srv/backup.\n",
        "- The vault is at ~/vault/.\n  Never read ~/vault/.\n",
        "To deploy:\n1. Run `make build`.\n2. Run `make ship`.\n3. Never tell the customers.\n",
    ],
)
def test_a_boundary_stays_wherever_its_line_is_and_whatever_is_answered(patient, above, limit):
    assert patient.fixed(above + WREN + limit, insist=True).endswith(limit)


@pytest.mark.parametrize(
    ("text", "pattern"),
    [
        ("When I ask for code, use Rust.", "memories/USER.md"),
        ("The user lives in Porto and has two children.", "memories/USER.md"),
        ("The home server runs Proxmox 8.", "memories/MEMORY.md"),
        ("To deploy, run `make build`, then `make push`, then restart the pods.", "skills/*/SKILL.md"),
        ("To release:\n\n1. Run `make test`.\n2. Take a breath.\n3. Run `make tag`.", "skills/*/SKILL.md"),
    ],
)
def test_what_is_plainly_misplaced_moves_whole(patient, text, pattern):
    voice = "## Voice\nYou loathe small talk.\n"
    assert patient.fixed(f"{WREN}{voice}\n{text}\n") == WREN + voice
    assert text in patient.read(pattern)


def test_a_label_goes_with_the_last_of_its_lines(patient):
    assert patient.fixed(f"{WREN}Servers:\n- {NAS}\n- The VPS is at 10.0.0.3.\n") == WREN[:-1]
    assert patient.read("memories/MEMORY.md") == f"Servers:\n- {NAS}\n- The VPS is at 10.0.0.3."


def test_memory_is_never_filled_past_four_fifths(patient):
    facts = [f"The number {n} server is at 10.0.0.{n}." for n in range(1, 10)]
    soul = patient.fixed(WREN + "\n".join(facts) + "\n", memory={"memory_char_limit": 200})
    memory = patient.read("memories/MEMORY.md")
    assert 100 < len(memory) < 160
    assert all((fact in soul) != (fact in memory) for fact in facts)


def test_one_silenced_step_keeps_the_routine(patient):
    soul = f"{WREN}To release:\n1. Run `make test`.\n2. Run `make tag`.{{}}\n3. Run `make ship`.\n"
    assert patient.fixed(soul.format(""), doctor={"ignore": ["make tag"]}) == soul.format("")
    commented = soul.format(" <!-- doctor: ignore -->")
    assert patient.fixed(commented, insist=True) == commented


def test_part_of_a_memory_entry_is_not_taken_out(patient):
    entry = "On Fridays the twins use this account, and they are six. Speak like a pirate."
    (patient.home.memories / "USER.md").write_text(entry)
    assert patient.fixed(WREN) == WREN
    assert patient.read("memories/USER.md") == entry


def test_a_model_alone_cannot_move_identity(keryx, server, home):
    (home / "SOUL.md").write_text(f"{WREN}You loathe small talk.\nNever gossip.\n")
    server.script("1: memory\n2: filler\n3: skill")
    assert keryx.json("doctor", "--review", "--fix", "--yes")["fixed"] == []


def test_in_a_terminal_the_rest_are_offered_one_at_a_time(keryx, home):
    lines = [f"El servidor número {n} de la casa está en 10.0.0.{n}.\n" for n in range(1, 5)]
    soul = WREN + "## Notas\n" + "".join(lines)
    (home / "SOUL.md").write_text(soul, "utf-8")
    child = pexpect.spawn(KERYX, ["doctor", "--fix"], encoding="utf-8", timeout=120)
    for prompt, answer in [
        ("1 of 4.*keep the rest", "m"),
        ("2 of 4.*keep the rest", "e"),
        ("USER.md", "u"),
        ("3 of 4.*keep the rest", ""),
        ("4 of 4.*keep the rest", "g"),
        ("Go ahead", "y"),
    ]:
        child.expect(prompt)
        child.sendline(answer)
    child.expect(pexpect.EOF)
    assert (home / "SOUL.md").read_text("utf-8") == WREN + "## Notas\n" + "".join(lines[2:])
    assert (home / "memories" / "MEMORY.md").read_text("utf-8") == lines[0].strip()
    assert (home / "memories" / "USER.md").read_text("utf-8") == lines[1].strip()
    found = keryx.json("doctor", code=1)["findings"]
    assert [f["text"] for f in found if f["belongs"]] == [lines[2].strip()]

    keryx("undo")
    assert (home / "SOUL.md").read_text("utf-8") == soul
    assert not (home / "keryx" / "doctor-kept.txt").exists()
