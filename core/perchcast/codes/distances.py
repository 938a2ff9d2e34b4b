"""Distances within the tree. Coordinates are bytes, so each is an exact integer: a squared Euclidean one."""

import numpy as np
from numba import njit

from perchcast.codes.arrays import Point, TreeArrays


@njit(cache=True, nogil=True)
def distance(points: Point, leaf: int, point: Point) -> int:
    """From a leaf, by number, to a point."""
    total = np.int32(0)
    for axis in range(len(point)):
        gap = np.int16(np.int16(points[leaf, axis]) - np.int16(point[axis]))
        total = np.int32(total + np.int32(gap) * np.int32(gap))  # the casts let this use 16-bit SIMD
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
    total = 0
    for axis in range(len(point)):
        total += max(np.int32(low[axis]) - point[axis], np.int32(point[axis]) - high[axis], 0) ** 2
    return total


@njit(cache=True, nogil=True)
def greatest_distance(tree: TreeArrays, node: int, other: int) -> int:
    """No leaf under one node is further from a leaf under the other than this."""
    low, high = box(tree, node)
    other_low, other_high = box(tree, other)
    total = 0
    for axis in range(len(low)):
        total += max(np.int32(high[axis]) - other_low[axis], np.int32(other_high[axis]) - low[axis]) ** 2
    return total
