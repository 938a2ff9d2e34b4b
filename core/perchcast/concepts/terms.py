"""Concepts as a terms × concepts matrix, which is what all of the paper's sources come to."""

from collections.abc import Container
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, repeat

import numpy as np
from numba import njit
from numpy.typing import NDArray
from scipy import sparse

from perchcast.concepts.batch import SegmentBatch
from perchcast.state.packing import terms


@dataclass(frozen=True)
class TermConcepts:
    """A segment's concepts are the sum of its terms' rows. Terms are words, or leaves' node ids."""

    vocabulary: NDArray[np.uint8]  # UTF-8, joined by spaces
    matrix: NDArray[np.float32]
    over_leaves: NDArray[np.bool_]

    @classmethod
    def of(cls, vocabulary: list[str], matrix: NDArray[np.floating], over_leaves: bool) -> "TermConcepts":
        joined = np.frombuffer(" ".join(vocabulary).encode(), np.uint8)
        return cls(joined, np.ascontiguousarray(matrix, np.float32), np.array([over_leaves]))

    def without(self, words: Container[str]) -> "TermConcepts":
        """With a placeholder for each of these words."""
        kept = [f"#{column}" if term in words else term for term, column in self._columns.items()]
        return self if kept == list(self._columns) else self.of(kept, self.matrix, bool(self.over_leaves[0]))

    @cached_property
    def _columns(self) -> dict[str, int]:
        return {term: column for column, term in enumerate(self.vocabulary.tobytes().decode().split())}

    def describe(self, batch: SegmentBatch) -> NDArray[np.float32]:
        """Each segment's concepts, scaled so that their sizes sum to one."""
        documents = terms_of(batch, bool(self.over_leaves[0]))
        sums = _damped_sums(_columns_of(documents, self._columns), batch.bounds, self.matrix)
        return sums / np.maximum(np.abs(sums).sum(axis=1, keepdims=True), 1e-9)


def terms_of(batch: SegmentBatch, over_leaves: bool) -> list[list[str]]:
    """Each segment as a list of terms."""
    return [(terms(each.leaves) if over_leaves else each.words).split() for each in batch.segments]


def count_terms(documents: list[list[str]], columns: dict[str, int]) -> sparse.csr_array:
    """How often each known term stands in each document."""
    found = _columns_of(documents, columns)
    rows = np.repeat(np.arange(len(documents), dtype=np.int32), list(map(len, documents)))
    known = found >= 0
    ones = np.ones(known.sum(), np.float32)
    return sparse.csr_array((ones, (rows[known], found[known])), shape=(len(documents), len(columns)))


def damped(counts: sparse.csr_array) -> sparse.csr_array:
    """A term's tenth mention says less than its first."""
    return sparse.csr_array((1 + np.log(counts.data), counts.indices, counts.indptr), shape=counts.shape)


def _columns_of(documents: list[list[str]], columns: dict[str, int]) -> NDArray[np.int32]:
    return np.fromiter(map(columns.get, chain.from_iterable(documents), repeat(-1)), np.int32)


@njit(cache=True, nogil=True)
def _damped_sums(
    found: NDArray[np.int32], bounds: NDArray[np.int64], matrix: NDArray[np.float32]
) -> NDArray[np.float32]:
    """`damped(counts) @ matrix`, without the sparse array, which would be half an assignment's cost."""
    sums = np.zeros((len(bounds) - 1, matrix.shape[1]), np.float32)
    counts = np.zeros(len(matrix) + 1, np.int32)
    for row in range(len(sums)):
        own = found[bounds[row] : bounds[row + 1]]
        for column in own:
            counts[column] += 1
        for column in own:
            if column >= 0 and counts[column]:
                weight = np.float32(1 + np.log(counts[column]))
                for axis in range(matrix.shape[1]):
                    sums[row, axis] += weight * matrix[column, axis]
            counts[column] = 0
    return sums
