"""Concepts as clusters of words in context."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from perchcast.concepts.passages import Passages, unit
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
    def fit(cls, passages: Passages, resolution: int, seed: int) -> "ContextualConcepts":
        from sklearn.cluster import KMeans

        random = np.random.default_rng(seed)
        owners = random.integers(len(passages), size=min(_FITTED_WORDS, 4 * len(passages.rows)))
        words = random.integers(passages.bounds[owners], passages.bounds[owners + 1])
        vectors = _in_context(passages, words, owners)
        origin = vectors.mean(axis=0)
        count = min(resolution, len(np.unique(passages.rows[words])))
        fitted = KMeans(count, init="random", n_init=1, max_iter=20, random_state=seed).fit(
            unit(vectors - origin)
        )
        return cls(origin, unit(fitted.cluster_centers_))

    def describe(self, passages: Passages) -> NDArray[np.float32]:
        """The share of each segment's words in each concept."""
        shares = []
        for first in range(0, len(passages), _AT_ONCE):
            bounds = passages.bounds[first : first + _AT_ONCE + 1]
            owners = np.repeat(np.arange(first, first + len(bounds) - 1), np.diff(bounds))
            vectors = unit(_in_context(passages, np.arange(bounds[0], bounds[-1]), owners) - self.origin)
            weights = np.exp(vectors @ self.centres.T / TEMPERATURE)
            weights /= weights.sum(axis=1, keepdims=True)
            shares.append(np.add.reduceat(weights, bounds[:-1] - bounds[0]) / np.diff(bounds)[:, None])
        return np.concatenate(shares).astype(np.float32)


def _in_context(
    passages: Passages, words: NDArray[np.int64], owners: NDArray[np.int64]
) -> NDArray[np.float32]:
    return passages.points[passages.rows[words]] / np.float32(SCALE) + CONTEXT * passages.means[owners]
