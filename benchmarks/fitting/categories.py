"""Fit the judge of whether a segment is in its nearest category.

`python -m benchmarks.fitting.categories DATA`

It learns from lists that are narrow, broad, partial and complete, drawn from the labels of January's TV, of
20 Newsgroups' training posts and of SIB-200's training sentences, over large and small samples.
"""

import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks import corpora, television
from benchmarks.fitting import fit, save
from perchcast.categories.classifier import Classifier, Wording, embed_wording
from perchcast.categories.lists import read_categories
from perchcast.concepts.batch import unit
from perchcast.state.store import State
from perchcast.vectors.embedder import Embedder

_NEWSGROUPS = {
    "Computers": "comp.",
    "Cars and motorcycles": ("rec.autos", "rec.motorcycles"),
    "Sport": "rec.sport",
    "Science": "sci.",
    "Politics": "talk.politics",
    "Religion": ("alt.atheism", "soc.religion", "talk.religion"),
    "For sale": "misc.",
}
_POSTS, _SAMPLES = 2000, {20: 0.15, 100: 0.15, 3000: 1}  # each size with its weight
_IN_CATEGORY = 2.2  # a missed segment costs more than a stray one, above all where the list is complete


class Task(NamedTuple):
    """`truth` has a row for each vector and a column for each category. An unlabelled vector weighs 0."""

    kind: str
    vectors: np.ndarray
    weights: np.ndarray
    truth: np.ndarray
    wording: Wording


def _lists(kind: str, sample: tuple, truth: dict, sizes: list[int], embedder: Embedder) -> Iterator[Task]:
    chance, categories = np.random.default_rng(len(kind)), list(truth)
    for size in sizes:
        own = [categories[row] for row in chance.permutation(len(categories))[:size]]
        title = f"{kind}, {'all' if size == len(categories) else 'some'}"
        yield Task(title, *sample, np.transpose([truth[e] for e in own]), embed_wording(tuple(own), embedder))


def _television(data: Path, embedder: Embedder) -> Iterator[Task]:
    days = television.days(data, "january")
    with State(television.archive(data, "january")) as state:
        segments = state.segments.latest_in(["en"], -1, editorial=True)
        pairs = sorted(television.in_clips(state, days), key=lambda each: each[2])
    main = {segment.segment: (clip.row, seconds) for segment, clip, seconds in pairs}
    rows, seconds = zip(*(main.get(e.segment, ({"categories": []}, 0)) for e in segments), strict=True)
    sample = unit([each.mean_vector for each in segments]), np.array(seconds)
    clips = Counter(clip.label for day in days for clip in day.clips if clip.label)
    affairs = {(name, ""): [row.get("label") == name for row in rows] for name in clips if clips[name] >= 5}
    yield from _lists("affairs", sample, affairs, [2, 3] * 12 + [4, 5, 6, 8, 12], embedder)
    iptc = {
        each: [not {*row["categories"]}.isdisjoint(each[0].replace(",", "").split()) for row in rows]
        for each in read_categories("iptc")
    }
    yield from _lists("IPTC", sample, iptc, [17] * 4 + [2, 3, 4, 6] * 2, embedder)
    names = {(name, ""): own for (name, _), own in iptc.items()}
    yield from _lists("IPTC names", sample, names, [17] * 3 + [2, 3, 4, 6] * 2, embedder)
    mixed = {(name, text * (row % 2)): iptc[name, text] for row, (name, text) in enumerate(iptc)}
    yield from _lists("IPTC, half described", sample, mixed, [17, 2, 3, 4, 6], embedder)


def _texts(kind: str, rows: list[dict], classes: dict, embedder: Embedder) -> Iterator[Task]:
    vectors = unit([each.vectors.sum(axis=0, dtype=np.float32) for each in corpora.embed_all(embedder, rows)])
    truth = {
        (name, ""): np.array([row["label"].startswith(own) for row in rows]) for name, own in classes.items()
    }
    yield from _lists(kind, (vectors, np.ones(len(rows))), truth, [len(truth)] * 2 + [2, 3, 4], embedder)
    for own in list(truth.values())[:2]:  # only one category is on air
        sample = vectors[own], np.ones(own.sum())
        yield from _lists(
            f"{kind} of one class", sample, {k: v[own] for k, v in truth.items()}, [len(truth)], embedder
        )
    for first in range(3):  # short lists that are complete
        few = list(truth)[first : first + 2 + first]
        own = np.any([truth[each] for each in few], axis=0)
        sample = vectors[own], np.ones(own.sum())
        yield from _lists(kind, sample, {each: truth[each][own] for each in few}, [len(few)], embedder)


def tasks(data: Path) -> Iterator[Task]:
    yield from _television(data, english := Embedder())
    posts = [row for row in corpora.rows(data, "20ng") if row["split"] == "train"][:_POSTS]
    yield from _texts(
        "posts", [e | {"text": corpora.opening(e["text"])} for e in posts], _NEWSGROUPS, english
    )
    for language in ("en", "de"):
        rows = [row for row in corpora.rows(data, f"sib200_{language}") if row["split"] == "train"]
        classes = {each.capitalize(): each for each in sorted({row["label"] for row in rows})}
        yield from _texts(f"SIB-200 {language}", rows, classes, Embedder(language=language))


def examples(task: Task, size: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Features, whether the nearest category is right, and weights."""
    rows = np.random.default_rng(size).permutation(len(task.vectors))[:size]
    best, features, _ = Classifier.learn(task.vectors[rows], task.wording).nearest(task.vectors)
    right, listed = task.truth[np.arange(len(best)), best], task.truth.any(axis=1)
    share = max(np.average(listed, weights=task.weights), 0.02)
    weights = task.weights * (right | ~listed) * np.where(right, _IN_CATEGORY / share**0.5, 1)
    weights[rows] *= len(weights) / len(rows)  # a small sample is mostly what is judged
    return features, right, _SAMPLES[size] * weights / task.weights.sum()


def main(own: list[Task]) -> None:
    """The judge decides where self-training is used, so a second run fits it to its own decisions."""
    found = [examples(task, size) for task in own for size in _SAMPLES]
    features, labels, weights = (np.concatenate(each) for each in zip(*found, strict=True))
    rows = np.random.default_rng(0).choice(len(labels), 60_000, p=weights / weights.sum())
    save("categories", fit(features[rows], labels[rows], hidden=8, penalty=1, epochs=60))


if __name__ == "__main__":
    main(list(tasks(Path(sys.argv[1]))))
