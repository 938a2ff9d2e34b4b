"""Find what has aired word for word before, and cut segments at its edges.

Every shingle (a run of six words) of the recent segments is counted in a counting Bloom filter (Fan et al.,
2000). Counts can be taken away again, so the filter depends only on which segments it holds.
"""

from collections.abc import Sequence

import numpy as np
from numba import njit
from numpy.typing import NDArray

from perchcast.text.splitting import sentence_starts
from perchcast.text.tokens import tokens
from perchcast.text.words import word_keys
from perchcast.vectors.embedded import Embedded, Piece
from perchcast.vectors.windows import Ints

SHINGLE_WORDS = 6
REPEAT_SHARE = 0.5  # of a segment's words; nearly all segments are under 0.1 or over 0.9
_COUNTERS, _HASHES = 2**25, 3  # 3% false positives at three million shingles, so a match needs two in a row
# Lengths in words.
_MAX_GAP = 12  # a recogniser hears an advert a little differently each time
_MIN_CUT_LENGTH = 40  # a shorter repeat is a quotation within a report,
_MIN_OPENING_LENGTH = 14  # unless it opens or closes the transcript, as a greeting does
_MIN_PIECE = 12  # an edge nearer than this to a cut moves the cut
_SENTENCE_REACH = 40  # characters: an edge this near to a sentence's start moves there


class Shingles:
    """What the recent segments have said."""

    def __init__(self) -> None:
        self._counts = np.zeros(_COUNTERS, np.uint16)  # they wrap around, so taking away is always exact

    def count(self, words: NDArray[np.uint32], times: int) -> None:
        """Add a segment's `hashed_words`, or with -1 take them away again."""
        _count(self._counts, words, times)

    def is_repeat(self, words: NDArray[np.uint32]) -> bool:
        return _is_repeat(self._heard(words))

    def find(
        self, item: Embedded, pieces: Sequence[Piece], own: Sequence[str] = ()
    ) -> tuple[Embedded, list[bool]]:
        """The transcript, cut at the edges of its repeats, and whether each segment is one.

        `own` is what an earlier version of it was the first to say, and so is no repeat of its reruns.
        """
        if (
            not pieces
            or not (heard := self._heard(np.concatenate([each.keys for each in pieces]), own)).any()
        ):
            return item, [False] * len(pieces)
        text = item.transcript.full_text
        starts = np.concatenate(
            [np.frombuffer(each.token_starts, "<i4") + each.char_start for each in pieces]
        )
        if len(item.segments) > 1:  # a text that was left whole stays whole
            item = item.cut_at([_sentence_start(text, starts[edge]) for edge in _edges(heard)])
        parts = np.split(heard, np.searchsorted(starts, item.segments[1:, 1]))
        return item, list(map(_is_repeat, parts))

    def _heard(self, words: NDArray[np.uint32], own: Sequence[str] = ()) -> NDArray[np.bool_]:
        places = _counters(words)
        known = self._counts[places].all(axis=1)
        if own:
            known &= ~np.isin(places[:, 0], _counters(hashed_words(" ".join(own)))[:, 0])
        return _in_known_pairs(known, len(words))


def _is_repeat(heard: NDArray[np.bool_]) -> bool:
    return bool(heard.sum() >= REPEAT_SHARE * len(heard) > 0)


def _edges(heard: NDArray[np.bool_]) -> list[int]:
    """The words at which long repeats begin, and those that follow them."""
    runs = np.flatnonzero(np.diff(heard, prepend=False, append=False)).reshape(-1, 2)
    apart = runs[1:, 0] - runs[:-1, 1] > _MAX_GAP
    edges = []
    for first, end in zip(runs[np.r_[True, apart], 0], runs[np.r_[apart, True], 1], strict=True):
        outermost = first < _MIN_PIECE or end > len(heard) - _MIN_PIECE
        if end - first >= (_MIN_OPENING_LENGTH if outermost else _MIN_CUT_LENGTH):
            edges += [edge for edge in (first, end) if _MIN_PIECE <= edge <= len(heard) - _MIN_PIECE]
    return edges


def _sentence_start(text: str, position: int) -> int:
    near = sentence_starts(text, max(0, position - _SENTENCE_REACH), position + _SENTENCE_REACH)
    return min(near, key=lambda start: abs(start - position), default=position)


def hashed_words(text: str) -> NDArray[np.uint32]:
    return word_keys(tokens(text).forms)


@njit(cache=True, nogil=True)
def _mix(value: np.uint64) -> np.uint64:
    """Fibonacci hashing, with the high bits folded down."""
    value *= np.uint64(0x9E3779B97F4A7C15)
    return value ^ (value >> np.uint64(29))


@njit(cache=True, nogil=True)
def _counters(words: NDArray[np.uint32]) -> Ints:
    """For the shingle that starts at each word, its places in the filter."""
    places = np.empty((max(0, len(words) - SHINGLE_WORDS + 1), _HASHES), np.int64)
    for first in range(len(places)):
        value = np.uint64(0)
        for word in words[first : first + SHINGLE_WORDS]:
            value = _mix(value ^ np.uint64(word))
        for number in range(_HASHES):
            value = _mix(value)
            places[first, number] = value % np.uint64(_COUNTERS)
    return places


@njit(cache=True, nogil=True)
def _count(counts: NDArray[np.uint16], words: NDArray[np.uint32], times: int) -> None:
    for place in _counters(words).ravel():
        counts[place] += times


@njit(cache=True, nogil=True)
def _in_known_pairs(known: NDArray[np.bool_], words: int) -> NDArray[np.bool_]:
    """Which words lie in two known shingles in a row."""
    heard = np.zeros(words, np.bool_)
    for first in range(1, len(known)):
        if known[first - 1] and known[first]:
            heard[first - 1 : first + SHINGLE_WORDS] = True
    return heard
