"""What a segment or a story is about, as weighted terms and a mean vector, and how alike two of them are."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from perchcast.state.segments import SegmentRow
from perchcast.vectors.windows import SCALE, Ints

Floats = NDArray[np.float32]
Terms = NDArray[np.int32]

# A new state acts as if it had already seen this many unrelated segments. Otherwise its first two reports
# of an event would make their shared words look common, and cancel each other's vectors.
IDF_PRIOR, CENTRE_PRIOR = 100, 20
WORD_TERMS = 2**21  # words are hashed to terms below this, and leaves to as many above it


class Profile(NamedTuple):
    """The sum over `size` segments. A term is a word or a leaf; terms are in ascending order."""

    terms: Terms
    weights: Floats
    total: Floats
    size: int

    @classmethod
    def of(cls, segment: SegmentRow) -> "Profile":
        leaves = WORD_TERMS + segment.leaf_nodes // 2 % WORD_TERMS
        terms, weights = _damped_counts(np.concatenate([word_terms(segment.words), leaves]))
        return cls(terms, weights, np.divide(segment.mean_vector, SCALE, dtype=np.float32), 1)

    @classmethod
    def sum(cls, parts: Sequence["Profile"]) -> "Profile":
        if len(parts) == 1:
            return parts[0]
        terms, weights, totals, sizes = zip(*parts, strict=True)
        joined, summed = _sum_by_term(np.concatenate(terms), np.concatenate(weights))
        return cls(joined, summed, np.sum(totals, axis=0), sum(sizes))


class DocumentFrequencies:
    """Document frequencies and the mean vector of the recent segments: what is usual, and so says little."""

    def __init__(self, dimensions: int, most_segments: int) -> None:
        self._frequencies = np.zeros(2 * WORD_TERMS, np.int32)
        self._total, self._segments = np.zeros(dimensions, np.int64), 0
        self._logs = np.log(np.maximum(1, np.arange(most_segments + IDF_PRIOR + 1)), dtype=np.float32)

    def count(self, profile: Profile, times: int) -> None:
        """Add one segment, or with -1 take it away again. The sums are whole numbers, so that is exact."""
        self._frequencies[profile.terms] += times
        self._total += times * np.rint(profile.total * SCALE).astype(np.int64)
        self._segments += times

    def idf(self, terms: Terms) -> Floats:
        """The inverse document frequency of each term."""
        return self._logs[self._segments + IDF_PRIOR] - self._logs[self._frequencies[terms]]

    def rarities(self, words: Iterable[str]) -> list[float]:
        """The same for words."""
        return self.idf(word_terms(" ".join(words))).tolist()

    def direction(self, profile: Profile) -> NDArray[np.int8]:
        """Where its mean vector departs from the usual, in bytes."""
        centred = profile.total / profile.size - self.centre()
        return np.rint(centred * (SCALE / np.sqrt(centred @ centred + 1e-12))).astype(np.int8)

    def cosines(self, profile: Profile, others: Sequence[Profile]) -> Floats:
        """A row for each other profile: the cosine by words, by leaves, and by centred mean vector."""
        terms, weights, totals, sizes = zip(profile, *others, strict=True)
        joined, bounds = np.concatenate(terms), np.cumsum([0, *map(len, terms)])
        centred = np.array(totals) / np.array(sizes, np.float32)[:, None] - self.centre()
        return _cosines(joined, np.concatenate(weights) * self.idf(joined), bounds, centred)

    def centre(self) -> Floats:
        return (self._total / (SCALE * (self._segments + CENTRE_PRIOR))).astype(np.float32)


def word_terms(words: str) -> Terms:
    """The term of each word, given the words with single spaces between them."""
    return _hash_words(np.frombuffer(words.encode(), np.uint8))


@njit(cache=True, nogil=True)
def _hash_words(text: NDArray[np.uint8]) -> Terms:
    """FNV-1a."""
    terms, found, value = np.empty(len(text) + 1, np.int32), 0, 0x811C9DC5
    for place in range(len(text) + 1):
        if place == len(text) or text[place] == 32:
            terms[found], found, value = (value ^ (value >> 21)) % WORD_TERMS, found + 1, 0x811C9DC5
        else:
            value = ((value ^ text[place]) * 0x01000193) & 0xFFFFFFFF
    return terms[:found]


@njit(cache=True, nogil=True)
def _damped_counts(terms: Terms) -> tuple[Terms, Floats]:
    """Each distinct term with 1 + log(count), scaled so that every segment weighs the same."""
    terms, counts = _sum_by_term(terms, np.ones(len(terms), np.float32))
    weights = 1 + np.log(counts)
    return terms, (weights / np.sqrt(np.sum(weights**2))).astype(np.float32)


@njit(cache=True, nogil=True)
def _sum_by_term(terms: Terms, weights: Floats) -> tuple[Terms, Floats]:
    distinct, sums, found = np.empty_like(terms), np.zeros_like(weights), 0
    for place in np.argsort(terms, kind="mergesort"):
        if not found or distinct[found - 1] != terms[place]:
            distinct[found], found = terms[place], found + 1
        sums[found - 1] += weights[place]
    return distinct[:found].copy(), sums[:found].copy()


@njit(cache=True, nogil=True, fastmath=True)
def _cosines(terms: Terms, weights: Floats, bounds: Ints, vectors: Floats) -> Floats:
    """Of the first profile with each of the others. Their terms lie one after another, within `bounds`."""
    products, squares = np.zeros((len(vectors), 3), np.float32), np.full((len(vectors), 3), 1e-12, np.float32)
    for row in range(len(vectors)):
        own = 0
        for place in range(bounds[row], bounds[row + 1]):
            kind = terms[place] // WORD_TERMS
            squares[row, kind] += weights[place] ** 2
            while own < bounds[1] - 1 and terms[own] < terms[place]:
                own += 1
            if terms[own] == terms[place]:
                products[row, kind] += weights[own] * weights[place]
        product = square = np.float32(0)
        for axis in range(vectors.shape[1]):
            product += vectors[row, axis] * vectors[0, axis]
            square += vectors[row, axis] ** 2
        products[row, 2], squares[row, 2] = product, squares[row, 2] + square
    return products[1:] / np.sqrt(squares[1:] * squares[0])
