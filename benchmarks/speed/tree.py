"""The tree's speed, recall and memory as it grows: `python -m benchmarks.speed.tree DATA`.

One thread for each side. Leaves absorb less than by default, so that a million words give 500,000 of them.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import psutil
from threadpoolctl import threadpool_limits

from benchmarks import corpora
from perchcast.codes.tree import Tree
from perchcast.settings import Settings
from perchcast.text.words import word_keys

SIZES = (50_000, 100_000, 500_000)
ROUNDS, TRANSCRIPTS, EXACT_WORDS = 5, 40, 256


def grow(tree: Tree, items: list) -> float:
    """The whole tree stage: search, placement and codes. Returns seconds a word."""
    started = time.thread_time()
    for item in items:
        tree.code(tree.insert(item.vectors, word_keys(item.words))[0], Settings.ancestors)
    return (time.thread_time() - started) / sum(len(item.words) for item in items)


def exact(tree: Tree, items: list) -> tuple[float, float]:
    """Seconds a word for a matrix product, and how often the index finds as near a leaf."""
    vectors = np.concatenate([item.vectors for item in items])
    chosen = np.random.default_rng(0).permutation(len(vectors))[:EXACT_WORDS]
    queries, leaves = vectors[chosen].astype(np.float32), tree.arrays.points[: tree.leaves].astype(np.float32)
    halves = np.einsum("ij,ij->i", leaves, leaves) / 2
    scores = np.ones((len(queries), len(leaves)), np.float32)
    started = time.thread_time()
    np.matmul(queries, leaves.T, out=scores)
    scores -= halves
    best = scores.max(axis=1)
    seconds = (time.thread_time() - started) / len(queries)
    keys = word_keys([word for item in items for word in item.words])
    found = tree.nearest(vectors[chosen], keys[chosen]) // 2
    return seconds, float(np.mean(scores[np.arange(len(found)), found] == best))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--corpora", nargs="+", default=["reuters", "ag_news_test"])
    parser.add_argument("--cosine", type=float, default=0.9)
    parser.add_argument("--sizes", type=int, nargs="+", default=SIZES)
    given = parser.parse_args()
    items = [item for name in given.corpora for item in corpora.stream(given.data, name) if item.words]
    waiting = [items[row] for row in np.random.default_rng(0).permutation(len(items))]
    grow(Tree(items[0].vectors.shape[1], 1000), items[:1])
    before = psutil.Process().memory_info().rss
    tree = Tree(items[0].vectors.shape[1], 4 * max(given.sizes), cosine=given.cosine)
    print("| leaves | µs a word | against exact | from | to | recall | resident bytes a leaf |")
    print("|---" * 7 + "|")
    for size in given.sizes:
        while tree.leaves < size:
            grow(tree, [waiting.pop()])
        resident, measured = (psutil.Process().memory_info().rss - before) / tree.leaves, []
        for _ in range(ROUNDS):
            unseen = [waiting.pop() for _ in range(TRANSCRIPTS)]
            measured.append((*exact(tree, unseen), grow(tree, unseen)))
        products, recalls, ours = np.array(measured).T
        ratios = " | ".join(f"{ratio:.1f}×" for ratio in np.percentile(products / ours, [50, 0, 100]))
        print(
            f"| {size:,} | {1e6 * np.median(ours):.0f} | {ratios} | {recalls.mean():.3f} | {resident:,.0f} |"
        )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
