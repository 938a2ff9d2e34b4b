"""Concepts that join the two methods: clusters over what segments mean and which leaves they use."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from perchcast.concepts.batch import SegmentBatch, unit
from perchcast.concepts.terms import TermConcepts
from perchcast.text.words import word_keys

# Both were chosen on the training splits of AG News and Reuters.
_CODE_WEIGHT = 0.5
_TEMPERATURE = 0.25
_ROUNDS = 15
_FEW_SEGMENTS = 10  # the mean of so few is mostly their subject, so only half of it is taken away


@dataclass(frozen=True)
class JointConcepts:
    """A segment is its mean word vector beside the LSA of its code, and shares in the concepts near that."""

    vocabulary: NDArray[np.uint8]
    matrix: NDArray[np.float32]
    origin: NDArray[np.float32]
    centres: NDArray[np.float32]
    languages: NDArray[np.uint32] = field(default_factory=lambda: np.empty(0, np.uint32))
    offsets: NDArray[np.float32] = field(default_factory=lambda: np.empty((0, 0), np.float32))
    """With several languages, each one's mean is taken away, or concepts would follow the language."""

    @classmethod
    def fit(
        cls, batch: SegmentBatch, lsa: TermConcepts, resolution: int, seed: int, before: np.ndarray | None
    ) -> "JointConcepts":
        """`before` is each segment's strongest earlier concept. Starting there halves the changes of id."""
        from sklearn.cluster import KMeans

        views = _views(batch, lsa)
        origin = views.mean(axis=0)
        spoken, views = _languages(batch), views - origin
        languages = np.unique(spoken) if len(set(spoken)) > 1 else spoken[:0]
        members = languages[:, None] == spoken
        offsets = (members @ views / (members.sum(axis=1, keepdims=True) + _FEW_SEGMENTS)).astype(np.float32)
        points = _joined(views - members.T @ offsets, batch.means.shape[1])
        start = points[np.random.default_rng(seed).permutation(len(points))[:resolution]]
        if before is not None:
            for row, concept in enumerate(np.unique(before)[: len(start)]):
                start[row] = points[before == concept].mean(axis=0)
        fitted = KMeans(len(start), init=start, n_init=1, max_iter=_ROUNDS).fit(points)
        return cls(lsa.vocabulary, lsa.matrix, origin, unit(fitted.cluster_centers_), languages, offsets)

    @cached_property
    def _lsa(self) -> TermConcepts:
        return TermConcepts(self.vocabulary, self.matrix, np.array([True]))

    def describe(self, batch: SegmentBatch) -> NDArray[np.float32]:
        """Each segment's share in each concept."""
        views = _views(batch, self._lsa) - self.origin
        if len(self.languages):
            views -= (_languages(batch)[:, None] == self.languages) @ self.offsets
        points = _joined(views, batch.means.shape[1])
        weights = np.exp(points @ self.centres.T / _TEMPERATURE)
        return weights / weights.sum(axis=1, keepdims=True)


def _languages(batch: SegmentBatch) -> NDArray[np.uint32]:
    return word_keys([each.language for each in batch.segments])


def _views(batch: SegmentBatch, lsa: TermConcepts) -> NDArray[np.float32]:
    return np.hstack([batch.means, unit(lsa.describe(batch))])


def _joined(views: NDArray[np.float32], width: int) -> NDArray[np.float32]:
    return unit(np.hstack([unit(views[:, :width]), _CODE_WEIGHT * unit(views[:, width:])]))
