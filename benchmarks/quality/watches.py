"""How well a watch by meaning finds its subject: `python -m benchmarks.quality.watches DATA`.

`--corpus r8_train --split train` is for tuning. It also has the watches that the benchmarks of speed use.
"""

import argparse
import os
import random
from collections import Counter, defaultdict
from collections.abc import Callable
from pathlib import Path

import numpy as np
import regex

from benchmarks import corpora
from harness.engines import OpenEngine
from perchcast.categories.lists import read_categories
from perchcast.commands import AddWatch, Command, SetCategories
from perchcast.records import Mention
from perchcast.text.lexicon import stop_words
from perchcast.text.words import stem
from perchcast.vectors.embedder import Embedder

WATCHES = 1000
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


def usual_watches(episodes: list[dict]) -> list[tuple[str, str]]:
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
    return [lists[kind][place] for place, kind in enumerate(kinds)]


def desk_commands(data: Path) -> list[Command]:
    """What a desk at work has switched on: the IPTC categories, and 100 watches of the usual mix."""
    episodes = [row for row in corpora.rows(data, "bbc_global_news_asr") if row["split"] == "train"]
    watches = usual_watches(episodes)[:: WATCHES // 100]
    categories = [f"{name}: {description}" for name, description in read_categories("iptc")]
    return [SetCategories(categories), *(AddWatch(str(n), *watch) for n, watch in enumerate(watches))]


def set_up_desk(engine: OpenEngine, data: Path) -> None:
    """An English name may be a common word in another language, and so too broad a watch there."""
    answers = [engine.apply(command)[-1] for command in desk_commands(data)]
    assert len(refused := [each.message for each in answers if not each.applied]) <= 5, refused
    engine.state.commit()


def meaning(data: Path, corpus: str, split: str) -> None:
    """An article counts as found if a watch has a mention in it."""
    watches = {f"by meaning/{label}": (subject, "meaning") for label, subject in SUBJECTS.items()}
    for form, written in QUERIES.items():
        watches |= {f"{form}/{label}": (written(each.split()), "query") for label, each in SUBJECTS.items()}
    found, members = defaultdict(set), defaultdict(set)
    rows = [row for row in corpora.rows(data, corpus) if row.get("split") == split]
    with corpora.fresh_engine(corpus) as engine:
        for name, watch in watches.items():
            assert (answer := engine.apply(AddWatch(name, *watch))[-1]).applied, answer.message
        for row, item in zip(rows, corpora.embed_all(Embedder(), rows), strict=True):
            members[row["label"]].add(row["id"])
            for mention in (each for each in engine.add([item]) if isinstance(each, Mention)):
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
    parser.add_argument("--corpus", choices=["reuters", "r8_test", "r8_train"], default="reuters")
    parser.add_argument("--split", choices=["train", "test"], default="test")
    given = parser.parse_args()
    meaning(given.data, given.corpus, given.split)


if __name__ == "__main__":
    main()
