"""Fit the judges of headlines: `python -m benchmarks.fitting.headlines DATA`, after `style`.

`headlines.tsv` has checksums of 5,325 sentences of January's TV, from the most central of each large
storyline on each day. Each is model-labelled: 1 if it reports news, and could be printed as it is.
"""

import dataclasses
import sys
import zlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks import television
from benchmarks.fitting import fit, save
from perchcast.query.filters import Filter
from perchcast.state.store import State
from perchcast.stories.headlines import SEGMENTS_READ, Said, Sentences
from perchcast.stories.style import style_logit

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
    features, labels = [], []
    for sentences, said, label in labelled(data):
        for text in (said.sentence.text, said.sentence.text.lower()):
            own = sentences.features(said._replace(sentence=said.sentence._replace(text=text)))
            features.append([*own, style_logit(text)])
            labels.append(label)
    english, weights = np.array(features, float), np.resize([1, _CASELESS_WEIGHT], len(labels))
    save("headlines_english", fit(english, np.array(labels), weights=weights))
    save("headlines", fit(english[:, :-1], np.array(labels), weights=weights))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
