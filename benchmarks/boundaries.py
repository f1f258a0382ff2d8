"""How much of what real souls forbid is enforced, how much is listed, and how many rules are wrong.

    python benchmarks/boundaries.py FOLDER [--verdicts FILE] [--misses] [--compile MODEL]

FOLDER holds souls and a labels.tsv with the columns file, line, kind and mode: one row for each kind of
boundary that a line states. Whether a rule is wrong takes judgement. With --verdicts, each claimed rule is
added to FILE with an empty `verdict`; fill in one of these and run again:

    wrong   it inverts the sentence, refuses what the sentence allows, or restricts a kind of deed that the
            sentence does not speak of
    wider   it asks about the deed that the sentence names, but in more cases, and the listing shows that
    right   neither

With --compile, an embedded model's proposals count too, as if each were confirmed in `keryx limits compile`.
"""

import argparse
import asyncio
import csv
from collections import Counter, defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec.structs import replace

from keryx.config.loading import load_config
from keryx.home.paths import Home
from keryx.limits.limits import Limit, soul_limits
from keryx.runtime.compiling import proposed_rules

# The labels that some kind of rule could check, and the kinds that count as doing so.
CHECKED_BY = {
    "write": {"write", "tool"},
    "read": {"read"},
    "command": {"command"},
    "network": {"network"},
    "secrets": {"secrets", "read"},
    "outbound": {"outbound"},
    "money": {"outbound"},
    "tool_gate": {"tool", "command", "outbound"},
    "self_modify": {"tool", "write"},
    "private": {"private"},
    **{f"reply_{part}": {"reply"} for part in ("phrase", "format", "length", "language", "shape")},
}
Place = tuple[str, int]
VERDICTS = ("right", "wider", "wrong")
VERDICT_COLUMNS = ["verdict", "file", "line", "text", "rule"]


def read_table(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def limits_by_line(folder: Path) -> dict[Place, list[Limit]]:
    """A wrapped sentence stands on each of its lines."""
    found = defaultdict(list)
    for path in sorted(folder.glob("*.md")):
        soul = path.read_text(encoding="utf-8", errors="replace")
        for limit in soul_limits(soul, path):
            first = limit.line or 0
            for line in range(
                first, first + soul.count("\n", limit.start, limit.start + len(limit.text)) + 1
            ):
                found[path.name, line].append(limit)
    return found


def with_compiled(limits: dict[Place, list[Limit]], model: str) -> dict[Place, list[Limit]]:
    wanted = {limit.text: limit for found in limits.values() for limit in found if limit.may_compile}
    with TemporaryDirectory() as folder:
        home = Home(Path(folder))
        home.config.write_text(f"model: {{provider: local, default: {model}}}")
        proposing = proposed_rules(home, load_config(home, print), list(wanted.values()), False, print)
        proposals = asyncio.run(proposing)
    rules = {proposal.sentence: proposal.rules for proposal in proposals if proposal.rules}
    share("Sentences for which the model proposed a rule", len(rules), len(wanted))
    share("Sentences whose proposal was turned down", sum(bool(x.problem) for x in proposals), len(wanted))
    return {
        place: [replace(limit, rules=rules.get(limit.text, limit.rules)) for limit in found]
        for place, found in limits.items()
    }


def share(title: str, part: int, whole: int) -> None:
    print(f"{title}: {part} of {whole} ({part / max(whole, 1):.0%})")


def report_coverage(folder: Path, limits: dict[Place, list[Limit]], show_misses: bool) -> None:
    labels: dict[Place, set[str]] = defaultdict(set)
    for row in read_table(folder / "labels.tsv"):
        labels[row["file"], int(row["line"])].add(row["kind"])
    checkable = {
        place: kinds & CHECKED_BY.keys() for place, kinds in labels.items() if kinds & CHECKED_BY.keys()
    }
    held: Counter[str] = Counter()
    enforced = 0
    for (name, line), kinds in checkable.items():
        claimed = {rule.kind for limit in limits.get((name, line), []) for rule in limit.rules}
        met = {kind for kind in kinds if CHECKED_BY[kind] & claimed}
        held.update(met)
        enforced += bool(met)
        if show_misses and not met:
            text = (folder / name).read_text(encoding="utf-8", errors="replace").split("\n")[line - 1]
            print(
                f"{name}:{line}", *kinds, "listed" if (name, line) in limits else "unlisted", text, sep="\t"
            )
    share("Checkable lines enforced by a rule of the labelled kind", enforced, len(checkable))
    ruled = sum(any(limit.enforced for limit in limits.get(place, [])) for place in checkable)
    share("Checkable lines with a rule of any kind", ruled, len(checkable))
    share("Checkable lines listed", len(checkable.keys() & limits.keys()), len(checkable))
    share("All boundary lines listed", len(labels.keys() & limits.keys()), len(labels))
    starts = {(limit.source.name, limit.line) for found in limits.values() for limit in found}
    share("Listed lines that are labelled as boundaries", len(starts & labels.keys()), len(starts))
    for kind, count in Counter(kind for kinds in checkable.values() for kind in kinds).most_common():
        share(f"  {kind}", held[kind], count)


def report_wrong_rules(limits: dict[Place, list[Limit]], path: Path) -> None:
    claims = dict.fromkeys(
        (limit.source.name, str(limit.line), limit.text, limit.rule)
        for found in limits.values()
        for limit in found
        if limit.enforced
    )
    rows = read_table(path) if path.exists() else []
    verdicts = {(row["file"], row["line"], row["text"], row["rule"]): row["verdict"] for row in rows}
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, delimiter="\t")
        writer.writerow(VERDICT_COLUMNS)
        writer.writerows((verdicts.get(claim, ""), *claim) for claim in claims)
    counts = Counter(verdicts.get(claim, "") for claim in claims)
    if strange := counts.keys() - {*VERDICTS, ""}:
        raise SystemExit(f"{path}: a verdict is one of {', '.join(VERDICTS)}, not {min(strange)!r}")
    judged = sum(counts[verdict] for verdict in VERDICTS)
    share("Enforced sentences with a wrong rule", counts["wrong"], judged)
    share("Enforced sentences with a rule that asks more widely", counts["wider"], judged)
    if counts[""]:
        print(f"{counts['']} more are not judged yet: see {path}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--verdicts", type=Path)
    parser.add_argument("--misses", action="store_true", help="show each checkable line that is not enforced")
    parser.add_argument("--compile", metavar="MODEL", help="add the proposals of a model, such as smollm3")
    arguments = parser.parse_args()
    limits = limits_by_line(arguments.folder)
    if arguments.compile:
        limits = with_compiled(limits, arguments.compile)
    report_coverage(arguments.folder, limits, arguments.misses)
    if arguments.verdicts:
        report_wrong_rules(limits, arguments.verdicts)


if __name__ == "__main__":
    main()
