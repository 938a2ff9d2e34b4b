"""Split a transcript where its subject changes."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from perchcast.vectors.windows import Ints

_STEP = 4
_LONGEST = 200
_PENALTY = 6.5
_WHOLE = 60


def segment(
    table: NDArray[np.float16],
    pieces: Ints,
    word: Ints,
    vectors: NDArray[np.int8],
    text: str,
    starts: Ints,
    ends: Ints,
) -> NDArray[np.int32]:
    """A row for each segment: its first content word, and its first character."""
    if len(vectors) < _WHOLE:
        return np.zeros((min(1, len(vectors)), 2), np.int32)
    static = np.add.reduceat(
        table[pieces[word >= 0]].astype(np.float32), np.flatnonzero(np.diff(word[word >= 0], prepend=-1))
    )
    static /= np.linalg.norm(static, axis=1, keepdims=True) + 1e-9
    static -= static.mean(axis=0)
    static /= np.linalg.norm(static, axis=1, keepdims=True) + 1e-9
    firsts = _best(np.add.reduceat(static, np.arange(0, len(static), _STEP))) * _STEP
    return np.column_stack([firsts, np.where(firsts, starts[firsts], 0)]).astype(np.int32)


@njit(cache=True, nogil=True, fastmath=True)
def _best(blocks: NDArray[np.float32]) -> Ints:
    best, back = np.zeros(len(blocks) + 1), np.zeros(len(blocks) + 1, np.int64)
    for last in range(1, len(blocks) + 1):
        total = np.zeros(blocks.shape[1], np.float32)
        for first in range(last - 1, max(-1, last - _LONGEST), -1):
            square = np.float32(0)
            for axis in range(len(total)):
                total[axis] += blocks[first, axis]
                square += total[axis] * total[axis]
            worth = best[first] + np.sqrt(square) - _PENALTY
            if first == last - 1 or worth > best[last]:
                best[last], back[last] = worth, first
    firsts = [back[-1]]
    while firsts[-1]:
        firsts.append(back[firsts[-1]])
    return np.array(firsts[::-1])
