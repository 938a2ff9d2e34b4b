"""Fit the judge of headlines: `python -m benchmarks.fitting.headlines DATA`, after `openings`.

`headlines.tsv` has checksums of 5,325 sentences of January's TV, from the most central of each large
storyline on each day. Each is model-labelled: 1 if it reports news, and could be printed as it is.
"""

import dataclasses
import sys
import zlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from benchmarks import television
from benchmarks.fitting import fit, save
from perchcast.query.filters import Filter
from perchcast.state.store import State
from perchcast.stories.headlines import SEGMENTS_READ, Said, Sentences
from perchcast.stories.openings import SLOTS, slots

_C, _DENSE_SCALE = 0.1, 3  # chosen by cross-validation over days
_CASELESS_WEIGHT = 0.3  # each sentence is also given without case, as captions have it


def labelled(data: Path) -> Iterator[tuple[Sentences, Said, int]]:
    labels = dict(map(str.split, Path(__file__).with_suffix(".tsv").read_text().splitlines()))
    with State(television.archive(data, "january")) as state:
        for day in (f"2025-01-{number:02}" for number in range(1, 32)):
            period = Filter(day, day).selection(state)
            for row, _ in state.storylines.ranked(period):
                own = dataclasses.replace(period, storyline=row.id)
                sentences = Sentences(state.segments.spread(own, 2 * SEGMENTS_READ), "en")
                for each in sentences.said:
                    if label := labels.pop(f"{zlib.crc32(each.sentence.text.encode()):08x}", None):
                        yield sentences, each, int(label)
    print(f"{len(labels)} of the sentences were not found")


def main(data: Path) -> None:
    """One logistic regression. For other languages it is fitted without the words."""
    features, rows, labels = [], [], []
    for sentences, said, label in labelled(data):
        for text in (said.sentence.text, said.sentence.text.lower()):
            features.append(sentences.features(said._replace(sentence=said.sentence._replace(text=text))))
            rows.append(slots(text, "en", "en"))
            labels.append(label)
    dense, weights = np.array(features, float), np.resize([1, _CASELESS_WEIGHT], len(labels))
    save("headlines", fit(dense, np.array(labels), weights=weights))
    columns, bounds = np.concatenate(rows), np.cumsum([0, *map(len, rows)])
    words = sparse.csr_array((np.ones(len(columns)), columns, bounds), (len(rows), SLOTS))
    both = sparse.hstack([words, _DENSE_SCALE * dense]).tocsr()
    model = LogisticRegression(C=_C, max_iter=500).fit(both, labels, weights)
    of_words, others = np.split(model.coef_[0], [SLOTS])
    found = {
        "weights0": np.append(_DENSE_SCALE * others, 1)[:, None],
        "bias0": model.intercept_,
        "words": of_words,
    }
    save("headlines_english", {name: each.astype(np.float32) for name, each in found.items()})


if __name__ == "__main__":
    main(Path(sys.argv[1]))
