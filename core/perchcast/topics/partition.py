"""Divide a sample with KMeans, departing from the previous division only for cause."""

import warnings

import numpy as np
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning

from perchcast.topics.space import Ints, Matrix

# A fresh start moves many segments to other ids, so it must lower the squared error by this share.
FRESH_START_GAIN = 0.01
_FRESH_CHANCE_GAIN = 20  # divided by the size of a small sample, in which chance alone gives more
# A topic is worth keeping apart if that lowers the squared error by this much a segment, plus what chance
# alone gives a small sample. On the training splits of AG News and Reuters it yields 9 to 14 topics.
SPLIT_GAIN, _CHANCE_GAIN = 0.015, 1.5
# Once there are topics, nothing changes between these multiples of that gain. Else a topic whose split is
# worth about the gain itself would sooner or later be split by chance.
_MERGED_BELOW, _SPLIT_ABOVE = 0.5, 1.25
MOST_CHOSEN = 100
SMALLEST_GROUP = 3
# On the training splits, these gain R8 0.1 of accuracy and cost AG News 0.005.
_DENSITY_WIDTH, _DENSITY_FLOOR, _DENSITY_POWER = 0.1, 0.005, 0.65
_LANDMARKS = 500


def partition(
    points: Matrix, before: Ints | None, count: int | None, seed: int, smallest: int = SMALLEST_GROUP
) -> Matrix:
    """The centres of `count` groups, or of as many as the data bear.

    `before` is the division to start from, in which a negative number is no group. No split leaves a group
    with fewer than `smallest` points.
    """
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        weights = np.ones(len(points), np.float32) if count is None else _sparseness(points, seed)
        centres = _group_means(points, weights, np.zeros(len(points), np.int64) if before is None else before)
        if count is None:
            return _chosen(points, weights, centres, seed, smallest)
        count = min(count, len(np.unique(points.round(2), axis=0)))
        fresh = KMeans(count, n_init=10, random_state=seed).fit(points, sample_weight=weights)
        if len(centres) == count:
            kept = _settle(points, weights, centres)
            if (
                fresh.inertia_
                >= (1 - max(FRESH_START_GAIN, _FRESH_CHANCE_GAIN / len(points))) * kept.inertia_
            ):
                return kept.cluster_centers_
        return fresh.cluster_centers_


def _group_means(points: Matrix, weights: Matrix, groups: Ints) -> Matrix:
    membership = (groups == np.unique(groups[groups >= 0])[:, None]) * weights
    return (membership @ points / membership.sum(axis=1, keepdims=True)).astype(np.float32)


def _sparseness(points: Matrix, seed: int) -> Matrix:
    """Formulaic text weighs less, or KMeans spends several of its few centres on one crowd of it."""
    landmarks = points[np.random.default_rng(seed).permutation(len(points))[:_LANDMARKS]]
    density = np.exp((points @ landmarks.T - 1) / _DENSITY_WIDTH).mean(axis=1)
    return (density + _DENSITY_FLOOR) ** -_DENSITY_POWER


def _settle(points: Matrix, weights: Matrix, centres: Matrix) -> KMeans:
    return KMeans(len(centres), init=centres, n_init=1).fit(points, sample_weight=weights)


def _chosen(points: Matrix, weights: Matrix, centres: Matrix, seed: int, smallest: int) -> Matrix:
    gain = weights.sum() * SPLIT_GAIN + _CHANCE_GAIN
    needed = gain * _SPLIT_ABOVE if len(centres) > 1 else gain
    fitted = unchanged = _settle(points, weights, centres)
    while (fewer := _merged(fitted, weights, _MERGED_BELOW * gain)) is not None:
        fitted = _settle(points, weights, fewer)
    while (room := MOST_CHOSEN - fitted.n_clusters) > 0:
        members = fitted.labels_ == np.arange(fitted.n_clusters)[:, None]
        gains, halves = zip(
            *(_split(points[rows], weights[rows], seed, smallest) for rows in members), strict=True
        )
        worthy = [row for row in np.argsort(gains)[::-1][:room] if gains[row] >= needed]
        if not worthy:
            break
        others = np.delete(fitted.cluster_centers_, worthy, axis=0)
        fitted = _settle(points, weights, np.concatenate([others, *(halves[row] for row in worthy)]))
    # With no cause for change, the centres only follow their members. Settling would move 3% more of them.
    return centres if fitted is unchanged else fitted.cluster_centers_


def _merged(fitted: KMeans, weights: Matrix, affordable: float) -> Matrix | None:
    """The centres with the cheapest pair joined, if that raises the squared error little enough (Ward)."""
    centres = fitted.cluster_centers_
    sizes = np.bincount(fitted.labels_, weights, len(centres)) + 1e-9
    costs = ((centres[:, None] - centres) ** 2).sum(axis=2) / (1 / sizes[:, None] + 1 / sizes)
    np.fill_diagonal(costs, np.inf)
    if costs.min() >= affordable:
        return None
    pair = list(np.unravel_index(costs.argmin(), costs.shape))
    joined = np.average(centres[pair], axis=0, weights=sizes[pair])
    return np.vstack([np.delete(centres, pair, axis=0), joined], dtype=np.float32)


def _split(points: Matrix, weights: Matrix, seed: int, smallest: int) -> tuple[float, Matrix]:
    """How much halving a group would lower the squared error, and the halves' centres."""
    if len(points) < 2 * smallest:
        return 0, points[:0]
    halves = KMeans(2, n_init=3, random_state=seed).fit(points, sample_weight=weights)
    whole = weights @ ((points - np.average(points, axis=0, weights=weights)) ** 2).sum(axis=1)
    large_enough = np.bincount(halves.labels_, minlength=2).min() >= smallest
    return (whole - halves.inertia_) * large_enough, halves.cluster_centers_
