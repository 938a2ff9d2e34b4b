"""Place whole batches of words: the loops that join the index to PERCH."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from perchcast.codes.arrays import NONE, Nodes, Point, TreeArrays
from perchcast.codes.neighbours import Search, connect, explore, remember
from perchcast.codes.perch import attach, find_sibling

Keys = NDArray[np.uint32]


@njit(cache=True, nogil=True)
def place(
    tree: TreeArrays, search: Search, points: Point, keys: Keys, radius: int, grow: bool
) -> tuple[Nodes, Nodes]:
    """For each point, its leaf and, unless that leaf absorbs it, its sibling.

    With `grow`, a point that is not absorbed becomes a leaf. Without, its leaf is the nearest.
    """
    leaves, siblings = np.zeros(len(points), np.int32), np.full(len(points), NONE, np.int32)
    for index in range(len(points)):
        point, key, leaf, found = points[index], keys[index], 0, 0
        if tree.size[0] == 0:
            siblings[index] = 0
        else:
            found = explore(tree, search, point, key, radius)
            leaf, gap = int(search.leaves[0]), int(search.distances[0])
            if gap > radius and tree.size[0] < len(tree.points):
                siblings[index] = find_sibling(tree, leaf, point)
        if grow:
            if siblings[index] != NONE:
                leaf = tree.size[0]
                attach(tree, siblings[index], point)
                connect(tree, search, found, leaf)
            remember(tree, key, leaf)
        leaves[index] = 2 * leaf
    return leaves, siblings


@njit(cache=True, nogil=True)
def regrow(tree: TreeArrays, search: Search, points: Point, keys: Keys, siblings: Nodes) -> None:
    """Add leaves where they were once placed, whatever the index would say now."""
    for index in range(len(points)):
        leaf = tree.size[0]
        found = explore(tree, search, points[index], keys[index], -1) if leaf else 0
        attach(tree, siblings[index], points[index])
        connect(tree, search, found, leaf)
        remember(tree, keys[index], leaf)
