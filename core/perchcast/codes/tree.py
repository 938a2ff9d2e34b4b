"""A tree that only grows: no node id changes, and no leaf loses an ancestor."""

import threading
from collections import deque

import numpy as np

from perchcast.codes import arrays, growth, neighbours, perch
from perchcast.codes.arrays import NONE, Nodes, Point
from perchcast.codes.growth import Keys
from perchcast.vectors.windows import SCALE

ABSORBING_COSINE = 0.7
# Over the second half of the budget, leaves absorb ever further words, down to this cosine. Only the
# words least like anything heard before still found leaves, and those are the new subjects.
_LAST_COSINE = 0.3


class Tree:
    """PERCH over word vectors (Payan and McCallum, 2019), with leaves that absorb words near them.

    Leaves have even node ids, and inner nodes odd ones. Threads may share a tree.
    """

    def __init__(self, dimensions: int, capacity: int, *, cosine: float = ABSORBING_COSINE) -> None:
        self.capacity = capacity
        self.arrays = arrays.allocate(dimensions, capacity)
        self._search = neighbours.scratch(capacity)
        self._cosine = cosine
        self._lock = threading.Lock()

    @property
    def leaves(self) -> int:
        return int(self.arrays.size[0])

    @property
    def points(self) -> Point:
        """By leaf number."""
        return self.arrays.points

    @property
    def nodes(self) -> int:
        """Every id below this is a node."""
        return max(0, 2 * self.leaves - 1)

    @property
    def root(self) -> int:
        return int(self.arrays.size[1])

    @property
    def nbytes(self) -> int:
        return self.leaves * arrays.bytes_per_leaf(self.arrays.points.shape[1]) + self.arrays.hints.nbytes

    def insert(self, points: Point, keys: Keys) -> tuple[Nodes, Nodes]:
        """Add words. Returns each one's leaf, and the sibling of a leaf that it founded, else -1."""
        return self._place(points, keys, grow=True)

    def nearest(self, points: Point, keys: Keys) -> Nodes:
        """Each word's nearest leaf. The tree stays as it is."""
        return self._place(points, keys, grow=False)[0]

    def locate(self, points: Point, keys: Keys) -> Nodes:
        """The leaf that would absorb each word, or else its sibling if it were inserted."""
        leaves, siblings = self._place(points, keys, grow=False)
        return np.where(siblings == NONE, leaves, siblings)

    def regrow(self, points: Point, keys: Keys, siblings: Nodes) -> None:
        """Repeat recorded growth."""
        with self._lock:
            growth.regrow(self.arrays, self._search, *self._checked(points, keys), siblings)

    def code(self, nodes: Nodes, ancestors: int, size: int | None = None) -> tuple[Nodes, np.ndarray]:
        """Sum the words' closest ancestors, of which a word's own node is the first.

        With `size`, the code is as it was when the tree had so many nodes, since later ones have higher ids.
        """
        with self._lock:
            found = perch.closest_ancestors(self.arrays.parent, nodes, ancestors, size or self.nodes)
        return np.unique(found, return_counts=True)

    def parent(self, node: int) -> int | None:
        above = int(self.arrays.parent[node])
        return None if above == NONE else above

    def children(self, node: int) -> list[int]:
        return self.arrays.children[(node + 1) // 2].tolist() if node % 2 else []

    def depth(self, node: int) -> int:
        with self._lock:
            return perch.depth(self.arrays.parent, node)

    def leaves_under(self, node: int, most: int) -> list[int]:
        """Up to `most` of the leaves under a node, the shallowest first."""
        found: list[int] = []
        waiting = deque([node])
        with self._lock:
            while waiting and len(found) < most:
                node = waiting.popleft()
                waiting.extend(self.children(node))
                if node % 2 == 0:
                    found.append(node)
        return found

    def _place(self, points: Point, keys: Keys, *, grow: bool) -> tuple[Nodes, Nodes]:
        if not grow and not self.leaves:
            return np.full(len(points), NONE, np.int32), np.full(len(points), NONE, np.int32)
        cosine = np.interp(self.leaves / self.capacity, [0.5, 1], [self._cosine, _LAST_COSINE])
        radius = int(2 * SCALE**2 * (1 - cosine))
        with self._lock:
            return growth.place(self.arrays, self._search, *self._checked(points, keys), radius, grow)

    def _checked(self, points: Point, keys: Keys) -> tuple[Point, Keys]:
        """The kernels check no bounds."""
        if points.dtype != np.int8 or points.shape != (len(keys), self.arrays.points.shape[1]):
            raise ValueError(f"expected a key and {self.arrays.points.shape[1]} bytes for each point")
        return np.require(points, requirements=["C", "W"]), np.require(keys, np.uint32, ["C", "W"])
