"""Fit the tagger of names to what the teacher finds: `python -m benchmarks.fitting.names DATA`."""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks import corpora
from benchmarks.fitting import fit, save
from benchmarks.fitting.teacher import Tagged, training_passages
from perchcast.names.tagging import features
from perchcast.vectors.embedder import Embedder

CLASSES = {"PER": 1, "LOC": 2, "ORG": 3}
_OTHERS_KEPT = 0.3  # of the words that are no name


def examples(embedder: Embedder, passages: list[Tagged]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Every third passage comes again with no case, in turn in capitals and without them."""
    changed = [
        (text.upper() if number % 2 else text.lower(), names)
        for number, (text, names) in enumerate(passages[::3])
        if text.isascii()
    ]
    rows = [{"id": "", "text": text, "lang": "en"} for text, _ in passages + changed]
    for (text, names), item in zip(passages + changed, corpora.embed_all(embedder, rows), strict=True):
        if item.words:
            labels = np.zeros(len(item.words), int)
            for start, end, kind in names:
                labels[(item.starts >= start) & (item.starts < end)] = CLASSES.get(kind, 0)
            yield features(text, item.starts, item.vectors, "en")[0].astype(np.float32), labels


def main(data: Path) -> None:
    passages = training_passages(data)
    for language in ("en", "en,de"):
        embedder = Embedder(language=language)
        rows, labels = map(np.concatenate, zip(*examples(embedder, passages), strict=True))
        kept = (labels > 0) | (np.random.default_rng(0).random(len(labels)) < _OTHERS_KEPT)
        weights = np.where(labels[kept] > 0, 1, 0.7 / _OTHERS_KEPT)
        arrays = fit(
            rows[kept], labels[kept], hidden=64, penalty=0.01, weights=weights, scaled=False, epochs=30
        )
        save(embedder.info.fitted("names"), arrays)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
