"""Cut long text into overlapping windows, and pool the pieces' vectors back into words."""

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]

WINDOW = 128  # the length that the default models were trained on
OVERLAP = 12
REACH = 12  # pieces further than this from any content word are tables or rules, not context
SCALE = 127


def words_of_pieces(offsets: Ints, starts: Ints, ends: Ints) -> Ints:
    """For each piece, the word that it overlaps, or -1."""
    word = np.searchsorted(starts, offsets[:, 1] - 1, side="right") - 1
    return np.where((word >= 0) & (ends[word] > offsets[:, 0]), word, -1)


def near_words(word: Ints) -> NDArray[np.bool_]:
    """Which pieces are a content word's context."""
    return np.convolve(word >= 0, np.ones(2 * REACH + 1))[REACH:-REACH] > 0


def cover(pieces: int, longest: int) -> list[tuple[int, int]]:
    """The fewest windows of equal length that cover the pieces with an overlap, as (start, length)."""
    overlap = min(OVERLAP, longest // 4)
    count = max(1, -(-(pieces - overlap) // (longest - overlap)))
    length = -(-(pieces + (count - 1) * overlap) // count)
    return [(index * (pieces - length) // max(1, count - 1), length) for index in range(count)]


def gather(pieces: Ints, windows: Ints, prefix: Ints, suffix: Ints, pad: int) -> tuple[Ints, Ints]:
    """The ids and attention mask for a batch of windows."""
    marks = len(prefix) + len(suffix)
    ids = np.full((len(windows), windows[:, 1].max() + marks), pad, np.int64)
    mask = np.zeros_like(ids)
    for row, (start, length) in enumerate(windows.tolist()):
        ids[row, : length + marks] = np.concatenate((prefix, pieces[start : start + length], suffix))
        mask[row, : length + marks] = 1
    return ids, mask


def pool(
    hidden: NDArray[np.float32], windows: Ints, skip: int, word: Ints, sums: NDArray[np.float32]
) -> None:
    """Add each piece to its word, weighing it less near a window's edge, where it saw less context."""
    for row, (start, length) in enumerate(windows.tolist()):
        places = np.flatnonzero(word[start : start + length] >= 0)
        targets, rows = np.unique(word[start + places], return_inverse=True)
        weights = np.zeros((len(targets), length), np.float32)
        weights[rows, places] = np.minimum(np.minimum(places + 1, length - places), OVERLAP)
        sums[targets] += weights @ hidden[row, skip : skip + length]


def quantised(vectors: NDArray[np.floating]) -> NDArray[np.int8]:
    """Unit vectors times 127, in bytes. At 384 dimensions this keeps a cosine of 0.999."""
    norms = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))[:, None]
    return np.rint(vectors * (SCALE / np.maximum(norms, 1e-12))).astype(np.int8)
