"""A tree for a few look-ups. It compares a word with every leaf, so it needs no index and no compiler."""

import numpy as np
from numpy.typing import NDArray

from perchcast.codes.arrays import NONE, Nodes, Point

_LEAVES_AT_ONCE = 4096  # as floats, they stay in the processor's cache


class ScannedTree:
    """Answers a query as `Tree` does, without the two seconds that numba takes to start."""

    def __init__(self, points: Point, siblings: list[int]) -> None:
        """Each leaf's point, and the node that it was placed beside."""
        self.points, self.leaves = points, len(siblings)
        self._parents = parents = [NONE] * (2 * self.leaves)
        for leaf, sibling in enumerate(siblings[1:], 1):
            inner = 2 * leaf - 1
            parents[inner] = parents[sibling]
            parents[sibling] = parents[2 * leaf] = inner
        self._parent_array = np.array(parents[:-1])

    def nearest(self, points: Point, keys: NDArray[np.uint32]) -> Nodes:
        """Each word's nearest leaf."""
        words, distances = points.astype(np.float32), []
        for first in range(0, self.leaves, _LEAVES_AT_ONCE):
            part = self.points[first : first + _LEAVES_AT_ONCE].astype(np.float32)
            distances.append(np.vecdot(part, part) - 2 * words @ part.T)
        return 2 * np.hstack(distances).argmin(axis=1).astype(np.int32)

    def parent(self, node: int) -> int | None:
        return None if self._parents[node] == NONE else self._parents[node]

    def leaves_under(self, node: int, most: int) -> list[int]:
        """Up to `most` of the leaves under a node, the shallowest first."""
        found: list[int] = []
        level = np.array([node])
        while len(level) and len(found) < most:
            found += level[level % 2 == 0].tolist()
            level = np.flatnonzero(np.isin(self._parent_array, level))
        return found[:most]
