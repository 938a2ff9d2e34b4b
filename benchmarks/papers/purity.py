"""Dendrogram purity on scikit-learn's digits: `python -m benchmarks.papers.purity`."""

import numpy as np
from scipy.cluster.hierarchy import linkage
from sklearn.cluster import Birch
from sklearn.datasets import load_digits

from harness.exact_tree import exact_tree
from perchcast.codes.tree import Tree

SEEDS = 5


def purity(nested: list, labels: np.ndarray) -> float:
    """Over pairs of one class, that class's share under their lowest common ancestor (Heller and Ghahramani).

    A node is a point's number or a list of nodes.
    """
    classes = np.eye(labels.max() + 1)

    def walk(node: int | list) -> tuple[np.ndarray, float]:
        if not isinstance(node, list):
            return classes[labels[node]], 0
        parts, below = zip(*map(walk, node), strict=True)
        counts = np.sum(parts, axis=0)
        joined_here = (counts**2 - np.square(parts).sum(axis=0)) / 2
        return counts, sum(below) + joined_here @ counts / counts.sum()

    counts, total = walk(nested)
    return total / (counts @ (counts - 1) / 2)


def perch(points: np.ndarray, exact: bool) -> list:
    if exact:
        tree, leaves = exact_tree(points.astype(np.int8))
    else:
        tree = Tree(points.shape[1], 4 * len(points), cosine=1)  # every distinct point is a leaf
        leaves, _ = tree.insert(points.astype(np.int8), np.zeros(len(points), np.uint32))

    def nest(node: int) -> list:
        return list(map(nest, tree.children(node))) or np.flatnonzero(leaves == node).tolist()

    return nest(tree.root)


def agglomerative(points: np.ndarray, method: str) -> list:
    nodes: list = list(range(len(points)))
    for left, right, _, _ in linkage(points, method):
        nodes.append([nodes[int(left)], nodes[int(right)]])
    return nodes[-1]


def birch(points: np.ndarray, branching: int) -> list:
    model = Birch(branching_factor=branching, n_clusters=None).fit(points)
    row_of = {point.tobytes(): row for row, point in enumerate(points)}  # at this threshold, no two merge

    def nest(node: object) -> list:
        return [
            nest(part.child_) if part.child_ else row_of[part.centroid_.tobytes()]
            for part in node.subclusters_
        ]

    return nest(model.root_)


def main() -> None:
    points, labels = load_digits(return_X_y=True)
    methods = {
        "Perchcast": lambda order: perch(order, exact=False),
        "Perchcast, exact search": lambda order: perch(order, exact=True),
        **{
            f"agglomerative, {name}": lambda order, name=name: agglomerative(order, name)
            for name in ("complete", "average", "ward")
        },
        **{f"Birch, {count} branches": lambda order, count=count: birch(order, count) for count in (5, 50)},
    }
    orders = [np.random.default_rng(seed).permutation(len(points)) for seed in range(SEEDS)]
    print("| method | purity | standard deviation |\n|---|---|---|")
    for name, build in methods.items():
        found = [purity(build(points[order]), labels[order]) for order in orders]
        print(f"| {name} | {np.mean(found):.3f} | {np.std(found):.3f} |")


if __name__ == "__main__":
    main()
