"""Fit the judge of headlines: `python -m benchmarks.fitting.headlines DATA`.

`headlines.tsv` has checksums of 1,126 sentences of January's TV, the five most central of each large
storyline on each day. Each is model-labelled: 1 if it reports news, and could be printed as it is.
"""

import dataclasses
import sys
import zlib
from pathlib import Path

import numpy as np

from benchmarks import television
from benchmarks.fitting import fit, save
from perchcast.query.filters import Filter
from perchcast.state.store import State
from perchcast.stories.headlines import SEGMENTS_READ, Sentences


def main(data: Path) -> None:
    lines = Path(__file__).with_suffix(".tsv").read_text().splitlines()
    labels, features = dict(map(str.split, lines)), {}
    with State(television.archive(data, "january")) as state:
        for day in (f"2025-01-{number:02}" for number in range(1, 32)):
            period = Filter(day, day).selection(state)
            for row, _ in state.storylines.ranked(period):
                own = dataclasses.replace(period, storyline=row.storyline)
                sentences = Sentences(state.segments.spread(own, 2 * SEGMENTS_READ), "en")
                for each in sentences.said:
                    if (checksum := f"{zlib.crc32(each.sentence.text.encode()):08x}") in labels:
                        features.setdefault(checksum, sentences.features(each))
    print(f"{len(features)} of the {len(labels)} sentences were found")
    save(
        "headlines",
        fit(np.array(list(features.values())), np.array([int(labels[each]) for each in features])),
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
