"""Categories from names alone, as streamed: `python -m benchmarks.quality.categories DATA [--peers]`."""

import argparse
from pathlib import Path

import numpy as np

from benchmarks import corpora
from harness.meaning import Heard
from perchcast.categories.classifier import Classifier, embed_wording
from perchcast.concepts.batch import unit
from perchcast.vectors.embedder import Embedder

# Each class with its name. R8's codes are spelled out, and Der Standard's "Etat" is its media section.
_SECTIONS = {
    "Web": "Web",
    "Panorama": "Panorama",
    "International": "International",
    "Wirtschaft": "Economy",
    "Sport": "Sport",
    "Inland": "Domestic",
    "Etat": "Media",
    "Wissenschaft": "Science",
    "Kultur": "Culture",
}
LISTS = {
    "ag_news_test": {name: name for name in ["World", "Sports", "Business", "Sci/Tech"]},
    "r8_test": {
        "earn": "Earnings",
        "acq": "Acquisitions",
        "crude": "Crude oil",
        "trade": "Trade",
        "money-fx": "Foreign exchange",
        "interest": "Interest rates",
        "ship": "Shipping",
        "grain": "Grain",
    },
    "10kgnad": {name: name for name in _SECTIONS} | {"Etat": "Medien"},
    "10kgnad, English names": _SECTIONS,
}


def ours(data: Path, title: str, seeds: int) -> None:
    name, names = title.partition(",")[0], LISTS[title]
    categories, runs = tuple((each, "") for each in names.values()), []
    for seed in range(seeds):
        items, labels = corpora.shuffled(data, name, seed)
        with corpora.fresh_engine(name, categories=categories, seed=seed) as engine:
            heard, model = Heard(engine, items), engine.model
        found = np.array([heard.assignments[item.transcript.id].category or "" for item in items])
        runs.append([np.mean(found == [names[label] for label in labels]), np.mean(found == "")])
    print(f"{title}: accuracy and share of nulls, by seed: {np.round(runs, 3).tolist()}")
    vectors = unit(np.stack([item.vectors.sum(axis=0, dtype=np.float32) for item in items]))
    embedder = Embedder.of(model)
    for place, label in enumerate(names):
        classifier = Classifier.learn(
            vectors, embed_wording(categories[:place] + categories[place + 1 :], embedder)
        )
        nulls = np.mean([each is None for each in classifier.predict(vectors[labels == label])])
        print(f"  {names[label]}, left off the list: {nulls:.2f} null", flush=True)


def theirs(data: Path, title: str, limit: int | None) -> None:
    from benchmarks import peers

    name, names = title.partition(",")[0], LISTS[title]
    rows = corpora.rows(data, name)
    rows = [rows[place] for place in np.random.default_rng(0).permutation(len(rows))[:limit]]
    texts, truth = [row["text"] for row in rows], [names[row["label"]] for row in rows]
    vectors = peers.encoder(name).encode(texts)
    for template in ("{}", "{} news"):
        wording = {template.format(each): each for each in names.values()}
        found = peers.zero_shot(name, texts, vectors, list(wording))
        accuracy = np.mean([wording.get(each) == wanted for each, wanted in zip(found, truth, strict=True)])
        print(f"{title}: BERTopic zero-shot, with names as {template!r}: {accuracy:.3f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--lists", nargs="+", default=LISTS, choices=LISTS)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--peers", action="store_true", help="run BERTopic instead of Perchcast")
    parser.add_argument("--limit", type=int, help="give BERTopic only so many texts")
    given = parser.parse_args()
    for title in given.lists:
        if given.peers:
            theirs(given.data, title, given.limit)
        else:
            ours(given.data, title, given.seeds)


if __name__ == "__main__":
    main()
