"""Concepts as clusters of words in context."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from perchcast.concepts.batch import SegmentBatch, unit
from perchcast.vectors.windows import SCALE

CONTEXT = 2.0
TEMPERATURE = 0.1
_FITTED_WORDS = 20_000
_AT_ONCE = 250


@dataclass(frozen=True)
class ContextualConcepts:
    """Each word, with its segment's mean added, counts softly towards the concepts near it."""

    origin: NDArray[np.float32]
    centres: NDArray[np.float32]

    @classmethod
    def fit(cls, batch: SegmentBatch, resolution: int, seed: int) -> "ContextualConcepts":
        from sklearn.cluster import KMeans

        random = np.random.default_rng(seed)
        owners = random.integers(len(batch), size=min(_FITTED_WORDS, 4 * len(batch.rows)))
        words = random.integers(batch.bounds[owners], batch.bounds[owners + 1])
        vectors = _in_context(batch, words, owners)
        origin = vectors.mean(axis=0)
        count = min(resolution, len(np.unique(batch.rows[words])))
        fitted = KMeans(count, init="random", n_init=1, max_iter=20, random_state=seed).fit(
            unit(vectors - origin)
        )
        return cls(origin, unit(fitted.cluster_centers_))

    def describe(self, batch: SegmentBatch) -> NDArray[np.float32]:
        """The share of each segment's words in each concept."""
        shares = []
        for first in range(0, len(batch), _AT_ONCE):
            bounds = batch.bounds[first : first + _AT_ONCE + 1]
            owners = np.repeat(np.arange(first, first + len(bounds) - 1), np.diff(bounds))
            vectors = unit(_in_context(batch, np.arange(bounds[0], bounds[-1]), owners) - self.origin)
            weights = np.exp(vectors @ self.centres.T / TEMPERATURE)
            weights /= weights.sum(axis=1, keepdims=True)
            shares.append(np.add.reduceat(weights, bounds[:-1] - bounds[0]) / np.diff(bounds)[:, None])
        return np.concatenate(shares).astype(np.float32)


def _in_context(
    batch: SegmentBatch, words: NDArray[np.int64], owners: NDArray[np.int64]
) -> NDArray[np.float32]:
    return batch.points[batch.rows[words]] / np.float32(SCALE) + CONTEXT * batch.means[owners]
