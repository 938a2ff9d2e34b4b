"""What watches cost, and how well one by meaning finds its subject.

`python -m benchmarks.quality.watches DATA cost`, or `… meaning`.
`--corpus r8_train --split train` is for tuning.
"""

import argparse
import contextlib
import os
import random
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

import msgspec
import numpy as np
import regex

from benchmarks import corpora
from harness.engines import OpenEngine
from perchcast.categories.lists import read_categories
from perchcast.commands import AddWatch, Command, SetCategories
from perchcast.engine.arrival import Arrival, segment_rows
from perchcast.settings import Settings
from perchcast.state.store import State
from perchcast.state.transcripts import TranscriptRow
from perchcast.text.lexicon import stop_words
from perchcast.text.words import stem
from perchcast.vectors.embedded import Embedded
from perchcast.vectors.embedder import Embedder
from perchcast.watches.publishing import Watches

WATCHES, EPISODES, WARM_UP = 1000, 10, 2
MIX = {"names": 0.5, "operators": 0.2, "prefixes": 0.1, "misheard": 0.1, "meaning": 0.1}
# The ten largest classes, each in the plain words that its code stands for.
SUBJECTS = {
    "earn": "earnings",
    "acq": "mergers acquisitions",
    "crude": "crude oil",
    "trade": "trade",
    "money-fx": "foreign exchange",
    "interest": "interest rates",
    "money-supply": "money supply",
    "ship": "shipping",
    "sugar": "sugar",
    "coffee": "coffee",
}
QUERIES: dict[str, Callable[[list[str]], str]] = {
    "the words": " ".join,
    "the phrase": lambda words: f'"{" ".join(words)}"',
    "any word": " OR ".join,
    "the stems": lambda words: " ".join(map(prefix, words)),
    "any stem": lambda words: " OR ".join(map(prefix, words)),
}


def prefix(word: str) -> str:
    """A query for a word's forms. The stem of "supply" is "suppli", so only what they share is kept."""
    return os.path.commonprefix([word, stem(word, "en")]) + "*"


@contextlib.contextmanager
def fresh_engine(embedder: Embedder) -> Iterator[OpenEngine]:
    with tempfile.TemporaryDirectory() as folder, State(Path(folder), write=True) as state:
        yield OpenEngine(state, Settings(), embedder.info)


def watching(embedder: Embedder, watches: dict[str, tuple[str, str]]) -> Watches:
    """The engine's step alone. Once it has seen a transcript, it needs no state."""
    with fresh_engine(embedder) as engine:
        step = Watches(engine.state, lambda: embedder)
        for name, watch in watches.items():
            step.put(name, *watch)
        step.add(arrival(*embedder.embed([corpora.transcript({"id": "first", "text": "Good evening."})])))
    return step


def arrival(item: Embedded) -> Arrival:
    row = TranscriptRow(item.transcript.id, 0, b"", 0, 0, None, None, 0, language=item.language)
    return Arrival(item, row, segments=segment_rows(item, row, np.zeros(len(item.words), np.int32), 0))


def watch_lists(episodes: list[dict]) -> dict[str, list[tuple[str, str]]]:
    """Watches for the names that these episodes say most often, so that they do match."""
    said = Counter(
        name
        for row in episodes
        for name in regex.findall(
            r"(?<=\p{Ll},? )\p{Lu}\p{Ll}{3,}(?: \p{Lu}\p{Ll}+){0,2}", corpora.transcript(row).full_text
        )
        if name.lower() not in stop_words("en")
    )
    chance, names = random.Random(0), [name for name, _ in said.most_common(WATCHES)]
    chance.shuffle(names)
    lists = {
        "names": [(f'"{name}"', "query") for name in names],
        "operators": [
            ('("{}" OR "{}") "{}" NOT "{}"'.format(*chance.sample(names, 4)), "query") for _ in names
        ],
        "prefixes": [(f'"{name}"*', "query") for name in names],
        "misheard": [(f'"{name}"~', "query") for name in names],
        "meaning": [(name, "meaning") for name in names],
    }
    kinds = [kind for kind, share in MIX.items() for _ in range(round(share * WATCHES))]
    return {"mixed": [lists[kind][place] for place, kind in enumerate(kinds)], **lists}


