"""A batch of segments, laid out for the concept sources."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from perchcast.codes.arrays import Nodes, Point
from perchcast.state.segments import SegmentRow

LeafPoints = Callable[[list[int]], Point]
"""Reads the points of these leaves."""


@dataclass(frozen=True)
class SegmentBatch:
    """Word i of the batch has the vector `points[rows[i]]`: its leaf stands in for it."""

    segments: Sequence[SegmentRow]
    means: NDArray[np.float32]
    bounds: NDArray[np.int64]
    rows: Nodes
    points: Point

    @classmethod
    def of(cls, segments: Sequence[SegmentRow], leaf_points: Point | LeafPoints) -> "SegmentBatch":
        """Take the leaves from a tree's points, or read only those that are needed."""
        means = np.stack([segment.mean_vector for segment in segments]).astype(np.float32)
        bounds = np.cumsum([0] + [len(segment.leaves) // 4 for segment in segments])
        rows = np.concatenate([segment.leaf_nodes for segment in segments]) // 2
        if callable(leaf_points):
            needed, rows = np.unique(rows, return_inverse=True)
            leaf_points = leaf_points(needed.tolist())
        return cls(segments, unit(means), bounds, rows.astype(np.int32), leaf_points)

    def __len__(self) -> int:
        return len(self.segments)


def unit(vectors: NDArray[np.floating]) -> NDArray[np.float32]:
    """Rows of length one; a row of zeros stays so."""
    vectors = np.asarray(vectors, np.float32)
    return vectors / np.sqrt(np.vecdot(vectors, vectors)[..., None] + np.float32(1e-12))
