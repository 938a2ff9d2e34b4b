"""PERCH (Kobren et al., 2017) with masking rotations alone, so that no leaf ever loses an ancestor."""

import numpy as np
from numba import njit

from perchcast.codes.arrays import NONE, Nodes, Point, TreeArrays
from perchcast.codes.distances import box, greatest_distance, least_distance


@njit(cache=True, nogil=True)
def find_sibling(tree: TreeArrays, leaf: int, point: Point) -> int:
    """Climb from the nearest leaf while the point would mask it.

    A masking rotation moves only the new point, so its final place can be found before anything changes.
    """
    node = 2 * leaf
    while tree.parent[node] != NONE:
        pair = tree.children[(tree.parent[node] + 1) // 2]
        aunt = pair[0] + pair[1] - node
        if greatest_distance(tree, node, aunt) >= least_distance(tree, node, point):
            break
        node = tree.parent[node]
    return node


@njit(cache=True, nogil=True)
def attach(tree: TreeArrays, sibling: int, point: Point) -> None:
    """Add a leaf, and a parent for it and its sibling."""
    leaf = tree.size[0]
    tree.size[0] += 1
    tree.points[leaf] = point
    if leaf == 0:
        tree.parent[0] = NONE
        return
    inner, above = 2 * leaf - 1, tree.parent[sibling]
    tree.children[leaf, 0], tree.children[leaf, 1] = sibling, 2 * leaf
    tree.parent[inner] = above
    tree.parent[sibling] = tree.parent[2 * leaf] = inner
    if above == NONE:
        tree.size[1] = inner
    else:
        pair = tree.children[(above + 1) // 2]
        pair[0 if pair[0] == sibling else 1] = inner
    tree.boxes[leaf, 0], tree.boxes[leaf, 1] = box(tree, sibling)
    node = inner
    while node != NONE and _stretch(tree, node, point):  # a box that held the point lies in others that do
        node = tree.parent[node]


@njit(cache=True, nogil=True)
def _stretch(tree: TreeArrays, node: int, point: Point) -> bool:
    low, high = box(tree, node)
    outside = False
    for axis in range(len(point)):
        outside |= (point[axis] < low[axis]) | (point[axis] > high[axis])
        low[axis], high[axis] = min(low[axis], point[axis]), max(high[axis], point[axis])
    return outside


@njit(cache=True, nogil=True)
def closest_ancestors(parent: Nodes, nodes: Nodes, count: int, end: int) -> Nodes:
    """Each node followed by its ancestors below the id `end`, `count` in all unless the root comes first."""
    found, filled = np.empty(len(nodes) * count, np.int32), 0
    for node in nodes:
        for _ in range(count):
            if node == NONE:
                break
            found[filled] = node
            filled += 1
            node = parent[node]
            while node >= end:
                node = parent[node]
    return found[:filled]


@njit(cache=True, nogil=True)
def depth(parent: Nodes, node: int) -> int:
    """How many ancestors a node has."""
    steps = 0
    while parent[node] != NONE:
        node, steps = parent[node], steps + 1
    return steps
