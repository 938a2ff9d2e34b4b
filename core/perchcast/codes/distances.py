"""Distances within the tree. Coordinates are bytes, so each is an exact integer: a squared Euclidean one."""

import numpy as np
from numba import njit

from perchcast.codes.arrays import Point, TreeArrays


@njit(cache=True, nogil=True, inline="always")
def _square(one: np.int8, other: np.int8) -> np.int32:
    """Of their difference. The casts let the loops use 16-bit SIMD."""
    gap = np.int16(np.int16(one) - np.int16(other))
    return np.int32(np.int32(gap) * np.int32(gap))


@njit(cache=True, nogil=True)
def distance(points: Point, leaf: int, point: Point) -> int:
    """From a leaf, by number, to a point."""
    total = np.int32(0)
    for axis in range(len(point)):
        total = np.int32(total + _square(points[leaf, axis], point[axis]))
    return int(total)


@njit(cache=True, nogil=True)
def box(tree: TreeArrays, node: int) -> tuple[Point, Point]:
    """A node's lowest and highest corner."""
    row = (node + 1) // 2
    if node % 2:
        return tree.boxes[row, 0], tree.boxes[row, 1]
    return tree.points[row], tree.points[row]


@njit(cache=True, nogil=True)
def least_distance(tree: TreeArrays, node: int, point: Point) -> int:
    """No leaf under the node is nearer to the point than this."""
    low, high = box(tree, node)
    total = np.int32(0)
    for axis in range(len(point)):
        total = np.int32(total + _square(np.int8(min(max(point[axis], low[axis]), high[axis])), point[axis]))
    return int(total)


@njit(cache=True, nogil=True)
def greatest_distance(tree: TreeArrays, node: int, other: int) -> int:
    """No leaf under one node is further from a leaf under the other than this."""
    low, high = box(tree, node)
    other_low, other_high = box(tree, other)
    total = np.int32(0)
    for axis in range(len(low)):
        total = np.int32(
            total + max(_square(high[axis], other_low[axis]), _square(other_high[axis], low[axis]))
        )
    return int(total)
