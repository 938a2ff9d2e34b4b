"""Search by example against BM25 and dense vectors: `python -m benchmarks.quality.search DATA`.

The states are kept under benchmarks/cache/search-CORPUS; delete that folder to build them again.
"""

import argparse
import shutil
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer

from benchmarks import corpora
from harness.engines import OpenEngine
from perchcast.concepts.batch import unit
from perchcast.query.search import queries
from perchcast.query.search.ranking import Finder
from perchcast.settings import Settings
from perchcast.state.store import FILE, State
from perchcast.vectors.model import default_model
from perchcast.vectors.prepared import model_info

TOP = 10
K1, B = 1.2, 0.75  # Lucene's defaults
FEEDBACK_TERMS, FEEDBACK_WEIGHTS = 64, (0, 0.5, 2)
BATCH = 200
TIMED_QUERIES = 200

Ranker = Callable[[int], list[int]]


def build(data: Path, name: str) -> Path:
    """Stream the shuffled corpus into `whole`, and copy that to `tenth` on the way."""
    folder = corpora.CACHE / f"search-{name}"
    if (folder / "means.npy").exists():
        return folder
    shutil.rmtree(folder, ignore_errors=True)
    (folder / "tenth").mkdir(parents=True)
    items = list(corpora.stream(data, name))
    order = np.random.default_rng(0).permutation(len(items))
    language = corpora.language(name)
    with State(folder / "whole", write=True) as state:
        engine = OpenEngine(state, Settings(), model_info(default_model(language), language))
        for number, part in enumerate(np.split(order, [len(order) // 10])):
            for first in range(0, len(part), BATCH):
                engine.add([items[row] for row in part[first : first + BATCH]])
                state.commit()
            if number == 0:
                state.copy_to(folder / "tenth" / FILE)
        engine.snapshot()
    np.save(folder / "means.npy", unit(np.stack([item.vectors.sum(0, np.float32) for item in items])))
    return folder


def top(scores: np.ndarray, query: int) -> list[int]:
    scores[query] = -np.inf
    best = np.argpartition(-scores, TOP)[:TOP]
    return best[np.argsort(-scores[best])].tolist()


def bm25(texts: list[str], feedback: float = 0) -> Ranker:
    """On the full text without stop words; each distinct term of the query counts once.

    With `feedback`, the first hits' weightiest terms are added, with that many times the query's weight.
    """
    counts = CountVectorizer(stop_words="english", dtype=np.float32).fit_transform(texts).tocsr()
    lengths = np.asarray(counts.sum(axis=1)).ravel()
    held = np.bincount(counts.indices)
    rarity = np.log(1 + (len(texts) - held + 0.5) / (held + 0.5))
    damping = np.repeat(K1 * (1 - B + B * lengths / lengths.mean()), np.diff(counts.indptr))
    weights = counts.copy()
    weights.data = rarity[counts.indices] * counts.data * (K1 + 1) / (counts.data + damping)
    by_term = weights.T.tocsr()

    def rank(query: int) -> list[int]:
        asked = counts[query].sign()
        scores = (asked @ by_term).toarray().ravel()
        if not feedback:
            return top(scores, query)
        hits = top(scores, query)
        added = np.maximum(scores[hits], 1e-6) @ weights[hits]
        added[added < np.sort(added)[-FEEDBACK_TERMS]] = 0
        expanded = asked / max(asked.sum(), 1) + feedback * sparse.csr_matrix(added / added.sum())
        return top((expanded @ by_term).toarray().ravel(), query)

    return rank


def dense(vectors: np.ndarray, feedback: float = 0) -> Ranker:
    """An exact scan. With `feedback`, the query is turned towards its first hits as Perchcast's is."""

    def rank(query: int) -> list[int]:
        hits = top(cosines := vectors @ vectors[query], query)
        towards = np.average(vectors[hits], axis=0, weights=np.maximum(cosines[hits], 1e-6))
        return top(vectors @ (vectors[query] + feedback * towards), query) if feedback else hits

    return rank


def perchcast(state: State, ids: list[str]) -> Ranker:
    """As `perchcast search ID --by transcript` does it, passages and shared nodes included."""
    finder, row = Finder(), {name: number for number, name in enumerate(ids)}

    def rank(query: int) -> list[int]:
        if not state.segments.of(ids[query]):
            return []  # a text with no words finds nothing, and scores zero
        return [row[hit.id] for hit in finder.find(state, queries.like(state, ids[query]), limit=TOP)]

    return rank


def precisions(rank: Ranker, asked: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """A hit is right if it has the query's class; a missing hit is wrong."""
    return np.array([np.sum(labels[rank(query)] == labels[query]) / TOP for query in asked])


def latency(rank: Ranker, asked: list[int]) -> str:
    """The median and the 95th percentile, in milliseconds of wall clock and then of CPU."""
    rank(asked[0])
    spent = []
    for query in asked:
        started = np.array([time.perf_counter(), time.process_time()])
        rank(query)
        spent.append([time.perf_counter(), time.process_time()] - started)
    return " | ".join(f"{1000 * each:.1f}" for each in np.percentile(spent, [50, 95], axis=0).T.ravel())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--corpus", default="20ng")
    parser.add_argument("--split", default="test", help="where the queries come from, if it has splits")
    parser.add_argument("--queries", type=int, default=1000)
    given = parser.parse_args()
    folder, rows = build(given.data, given.corpus), corpora.rows(given.data, given.corpus)
    ids, labels = [row["id"] for row in rows], np.array([row["label"] for row in rows])
    split = [number for number, row in enumerate(rows) if row.get("split", given.split) == given.split]
    asked = np.random.default_rng(1).permutation(split)[: given.queries]
    means = np.load(folder / "means.npy")
    with State(folder / "whole") as whole, State(folder / "tenth") as tenth:
        rankers = {"Perchcast": perchcast(whole, ids)}
        for weight in FEEDBACK_WEIGHTS:
            feedback = f", feedback {weight}" if weight else ""
            rankers[f"BM25{feedback}"] = bm25([row["text"] for row in rows], weight)
            rankers[f"centred means{feedback}"] = dense(unit(means - means.mean(axis=0)), weight)
        found = {name: precisions(rank, asked, labels) for name, rank in rankers.items()}
        print(f"{len(asked):,} {given.split} queries against {len(ids):,} transcripts of {given.corpus}\n")
        print("| method | precision at 10 | behind Perchcast, with 95% interval |\n|---|---|---|")
        for name, each in found.items():
            gain = found["Perchcast"] - each
            error = 1.96 * gain.std(ddof=1) / len(gain) ** 0.5
            print(f"| {name} | {each.mean():.3f} | {gain.mean():+.3f} ± {error:.3f} |")
        early = {each.id for each in tenth.segments.latest(len(tenth.segments))}
        timed = np.random.default_rng(2).permutation([row for row in split if ids[row] in early])
        print("\n| transcripts | segments | MB | median ms | 95% ms | median CPU ms | 95% CPU ms |")
        print("|---" * 7 + "|")
        for state in (tenth, whole):
            sizes = [len(state.transcripts), len(state.segments)]
            sizes.append((state.folder / FILE).stat().st_size // 10**6)
            times = latency(perchcast(state, ids), timed[:TIMED_QUERIES].tolist())
            print("|", " | ".join(f"{size:,}" for size in sizes), "|", times, "|")


if __name__ == "__main__":
    main()
