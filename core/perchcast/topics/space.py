"""The space in which KMeans sees concepts."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from perchcast.concepts.batch import unit

Matrix = NDArray[np.float32]
Ints = NDArray[np.int64]

_FEWEST_AXES_WHEN_CHOSEN = 15  # beyond that, as many as the root of the sample's size
_SPARE_AXES = 3  # worth 0.01 to 0.04 of accuracy on the training splits of AG News and R8


@dataclass(frozen=True)
class Space:
    """k topics differ along k - 1 axes. Much weaker ones are noise, and shrink with their variance."""

    origin: Matrix
    axes: Matrix

    @classmethod
    def fit(cls, concepts: Matrix, topics: int | None) -> "Space":
        softened = _softened(concepts)
        origin = softened.mean(axis=0)
        centred = softened - origin
        variances, axes = np.linalg.eigh(centred.T @ centred)
        chosen = max(_FEWEST_AXES_WHEN_CHOSEN, min(round(len(concepts) ** 0.5), len(variances) - _SPARE_AXES))
        kept = min(topics - 1 + _SPARE_AXES if topics else chosen, len(variances))
        return cls(origin, axes * np.clip(variances / max(variances[-kept], 1e-9), 0, 1))

    def points(self, concepts: Matrix) -> Matrix:
        return unit((_softened(concepts) - self.origin) @ self.axes)


def _softened(concepts: Matrix) -> Matrix:
    """Distances between the square roots of shares (Hellinger) suit KMeans. LSA's signed values stay."""
    return np.where((concepts < 0).any(axis=1, keepdims=True), unit(concepts), np.sqrt(np.abs(concepts)))


def nearest_centre(points: Matrix, centres: Matrix) -> Ints:
    """The row of each point's nearest centre."""
    return np.argmax(points @ centres.T - 0.5 * (centres**2).sum(axis=1), axis=1)
