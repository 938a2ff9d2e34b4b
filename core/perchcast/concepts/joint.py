"""Concepts that join the two methods: clusters over what segments mean and which leaves they use."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from perchcast.concepts.batch import SegmentBatch, unit
from perchcast.concepts.terms import TermConcepts

# Both were chosen on the training splits of AG News and Reuters.
_CODE_WEIGHT = 0.5
_TEMPERATURE = 0.25
_ROUNDS = 15


@dataclass(frozen=True)
class JointConcepts:
    """A segment is its mean word vector beside the LSA of its code, and shares in the concepts near that."""

    vocabulary: NDArray[np.uint8]
    matrix: NDArray[np.float32]
    origin: NDArray[np.float32]
    centres: NDArray[np.float32]

    @classmethod
    def fit(
        cls, batch: SegmentBatch, lsa: TermConcepts, resolution: int, seed: int, before: np.ndarray | None
    ) -> "JointConcepts":
        """`before` is each segment's strongest earlier concept. Starting there halves the changes of id."""
        from sklearn.cluster import KMeans

        views = _views(batch, lsa)
        origin = views.mean(axis=0)
        points = _joined(views - origin, batch.means.shape[1])
        start = points[np.random.default_rng(seed).permutation(len(points))[:resolution]]
        if before is not None:
            for row, concept in enumerate(np.unique(before)[: len(start)]):
                start[row] = points[before == concept].mean(axis=0)
        fitted = KMeans(len(start), init=start, n_init=1, max_iter=_ROUNDS).fit(points)
        return cls(lsa.vocabulary, lsa.matrix, origin, unit(fitted.cluster_centers_))

    @cached_property
    def _lsa(self) -> TermConcepts:
        return TermConcepts(self.vocabulary, self.matrix, np.array([True]))

    def describe(self, batch: SegmentBatch) -> NDArray[np.float32]:
        """Each segment's share in each concept."""
        points = _joined(_views(batch, self._lsa) - self.origin, batch.means.shape[1])
        weights = np.exp(points @ self.centres.T / _TEMPERATURE)
        return weights / weights.sum(axis=1, keepdims=True)


def _views(batch: SegmentBatch, lsa: TermConcepts) -> NDArray[np.float32]:
    return np.hstack([batch.means, unit(lsa.describe(batch))])


def _joined(views: NDArray[np.float32], width: int) -> NDArray[np.float32]:
    return unit(np.hstack([unit(views[:, :width]), _CODE_WEIGHT * unit(views[:, width:])]))
