"""The index for the nearest leaf: a navigable neighbour graph (Malkov and Yashunin, 2018) in one layer.

A word mostly lands near where it landed before, so a search starts at those leaves. That does the work
of the upper layers, and the graph reads the tree's own points instead of a copy.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from perchcast.codes.arrays import HINT_ROWS, HINTS, LINKS, Nodes, Point, TreeArrays
from perchcast.codes.distances import distance

BEAM = 24  # keeps recall near 0.97 from 50,000 to 500,000 leaves
NARROW_BEAM = 4  # a third quicker than the whole beam, for 0.002 of recall
_LANDMARKS = 16
_CACHE_LINE = 64


class Search(NamedTuple):
    """Scratch space. After a search it holds the nearest leaves found, nearest first."""

    leaves: Nodes
    distances: Nodes
    expanded: NDArray[np.bool_]
    fresh: Nodes
    marks: NDArray[np.uint32]  # by leaf number, the last search that met it; the final cell counts searches


def scratch(capacity: int) -> Search:
    """Scratch space for a tree of this capacity."""
    fresh = np.zeros(LINKS + HINTS + _LANDMARKS, np.int32)
    beam = np.zeros((2, BEAM), np.int32)
    return Search(beam[0], beam[1], np.zeros(BEAM, bool), fresh, np.zeros(capacity + 1, np.uint32))


@intrinsic
def _prefetch(_: Any, address: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        word, pointer = ir.IntType(32), ir.IntType(8).as_pointer()
        kind = ir.FunctionType(ir.VoidType(), [pointer, word, word, word])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [builder.inttoptr(arguments[0], pointer), word(0), word(3), word(1)])

    return types.void(types.intp), generate


@njit(cache=True, nogil=True)
def explore(tree: TreeArrays, search: Search, point: Point, key: int, radius: int) -> int:
    """Beam search from the word's last leaves; returns how many leaves `search` holds.

    The beam is narrow once a leaf lies within `radius`, since the word will then found none.
    """
    points, links = tree.points, tree.links
    leaves, distances, expanded, fresh, marks = search
    if marks[-1] == np.iinfo(np.uint32).max:
        marks[:] = 0
    marks[-1] += 1
    stamp, found, met = marks[-1], 0, 0
    for entry in range(HINTS + _LANDMARKS):
        spread = (entry - HINTS) * tree.size[0] // _LANDMARKS
        leaf = tree.hints[key % HINT_ROWS, entry] if entry < HINTS else spread
        if marks[leaf] != stamp:
            marks[leaf], fresh[met], met = stamp, leaf, met + 1
    base, width = np.intp(points.ctypes.data), points.shape[1]
    while True:
        for index in range(met):  # in a large tree, waiting for memory is most of the cost
            for offset in range(0, width, _CACHE_LINE):
                _prefetch(base + fresh[index] * width + offset)
        for index in range(met):
            leaf = fresh[index]
            gap = distance(points, leaf, point)
            if found == BEAM and gap >= distances[BEAM - 1]:
                continue
            found = min(found + 1, BEAM)
            place = found - 1
            while place and distances[place - 1] > gap:
                leaves[place], distances[place] = leaves[place - 1], distances[place - 1]
                expanded[place] = expanded[place - 1]
                place -= 1
            leaves[place], distances[place], expanded[place] = leaf, gap, False
        place = 0
        while place < found and expanded[place]:
            place += 1
        if place == found or (place >= NARROW_BEAM and distances[0] <= radius):
            return found
        expanded[place], current, met = True, leaves[place], 0
        for column in range(1, links[current, 0] + 1):
            leaf = links[current, column]
            if marks[leaf] != stamp:
                marks[leaf], fresh[met], met = stamp, leaf, met + 1


@njit(cache=True, nogil=True)
def connect(tree: TreeArrays, search: Search, found: int, leaf: int) -> None:
    """Link a new leaf, both ways, to those it was found near, skipping any that a nearer link leads to."""
    points, links = tree.points, tree.links
    for place in range(found):
        other, covered = search.leaves[place], False
        for column in range(1, links[leaf, 0] + 1):
            if _DETOUR * distance(points, links[leaf, column], points[other]) < search.distances[place]:
                covered = True
                break
        if not covered:
            _add_link(points, links, leaf, other)
            _add_link(points, links, other, leaf)


_DETOUR = 1.1  # keeps a few more links than the strict rule, for a higher recall at the same cost


@njit(cache=True, nogil=True)
def _add_link(points: Point, links: Nodes, source: int, target: int) -> None:
    if links[source, 0] < LINKS:
        links[source, 0] += 1
        links[source, links[source, 0]] = target
        return
    # A full list gives up the link that the target can best stand in for.
    best, best_ratio = 1, np.inf
    for column in range(1, LINKS + 1):
        other = links[source, column]
        ratio = distance(points, other, points[target]) / (distance(points, other, points[source]) + 1)
        if ratio < best_ratio:
            best, best_ratio = column, ratio
    links[source, best] = target


@njit(cache=True, nogil=True)
def remember(tree: TreeArrays, key: int, leaf: int) -> None:
    """Put a leaf first among a word's hints."""
    row, moving = tree.hints[key % HINT_ROWS], leaf
    for place in range(HINTS):
        row[place], moving = moving, row[place]
        if moving == leaf:
            break
