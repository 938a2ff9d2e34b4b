"""Fit the judges of headlines: `python -m benchmarks.fitting.headlines DATA`.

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
from benchmarks.fitting.openings import indicators
from perchcast.query.filters import Filter
from perchcast.state.store import State
from perchcast.stories.headlines import SEGMENTS_READ, Said, Sentences
from perchcast.stories.openings import slots

_CASELESS_WEIGHT = 0.3  # each sentence is also given without case, as captions have it


def labelled(data: Path) -> Iterator[tuple[Sentences, Said, int]]:
    labels = dict(map(str.split, Path(__file__).with_suffix(".tsv").read_text().splitlines()))
    with State(television.archive(data, "january")) as state:
        for day in (f"2025-01-{number:02}" for number in range(1, 32)):
            period = Filter(day, day).selection(state)
            for row, _ in state.storylines.ranked(period):
                own = dataclasses.replace(period, storyline=row.storyline)
                sentences = Sentences(state.segments.spread(own, 2 * SEGMENTS_READ), "en")
                for each in sentences.said:
                    if label := labels.pop(f"{zlib.crc32(each.sentence.text.encode()):08x}", None):
                        yield sentences, each, int(label)
    print(f"{len(labels)} of the sentences were not found")


def main(data: Path) -> None:
    features, words, labels = [], [], []
    for sentences, said, label in labelled(data):
        for text in (said.sentence.text, said.sentence.text.lower()):
            features.append(sentences.features(said._replace(sentence=said.sentence._replace(text=text))))
            words.append(slots(text, "en", "en"))
            labels.append(label)
    dense, weights = np.array(features, float), np.resize([1, _CASELESS_WEIGHT], len(labels))
    save("headlines", fit(dense, np.array(labels), weights=weights))

    mean, scale, count = dense.mean(axis=0), dense.std(axis=0) / 2, dense.shape[1]  # less penalty on these
    both = sparse.hstack([sparse.csr_array((dense - mean) / scale), indicators(words)])
    regression = LogisticRegression(C=0.15, max_iter=500).fit(both, labels, sample_weight=weights)
    own = regression.coef_[0, :count] / scale
    save(
        "headlines_english",
        {
            "weights0": np.float32([*own, 1])[:, None],
            "bias0": np.float32(regression.intercept_ - mean @ own),
            "wording": np.float16(regression.coef_[0, count:]),
        },
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
