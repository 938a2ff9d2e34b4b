"""Divide a sample with KMeans, departing from the previous division only for cause."""

import warnings

import numpy as np
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning

from perchcast.topics.space import Ints, Matrix

FRESH_START_GAIN = 0.01
SPLIT_GAIN = 0.015
MERGE_COSINE = 0.75
MOST_CHOSEN = 100
_SMALLEST = 3


def partition(points: Matrix, weights: Matrix, before: Ints | None, count: int | None, seed: int) -> Matrix:
    """The centres of `count` groups, or of as many as the data bear. `before` is the previous division."""
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        groups = (
            np.zeros(len(points), np.int64) if before is None else np.unique(before, return_inverse=True)[1]
        )
        centres = group_means(points, weights, groups)
        if count is None:
            return _chosen(points, weights, centres, seed)
        count = min(count, len(np.unique(points.round(2), axis=0)))
        fresh = KMeans(count, n_init=10, random_state=seed).fit(points, sample_weight=weights)
        if len(centres) == count:
            kept = _settle(points, weights, centres)
            if fresh.inertia_ >= (1 - FRESH_START_GAIN) * kept.inertia_:
                return kept.cluster_centers_
        return fresh.cluster_centers_


def group_means(points: Matrix, weights: Matrix, groups: Ints) -> Matrix:
    """The weighted mean of each group; groups are numbered from 0 with none empty."""
    membership = (groups == np.arange(groups.max() + 1)[:, None]) * weights
    return (membership @ points / membership.sum(axis=1, keepdims=True)).astype(np.float32)


def _settle(points: Matrix, weights: Matrix, centres: Matrix) -> KMeans:
    return KMeans(len(centres), init=centres, n_init=1).fit(points, sample_weight=weights)


def _chosen(points: Matrix, weights: Matrix, centres: Matrix, seed: int) -> Matrix:
    needed = weights.sum() * SPLIT_GAIN + 1.5
    fitted = _settle(points, weights, centres)
    while len(fitted.cluster_centers_) < MOST_CHOSEN:
        centres = fitted.cluster_centers_
        splits = [
            _split(points[fitted.labels_ == row], weights[fitted.labels_ == row], seed)
            for row in range(len(centres))
        ]
        if max(gain for gain, _ in splits) < needed:
            break
        parts = [
            halves if gain >= needed else centre[None]
            for centre, (gain, halves) in zip(centres, splits, strict=True)
        ]
        fitted = _settle(points, weights, np.concatenate(parts))
    return fitted.cluster_centers_


def _split(points: Matrix, weights: Matrix, seed: int) -> tuple[float, Matrix]:
    """How much halving a group would lower the squared error, and the halves' centres."""
    if len(points) < 2 * _SMALLEST:
        return 0, points[:0]
    halves = KMeans(2, n_init=3, random_state=seed).fit(points, sample_weight=weights)
    whole = weights @ ((points - np.average(points, axis=0, weights=weights)) ** 2).sum(axis=1)
    large_enough = np.bincount(halves.labels_, minlength=2).min() >= _SMALLEST
    return (whole - halves.inertia_) * large_enough, halves.cluster_centers_
