"""Concepts as a terms × concepts matrix, which is what all of the paper's sources come to."""

from dataclasses import dataclass
from functools import cached_property
from itertools import chain, repeat

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from perchcast.concepts.passages import Passages
from perchcast.state.database import terms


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

    @cached_property
    def _columns(self) -> dict[str, int]:
        return {term: column for column, term in enumerate(self.vocabulary.tobytes().decode().split())}

    def describe(self, passages: Passages) -> NDArray[np.float32]:
        """Each segment's concepts, scaled so that their sizes sum to one."""
        counts = count_terms(terms_of(passages, bool(self.over_leaves[0])), self._columns)
        sums = damped(counts) @ self.matrix
        return sums / np.maximum(np.abs(sums).sum(axis=1, keepdims=True), 1e-9)


def terms_of(passages: Passages, over_leaves: bool) -> list[list[str]]:
    """Each segment as a list of terms."""
    return [(terms(each.leaves) if over_leaves else each.words).split() for each in passages.segments]


def count_terms(documents: list[list[str]], columns: dict[str, int]) -> sparse.csr_array:
    """How often each known term stands in each document."""
    found = np.fromiter(map(columns.get, chain.from_iterable(documents), repeat(-1)), np.int32)
    rows = np.repeat(np.arange(len(documents), dtype=np.int32), list(map(len, documents)))
    known = found >= 0
    ones = np.ones(known.sum(), np.float32)
    return sparse.csr_array((ones, (rows[known], found[known])), shape=(len(documents), len(columns)))


def damped(counts: sparse.csr_array) -> sparse.csr_array:
    """A term's tenth mention says less than its first."""
    return sparse.csr_array((1 + np.log(counts.data), counts.indices, counts.indptr), shape=counts.shape)
