"""Cut long text into windows, and pool the pieces' vectors back into words."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]

WINDOW = 128  # the length that the default models were trained on
REACH = 12  # pieces further than this from any content word are tables or rules, not context
SCALE = 127
_HASHED_PIECES = (0x9E3779B1, 0x85EBCA77, 0xC2B2AE3D)  # a factor for each of the pieces before a place


class Window(NamedTuple):
    """Pieces, with the model's marks around them."""

    ids: Ints
    kept: Ints
    """The places of the marks, and of the pieces that spell content words."""
    words: Ints
    """For each kept piece, its word's number within the window, or -1."""

    @property
    def key(self) -> bytes:
        """Equal for windows that give the same vectors."""
        return np.concatenate([self.ids, self.kept, self.words]).astype(np.int32).tobytes()


def words_of_pieces(offsets: Ints, starts: Ints, ends: Ints) -> Ints:
    """For each piece, the word that it overlaps, or -1."""
    word = np.searchsorted(starts, offsets[:, 1] - 1, side="right") - 1
    return np.where((word >= 0) & (ends[word] > offsets[:, 0]), word, -1)


def near_words(word: Ints) -> NDArray[np.bool_]:
    """Which pieces are a content word's context."""
    return np.convolve(word >= 0, np.ones(2 * REACH + 1))[REACH:-REACH] > 0


def cover(pieces: Ints, word: Ints, opens_sentence: NDArray[np.bool_], longest: int) -> list[tuple[int, int]]:
    """The start and end of each window. They meet between sentences if they can, and else between words.

    The pieces before a place decide whether it is chosen (content-defined chunking), so a passage that airs
    again is soon cut into the same windows, wherever it stands.
    """
    edges = [0]
    if len(pieces) > longest:
        hashes = sum(np.roll(pieces, back) * factor for back, factor in enumerate(_HASHED_PIECES, 1))
        is_inside_word = (word >= 0) & (word == np.roll(word, 1))
        cost = (hashes >> 8) % 2**20 + 2**20 * ~opens_sentence + 2**21 * is_inside_word
        while len(pieces) - edges[-1] > longest:
            first = edges[-1] + (longest + 1) // 2
            last = max(first, min(edges[-1] + longest, len(pieces) - longest // 4))
            edges.append(first + int(cost[first : last + 1].argmin()))
    return list(pairwise([*edges, len(pieces)]))


def padded(rows: list[Ints], pad: int) -> tuple[Ints, Ints]:
    """A matrix of the rows, and its attention mask."""
    lengths = np.fromiter(map(len, rows), np.int64, len(rows))
    mask = np.arange(lengths.max()) < lengths[:, None]
    matrix = np.full(mask.shape, pad, np.int64)
    matrix[mask] = np.concatenate(rows)
    return matrix, mask.astype(np.int64)


def pooled(hidden: NDArray[np.float32], windows: list[Window]) -> list[NDArray[np.int8]]:
    """For each window, a vector for each of its words, from those of its kept pieces."""
    words, _ = padded([each.words for each in windows], -1)
    counts = words.max(axis=1) + 1
    shares = (words[:, None, :] == np.arange(counts.max())[:, None]).astype(np.float32)
    sums = (shares @ hidden)[np.arange(counts.max()) < counts[:, None]]
    if not np.isfinite(sums).all():
        raise ArithmeticError("the model gave vectors that are not finite")
    return [each.copy() for each in np.split(quantised(sums), counts.cumsum()[:-1])]


def quantised(vectors: NDArray[np.floating]) -> NDArray[np.int8]:
    """Unit vectors times 127, in bytes. At 384 dimensions this keeps a cosine of 0.999."""
    norms = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))[:, None]
    return np.rint(vectors * (SCALE / np.maximum(norms, 1e-12))).astype(np.int8)
