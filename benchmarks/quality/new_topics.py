"""Whether a new subject gets its own topic.

`python -m benchmarks.quality.new_topics DATA [CORPUS…] [--train]`.

Each class is held out while the others fill the sample, and is then a third of the stream. After 1,000
segments comes a re-clustering, as at the end of `discover`. A new topic is the class's own if half of it is
of the class. It counts whether one such topic has 15 of its segments, whether all of them together hold half
of the class, and whether one alone does.
"""

import argparse
from collections import Counter
from pathlib import Path

import numpy as np

from benchmarks import corpora
from harness.meaning import Heard
from perchcast.engine import offline

_SEGMENTS, _FEWEST = 1000, 15
_SAMPLES = {"20ng": 2500, "10kgnad": 500}  # 10kGNAD has 1,028 articles, so its stream ends with its class


def found(name: str, own: list, others: list) -> np.ndarray:
    sample = _SAMPLES[name]
    with corpora.fresh_engine(name, sample=sample) as engine:
        list(offline.discover(engine, others[:sample]))
        old = {each.topic for each in engine.state.topics.all()}
        mixed = zip(own, others[sample::2], others[sample + 1 :: 2], strict=False)
        stream = [item for three in mixed for item in three][:_SEGMENTS]
        topics = Heard(engine, stream).ids(stream).tolist()
    held = [
        n for topic, n in Counter(topics[::3]).items() if topic not in old and 2 * n >= topics.count(topic)
    ]
    largest, half = max(held, default=0), len(topics[::3]) / 2
    return np.array([largest >= _FEWEST, sum(held) >= half, largest >= half])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("corpora", nargs="*", default=list(_SAMPLES))
    parser.add_argument("--train", action="store_true", help="every fourth newsgroup's training posts")
    given = parser.parse_intermixed_args()
    for name in given.corpora:
        split = "train" if given.train else "test"
        rows = [row for row in corpora.rows(given.data, name) if row["split"] == split]
        if name == "20ng":
            rows = [row | {"text": corpora.opening(row["text"])} for row in rows]
        rows = [rows[place] for place in np.random.default_rng(0).permutation(len(rows))]
        rows = rows[: 4 * _SAMPLES[name]]
        items = list(corpora.embed_all(corpora.Embedder(language=corpora.language(name)), rows))
        results = {}
        for label in sorted({row["label"] for row in rows})[:: 4 if given.train else 1]:
            own, others = (
                [item for item, row in zip(items, rows, strict=True) if (row["label"] == label) == is_held]
                for is_held in (True, False)
            )
            results[label] = found(name, own, others)
            print(f"  {label}: {results[label]}", flush=True)
        print(f"{name}: {sum(results.values())} of {len(results)}")


if __name__ == "__main__":
    main()
