"""Paraphrases and absent subjects among 500 conversations, through the installed command.

    python benchmarks/recall_meaning.py locomo.json [--model multilingual] [--part NAME | --set FILE]

Each conversation is five consecutive turns of LoCoMo (Snap Research, CC BY-NC 4.0). Each answer of
recall_paraphrases.toml is put in the middle of one of them. `--set` takes another TOML file instead, with
`pairs` and `never` at its top level.
"""

import argparse
import json
import tempfile
import tomllib
from pathlib import Path

from recall_quality import TUNED_ON, index_meaning, load, search

from keryx.text.words import QUESTION_FILLERS, stems, telling_words

CONVERSATIONS = 500
TURNS = 5


def history(corpus: list[dict], answers: list[str]) -> tuple[dict, list[str]]:
    """In LoCoMo's own shape, with the id of the conversation that holds each answer."""
    texts = [turn["text"] for item in corpus for session in item["sessions"] for turn in session["turns"]]
    starts = [number * (len(texts) - TURNS) // CONVERSATIONS for number in range(CONVERSATIONS)]
    talks = [texts[start : start + TURNS] for start in starts]
    holders = [number * CONVERSATIONS // len(answers) for number in range(len(answers))]
    for holder, answer in zip(holders, answers, strict=True):
        talks[holder].insert(2, answer)
    sessions = [
        {
            "id": number,
            "date": "1:00 pm on 8 May, 2023",
            "turns": [{"speaker": "AB"[place % 2], "text": text} for place, text in enumerate(talk)],
        }
        for number, talk in enumerate(talks)
    ]
    return {"speaker_a": "A", "sessions": sessions}, list(map(str, holders))


def shares_a_word(query: str, answer: str) -> bool:
    ours, theirs = (set(stems(telling_words(text, QUESTION_FILLERS)).values()) for text in (query, answer))
    return bool(ours & theirs)


def report(name: str, home: str, queries: list[str], holders: list[str], never: list[str]) -> None:
    found = search(home, queries + never, 3)
    missed = [query for query, holder, ids in zip(queries, holders, found, strict=False) if holder not in ids]
    firsts = sum(ids[:1] == [holder] for holder, ids in zip(holders, found, strict=False))
    answered = [query for query, ids in zip(never, found[len(queries) :], strict=True) if ids]
    print(f"{name}: {len(queries) - len(missed)} of {len(queries)} paraphrases in the first three")
    print(f"{name}: {len(never) - len(answered)} of {len(never)} absent subjects find nothing")
    print(f"{name}: {firsts} in first place")
    if len(missed) < len(queries):
        print("  missed:", "; ".join(missed))
    print("  found something:", "; ".join(answered), flush=True)


def main() -> None:
    parts = tomllib.loads(Path(__file__).with_name("recall_paraphrases.toml").read_text("utf-8"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--model", default="english")
    parser.add_argument("--part", choices=list(parts), default="final")
    parser.add_argument("--set", type=Path, metavar="FILE")
    args = parser.parse_args()
    part = tomllib.loads(args.set.read_text("utf-8-sig")) if args.set else parts[args.part]
    corpus = json.loads(args.corpus.read_bytes())
    if sharing := [query for query, answer in part["pairs"] if shares_a_word(query, answer)]:
        parser.error(f"these share a telling word with their answers: {'; '.join(sharing)}")
    queries, answers = map(list, zip(*part["pairs"], strict=True))
    conversations, holders = history(corpus[:TUNED_ON] if args.part == "tuning" else corpus, answers)
    with tempfile.TemporaryDirectory() as home:
        load(conversations, Path(home, "state.db"), named=False)
        report("words", home, queries, holders, part["never"])
        index_meaning(home, args.model)
        report("meaning", home, queries, holders, part["never"])


if __name__ == "__main__":
    main()
