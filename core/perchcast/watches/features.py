"""A segment as a watch by meaning sees it: weighted stems, and its mean word vector."""

import math
import zlib
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from perchcast.concepts.batch import unit
from perchcast.state.segments import SegmentRow
from perchcast.text.frequencies import zipf_frequencies
from perchcast.text.tokens import folded
from perchcast.text.words import stem

TERMS = 2**20  # stems are hashed, so that a stored model holds no word
# Weights come from the language's word frequencies, in Zipf units. The archive's own scored no better, and
# would change a segment's probability as other text comes.
_COMMON, _RARE = 6.6, 2.8
_TERM = np.dtype([("hash", np.int32), ("rarity", np.float32)])


class Features(NamedTuple):
    """`weights` is a unit tf-idf vector over `terms`."""

    segment: int
    terms: NDArray[np.int32]
    weights: NDArray[np.float32]
    mean: bytes
    language: str
    time: float = 0
    airtime: float = 0
    words: int = 0

    @classmethod
    def of(cls, row: SegmentRow) -> "Features":
        terms, weights = weighted_terms(words := row.words.split(), row.language)
        return cls(row.segment, terms, weights, row.mean, row.language, row.time, row.airtime, len(words))


class FeatureMatrix:
    """A row for each segment."""

    def __init__(self, rows: Sequence[Features]) -> None:
        numbers, terms, weights, means, languages, times, airtimes, words = zip(*rows, strict=True)
        self.segments, self.languages = np.array(numbers), np.array(languages)
        self.times, self.airtimes, self.words = np.array(times), np.array(airtimes), np.array(words)
        bounds = np.cumsum([0, *map(len, terms)], dtype=np.int32)
        self.terms = sparse.csr_array(
            (np.concatenate(weights), np.concatenate(terms), bounds), (len(rows), TERMS)
        )
        self.means = unit(np.frombuffer(b"".join(means), np.int8).reshape(len(rows), -1).astype(np.float32))


def weighted_terms(words: Sequence[str], language: str) -> tuple[NDArray[np.int32], NDArray[np.float32]]:
    packed = np.frombuffer(b"".join(map(_term_packer(language), words)), np.int64)
    distinct, counts = np.unique(packed, return_counts=True)
    terms = distinct.view(_TERM)
    return terms["hash"].copy(), unit(terms["rarity"] * (1 + np.log(counts)))


@lru_cache(2**16)
def term_of(word: str, language: str) -> tuple[int, float]:
    """The hash of a word's stem, and the stem's rarity."""
    root = stem(folded(word), language)
    zipf = math.log10(max(_stem_frequencies(language).get(root, 0), 10**_RARE))
    return zlib.crc32(root.encode()) % TERMS, max(0.1, _COMMON - zipf)


@lru_cache(16)
def _term_packer(language: str) -> Callable[[str], bytes]:
    """Gives `term_of` a word as eight bytes, so that numpy can count a segment's terms."""
    return lru_cache(2**16)(lambda word: np.array(term_of(word, language), _TERM).tobytes())


@lru_cache(16)
def _stem_frequencies(language: str) -> dict[str, float]:
    totals: dict[str, float] = defaultdict(float)
    for word, zipf in zipf_frequencies(language).items():
        totals[stem(word, language)] += 10**zipf
    return totals
