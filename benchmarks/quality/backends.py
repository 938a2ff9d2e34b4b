"""What int8 costs in accuracy, against torch in full precision.

`python -m benchmarks.quality.backends DATA`
"""

import argparse
from pathlib import Path

import numpy as np

from benchmarks import corpora
from benchmarks.papers import codes
from perchcast.codes.matrix import code_matrix
from perchcast.concepts.batch import unit
from perchcast.settings import Settings
from perchcast.study.grid import Study

SEEDS = 5


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--corpus", default="ag_news_test")
    given = parser.parse_args()
    label_of = {row["id"]: row["label"] for row in corpora.rows(given.data, given.corpus)}
    labels, vectors = np.array(list(label_of.values())), []
    train, test = np.array_split(np.random.default_rng(0).permutation(len(labels)), 2)
    print("| path | clustering accuracy | code accuracy |\n|---|---|---|")
    for backend in ("auto", "torch"):
        items = list(corpora.stream(given.data, given.corpus, backend=backend))
        vectors.append(unit(np.concatenate([item.vectors for item in items]).astype(np.float32)))
        with corpora.fresh_engine(given.corpus) as engine:
            engine.add(items)
            study = Study(engine.state, label_of)
        grid = Settings.concepts, [Settings.resolution], [len(set(labels))]
        clustered = np.mean([next(study.trials(*grid, seed)).cell.accuracy for seed in range(SEEDS)])
        tree, _, emitted = codes.encode(items, train, test)
        classified = codes.tuned(code_matrix(emitted, tree.nodes), labels, train, test)[1]
        print(f"| {backend} | {clustered:.3f} | {classified:.3f} |", flush=True)
    print(f"Mean cosine between the two paths' word vectors: {np.einsum('ij,ij->i', *vectors).mean():.3f}")


if __name__ == "__main__":
    main()
