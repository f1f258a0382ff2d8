"""Time and memory of a search by meaning in a running agent, over a long history.

    python benchmarks/recall_meaning_scale.py locomo.json [MESSAGES] [--model multilingual]

Messages are drawn from a sample of LoCoMo's turns (Snap Research, CC BY-NC 4.0), each with a number added
so that no two are equal. Only the sample is really embedded, which gives the speed of indexing; a message
gets its turn's vector plus noise. Then one `keryx -z` calls session_search with a question at each step,
and a new message arrives before each. A search's time is that between the scripted model's two requests.
That is done for LoCoMo's questions, and again for paraphrases and absent subjects, most of which need the
reranker. Linux only.
"""

import argparse
import json
import os
import random
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
import tomllib
from contextlib import closing
from pathlib import Path

import numpy as np
from recall_quality import KERYX, index_meaning
from recall_scale import fill

from keryx.config.edit import set_config
from keryx.config.loading import load_config
from keryx.core.notice import ignore
from keryx.home.paths import Home
from keryx.recall.meaning.matrix import packed
from keryx.recall.search import open_search
from keryx.sessions.store import Store

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.server import ModelServer, call

SAMPLE = 500
SEARCHES = 31
NOISE = 0.02  # in each of 384 numbers, which leaves a similarity of about 0.93


def build(home: Home, texts: list[str], count: int, model: str) -> None:
    index_meaning(str(home.path), model)
    fill(home.state_db, texts, count)
    with closing(sqlite3.connect(home.state_db)) as db, db:
        db.execute("UPDATE messages SET content = content || ' (' || id || ')'")
    with closing(Store(home.state_db)) as store:
        search = open_search(home, load_config(home, ignore), store)
        meaning, began, began_cpu = search.meaning, time.perf_counter(), time.process_time()
        real = np.stack(meaning.embed(texts))
        speeds = [SAMPLE / took for took in (time.perf_counter() - began, time.process_time() - began_cpu)]
        print("indexing: {:.0f} messages a second, {:.0f} a second of CPU".format(*speeds))
        began_cpu = time.process_time()
        search.words.read(meaning.file.follow)
        print(f"listing, as after a deletion: {time.process_time() - began_cpu:.1f} s of CPU")
        turns, chance = {text[:60]: number for number, text in enumerate(texts)}, np.random.default_rng(1)
        while batch := meaning.file.waiting(10_000):
            vectors = real[[turns.get(text.rpartition(" (")[0][:60], 0) for _, text in batch]]
            vectors += chance.normal(0, NOISE, vectors.shape)
            digests = [digest for digest, _ in batch]
            meaning.file.save(digests, zip(digests, map(packed, vectors), strict=True))
        print(f"{meaning.file.count('vectors'):,} vectors in {meaning.file.path.stat().st_size / 1e6:.0f} MB")


def measure(home: Home, questions: list[str]) -> None:
    moments, peak, asked = [], [], iter(questions)

    def step(_request: dict) -> object:
        ticks = sum(map(int, Path(f"/proc/{agent.pid}/stat").read_text().split()[13:15]))
        moments.append((time.perf_counter(), ticks / os.sysconf("SC_CLK_TCK")))
        peak.append(int(Path(f"/proc/{agent.pid}/status").read_text().split("VmHWM:")[1].split()[0]))
        with closing(sqlite3.connect(home.state_db)) as db, db:
            db.execute(
                "INSERT INTO messages (session_id, role, content, timestamp)"
                " SELECT session_id, 'user', ?, timestamp FROM messages WHERE id = 1",
                (f"This is new, and the search must take it in first: {len(moments)}.",),
            )
        question = next(asked, None)
        return call("session_search", query=question) if question else "done"

    with ModelServer() as server:
        server.default = step
        set_config(home, {"model.default": "m", "model.provider": "custom", "model.base_url": server.url})
        environment = os.environ | {"HERMES_HOME": str(home.path)}
        agent = subprocess.Popen(
            [KERYX, "-z", "hi"],
            env=environment,
            cwd=home.path,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
        )
        assert agent.communicate()[0].strip() == b"done"
        assert all('"results"' in result for result in server.results())
    for name, (first, *later) in zip(("wall", "CPU"), 1000 * np.diff(moments, axis=0).T, strict=True):
        print(
            f"{name} ms: median {statistics.median(later):.0f}, slowest {max(later):.0f};"
            f" the first, which loads the model and the vectors, {first:.0f}"
        )
    print(f"peak memory: {peak[-1] * 1024 / 1e6:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("messages", type=int, nargs="?", default=100_000)
    parser.add_argument("--model", default="english")
    args = parser.parse_args()
    corpus, chance = json.loads(args.corpus.read_bytes()), random.Random(1)
    turns = [turn for item in corpus for session in item["sessions"] for turn in session["turns"]]
    texts = [f"{turn['speaker']}: {turn['text']}" for turn in chance.sample(turns, SAMPLE)]
    questions = chance.sample([qa["question"] for item in corpus for qa in item["qa"]], SEARCHES)
    part = tomllib.loads(Path(__file__).with_name("recall_paraphrases.toml").read_text("utf-8"))["unseen"]
    subjects = chance.sample([query for query, _ in part["pairs"]] + part["never"], SEARCHES)
    with tempfile.TemporaryDirectory() as folder:
        build(Home(Path(folder)), texts, args.messages, args.model)
        for name, queries in (("questions", questions), ("subjects", subjects)):
            print(f"{name}:")
            measure(Home(Path(folder)), queries)


if __name__ == "__main__":
    main()
