"""PERCH as its paper has it, with the true nearest leaf, to compare the service's tree with."""

import numpy as np

from perchcast.codes import perch
from perchcast.codes.tree import Tree


def exact_tree(points: np.ndarray) -> tuple[Tree, np.ndarray]:
    """Every distinct point is a leaf. Also gives each point's leaf."""
    tree, leaves = Tree(points.shape[1], len(points), cosine=1), []
    for point in points:
        gaps = np.square(tree.points[: tree.leaves].astype(np.int32) - point).sum(axis=1)
        if len(gaps) and not gaps.min():
            leaves.append(2 * gaps.argmin())
            continue
        leaves.append(2 * tree.leaves)
        sibling = perch.find_sibling(tree.arrays, int(gaps.argmin()), point) if len(gaps) else 0
        perch.attach(tree.arrays, sibling, point)
    return tree, np.array(leaves)
