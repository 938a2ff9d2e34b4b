"""Table 3 of Villatoro-Tello et al. (2020), rebuilt: `python -m benchmarks.papers.concepts DATA`."""

import argparse
from collections import defaultdict
from functools import partial
from itertools import chain
from pathlib import Path
from typing import get_args

import numpy as np
from sklearn.cluster import KMeans
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer

from benchmarks import corpora
from benchmarks.papers.literal import literal_trials
from perchcast.concepts.batch import unit
from perchcast.concepts.sources import fasttext_vectors
from perchcast.settings import ConceptSource
from perchcast.study.grid import Study
from perchcast.topics.quality import external_scores, silhouette

RESOLUTIONS = (5, 10, 20, 50, 100, 500, 1000)
# Past these, a source costs many times more; the paper too stops LDA at 10.
HIGHEST = {"lda": 20, "online-lda": 20, "tree-lda": 20, "contextual": 100, "joint": 100}
CNN = "CNN (quoted only)"
# The paper's accuracies for AG News, R8 and 10kGNAD. Its table has no BERT concepts.
PAPER = {
    "tf-idf": (0.271, 0.641, 0.424),
    "averaged FastText": (0.409, 0.474, 0.225),
    "encoder's document vector": (0.599, 0.378, 0.368),
    CNN: (0.623, 0.407, 0.618),
    "fasttext 5": (0.361, 0.312, 0.322),
    "fasttext 10": (0.344, 0.325, 0.513),
    "fasttext 20": (0.403, 0.322, 0.503),
    "fasttext 50": (0.579, 0.319, 0.495),
    "fasttext 100": (0.539, 0.364, 0.485),
    "fasttext 500": (0.610, 0.392, 0.522),
    "fasttext 1000": (0.597, 0.446, 0.499),
    "lsa 5": (0.457, 0.453, 0.476),
    "lsa 10": (0.484, 0.583, 0.470),
    "lsa 20": (0.454, 0.595, 0.420),
    "lsa 50": (0.292, 0.619, 0.422),
    "lsa 100": (0.292, 0.633, 0.448),
    "lsa 500": (0.396, 0.701, 0.418),
    "lsa 1000": (0.459, 0.592, 0.453),
    "lda 5": (0.793, 0.504, 0.455),
    "lda 10": (0.617, 0.721, 0.495),
}
# By method and k: each seed's accuracy, AMI and silhouette.
Scores = dict[tuple[str, int], list[tuple[float, float, float]]]


def baselines(items: list, labels: np.ndarray, seeds: int) -> Scores:
    documents = [item.words for item in items]
    vectoriser = TfidfVectorizer(analyzer=list, max_features=10_000, dtype=np.float32)
    weights = vectoriser.fit_transform(documents)
    unscaled = TfidfVectorizer(analyzer=list, max_features=10_000, norm=None).fit_transform(documents)
    spaces = {
        "tf-idf": weights,
        "tf-idf, not scaled to length 1": unscaled,
        "its 500 LSA axes": TruncatedSVD(500, random_state=0).fit_transform(unscaled),
        "averaged FastText": unit(
            weights @ fasttext_vectors(documents, list(vectoriser.get_feature_names_out()), None, 0)
        ),
        "encoder's document vector": unit(np.stack([item.vectors.sum(0, np.float32) for item in items])),
    }
    classes, results = len(set(labels)), defaultdict(list)
    for name, points in spaces.items():
        for seed in range(seeds):
            groups = KMeans(classes, n_init=10, random_state=seed).fit_predict(points)
            scores = external_scores(labels, groups)
            results[name, classes].append((scores["accuracy"], scores["ami"], silhouette(points, groups)))
    return results


def source_scores(study: Study, source: ConceptSource, given: argparse.Namespace) -> Scores:
    resolutions = [p for p in RESOLUTIONS if p <= min(given.highest, HIGHEST.get(source, p))]
    counts, results = sorted({len(set(study.labels)), *given.topics}), defaultdict(list)
    trials = partial(literal_trials, study) if given.literal else study.trials
    for seed in range(given.seeds):
        for cell in (trial.cell for trial in trials(source, resolutions, counts, seed)):
            scores = cell.accuracy, cell.ami, cell.silhouette
            results[f"{source} {cell.resolution}", cell.topics].append(scores)
    return results


def report(name: str, given: argparse.Namespace) -> None:
    """One corpus's table. Each source's rows are printed as soon as it is done."""
    items, labels = corpora.shuffled(given.data, name, 0)
    with corpora.fresh_engine(name) as engine:
        engine.add(items)
        study = Study(
            engine.state, {item.transcript.id: label for item, label in zip(items, labels, strict=True)}
        )
    quoted = {method: dict(zip(corpora.CLUSTERED, row, strict=True)) for method, row in PAPER.items()}
    print(f"\n| {name} | k | accuracy | the paper's | AMI | silhouette |\n|---|---|---|---|---|---|")
    by_source = (source_scores(study, source, given) for source in given.sources)
    for results in chain([] if given.literal else [baselines(items, labels, given.seeds)], by_source):
        for (method, topics), runs in results.items():
            accuracy, ami, width = (f"{mean:.3f}" for mean in np.mean(runs, axis=0))
            theirs = quoted.get(method, {}).get(name, "")
            print(f"| {method} | {topics} | {accuracy} | {theirs} | {ami} | {width} |", flush=True)
    print(f"| {CNN} | | | {quoted[CNN].get(name, '')} | | |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--corpora", nargs="+", default=corpora.CLUSTERED)
    parser.add_argument("--sources", nargs="*", default=get_args(ConceptSource))
    parser.add_argument("--highest", type=int, default=max(RESOLUTIONS), help="the highest resolution")
    parser.add_argument("--topics", type=int, nargs="+", default=[], help="try these k beside the true one")
    parser.add_argument("--literal", action="store_true", help="the paper's own recipe, and no baselines")
    parser.add_argument("--seeds", type=int, default=5)
    given = parser.parse_args()
    for name in given.corpora:
        report(name, given)


if __name__ == "__main__":
    main()
