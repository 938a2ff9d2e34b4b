"""Table 1 of Payan and McCallum (2019), rebuilt: `python -m benchmarks.papers.codes DATA 20ng`.

As in the paper, the tree grows on the training split, the test split is encoded without inserting, and
logistic regression is tuned on a fifth of the training split.
"""

import argparse
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier

from benchmarks import corpora
from perchcast.codes.matrix import code_matrix
from perchcast.codes.tree import Tree
from perchcast.settings import Settings
from perchcast.text.words import word_keys

STRENGTHS = (3, 10, 30, 100, 300)
CAPACITY = 4_000_000


def accuracy(
    counts: sparse.csr_array, labels: np.ndarray, train: np.ndarray, test: np.ndarray, strength: float
) -> float:
    """Codes and words are weighted alike, by sublinear tf-idf."""
    counts = counts[:, np.unique(counts[train].indices)]
    weights = TfidfTransformer(sublinear_tf=True).fit(counts[train]).transform(counts)
    one = LogisticRegression(C=strength, solver="liblinear", dual=True, tol=0.1, random_state=0)
    return OneVsRestClassifier(one).fit(weights[train], labels[train]).score(weights[test], labels[test])


def tuned(
    counts: sparse.csr_array, labels: np.ndarray, train: np.ndarray, test: np.ndarray
) -> tuple[float, float]:
    """The best accuracy on the development part, and that strength's on the test split."""
    dev, fitted = np.split(np.random.default_rng(0).permutation(train), [len(train) // 5])
    best, strength = max((accuracy(counts, labels, fitted, dev, each), each) for each in STRENGTHS)
    return best, accuracy(counts, labels, train, test, strength)


def encode(items: list, train: np.ndarray, test: np.ndarray) -> tuple[Tree, list, list]:
    """The tree, each transcript's nodes, and each one's default code as it was emitted."""
    tree, nodes, emitted = Tree(items[0].vectors.shape[1], CAPACITY), [None] * len(items), [None] * len(items)
    for rows, place in ((train, lambda *words: tree.insert(*words)[0]), (test, tree.locate)):
        for row in rows:
            nodes[row] = place(items[row].vectors, word_keys(items[row].words))
            emitted[row] = tree.code(nodes[row], Settings.ancestors)
    return tree, nodes, emitted


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("corpus")
    parser.add_argument("--limit", type=int, help="use a seeded sample of this many transcripts")
    parser.add_argument("--model")
    parser.add_argument("--ancestors", type=int, nargs="+", default=range(1, 11))
    given = parser.parse_args()
    rows = corpora.rows(given.data, given.corpus)[: given.limit]
    labels, splits = (np.array([row[field] for row in rows]) for field in ("label", "split"))
    task = labels, np.flatnonzero(splits == "train"), np.flatnonzero(splits == "test")
    items = list(corpora.stream(given.data, given.corpus, given.limit, given.model))
    tree, nodes, emitted = encode(items, *task[1:])
    print(f"{len(task[1]):,} to train, {len(task[2]):,} to test, {tree.leaves:,} leaves\n")
    print("| features | dev | test |\n|---|---|---|")

    def report(name: str, counts: sparse.csr_array) -> None:
        print("| {} | {:.3f} | {:.3f} |".format(name, *tuned(counts, *task)), flush=True)

    report("tf-idf", CountVectorizer().fit_transform([row["text"] for row in rows]))
    report(f"codes as emitted, k = {Settings.ancestors}", code_matrix(emitted, tree.nodes))
    for count in given.ancestors:
        report(f"codes, k = {count}", code_matrix([tree.code(each, count) for each in nodes], tree.nodes))


if __name__ == "__main__":
    main()
