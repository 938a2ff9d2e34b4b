"""The tree's flat arrays. Leaf number i is node 2i, and the inner node added with it is node 2i - 1."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Point = NDArray[np.int8]
Nodes = NDArray[np.int32]

NONE = -1
LINKS = 32
HINT_ROWS, HINTS = 2**18, 4


class TreeArrays(NamedTuple):
    """Allocated once at full size. The system lends a page only when it is first written."""

    size: NDArray[np.int64]  # the number of leaves, and the root
    points: Point  # by leaf number
    parent: Nodes  # by node
    children: Nodes  # by the number of the leaf that came with the inner node, as is `boxes`
    boxes: Point
    links: Nodes  # the neighbour graph, by leaf number; column 0 counts the links
    hints: Nodes  # by word key: the leaf numbers that the word last went to


def allocate(dimensions: int, capacity: int) -> TreeArrays:
    """An empty tree."""
    return TreeArrays(
        size=np.zeros(2, np.int64),
        points=np.zeros((capacity, dimensions), np.int8),
        parent=np.zeros(2 * capacity, np.int32),
        children=np.zeros((capacity, 2), np.int32),
        boxes=np.zeros((capacity, 2, dimensions), np.int8),
        links=np.zeros((capacity, LINKS + 1), np.int32),
        hints=np.zeros((HINT_ROWS, HINTS), np.int32),
    )


def used(tree: TreeArrays) -> dict[str, np.ndarray]:
    """Views of the part of each array that holds the tree."""
    leaves = tree.size[0]
    rows = {"size": None, "hints": None, "parent": 2 * leaves}
    return {name: array[: rows.get(name, leaves)] for name, array in tree._asdict().items()}


def bytes_per_leaf(dimensions: int) -> int:
    """A point, a box, two parents, two children, the links and a search mark."""
    return 3 * dimensions + 4 * (2 + 2 + LINKS + 1 + 1)