def desk_commands(data: Path) -> list[Command]:
    """What a desk at work has switched on: the IPTC categories, and 100 watches of the usual mix."""
    episodes = [row for row in corpora.rows(data, "bbc_global_news_asr") if row["split"] == "train"]
    watches = watch_lists(episodes)["mixed"][:: WATCHES // 100]
    categories = [f"{name}: {description}" for name, description in read_categories("iptc")]
    return [SetCategories(categories), *(AddWatch(str(n), *watch) for n, watch in enumerate(watches))]


def set_up_desk(engine: OpenEngine, data: Path) -> None:
    for command in desk_commands(data):
        assert (answer := engine.apply(command)[-1]).applied, answer.message
    engine.commit()


def cost(data: Path) -> None:
    """Every part takes its turn on each episode, so that a busy machine slows them alike."""
    rows, embedder = corpora.rows(data, "bbc_global_news_asr"), Embedder(threads=1)
    steps = {
        kind: watching(embedder, {str(number): watch for number, watch in enumerate(watches)})
        for kind, watches in watch_lists([row for row in rows if row["split"] == "train"]).items()
    }
    seconds: dict[str, float] = defaultdict(float)
    mentions: Counter[str] = Counter()

    @contextlib.contextmanager
    def timed(part: str) -> Iterator[None]:
        started = time.process_time()
        yield
        seconds[part] += time.process_time() - started

    with fresh_engine(embedder) as engine:
        for number, row in enumerate(
            islice((row for row in rows if row["split"] == "test"), WARM_UP + EPISODES)
        ):
            if number == WARM_UP:
                seconds.clear()
                mentions.clear()
            with timed("embedding"):
                (item,) = embedder.embed([corpora.transcript(row)])
            with timed("writer"):
                msgspec.json.encode(engine.add([item]))
                engine.commit()
            for kind, step in steps.items():
                arrived = arrival(item)
                with timed(kind):
                    step.add(arrived)
                    msgspec.json.encode(arrived.records)
                mentions[kind] += len(arrived.records)
    whole, writer = seconds["embedding"] + seconds["writer"], seconds["writer"]
    print(f"An episode takes {1000 * whole / EPISODES:.0f} ms, {writer / whole:.0%} of it in the writer.\n")
    print(f"| {WATCHES:,} watches | mentions in an episode | ms | throughput lost | by the writer alone |")
    print("|---" * 5 + "|")
    for kind in steps:
        own = seconds[kind]
        shares = f"{own / (whole + own):.1%} | {own / (writer + own):.0%}"
        print(f"| {kind} | {mentions[kind] / EPISODES:.0f} | {1000 * own / EPISODES:.0f} | {shares} |")


def meaning(data: Path, corpus: str, split: str) -> None:
    """An article counts as found if a watch has a mention in it."""
    embedder = Embedder(threads=1)
    watches = {f"by meaning/{label}": (subject, "meaning") for label, subject in SUBJECTS.items()}
    for form, written in QUERIES.items():
        watches |= {f"{form}/{label}": (written(each.split()), "query") for label, each in SUBJECTS.items()}
    step, found, members = watching(embedder, watches), defaultdict(set), defaultdict(set)
    for row, item in zip(corpora.rows(data, corpus), corpora.stream(data, corpus), strict=True):
        if row.get("split") == split:
            members[row["label"]].add(row["id"])
            step.add(arrived := arrival(item))
            for mention in arrived.records:
                found[mention.watch].add(row["id"])

    def f1(form: str, label: str) -> float:
        hits, right = found[f"{form}/{label}"], members[label]
        return 2 * len(hits & right) / (len(hits) + len(right))

    forms = ["by meaning", *QUERIES]
    subjects = {label: subject for label, subject in SUBJECTS.items() if label in members}
    scores = np.array([[f1(form, label) for form in forms] for label in subjects])
    print(f"F1 on {sum(map(len, members.values())):,} {split} articles\n")
    print("| subject |", " | ".join(forms), "|\n" + "|---" * (len(forms) + 1) + "|")
    for subject, own in zip([*subjects.values(), "mean"], [*scores, scores.mean(axis=0)], strict=True):
        print(f"| {subject} |", " | ".join(f"{each:.2f}" for each in own), "|")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("part", choices=["cost", "meaning"])
    parser.add_argument("--corpus", choices=["reuters", "r8_test", "r8_train"], default="reuters")
    parser.add_argument("--split", choices=["train", "test"], default="test")
    given = parser.parse_args()
    if given.part == "cost":
        cost(given.data)
    else:
        meaning(given.data, given.corpus, given.split)


if __name__ == "__main__":
    main()
