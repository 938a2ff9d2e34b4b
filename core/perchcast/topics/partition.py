"""Divide a sample with KMeans, departing from the previous division only for cause."""

import warnings

import numpy as np
from numpy.typing import NDArray
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning

from perchcast.topics.space import Ints, Matrix, nearest_centre

# A fresh start moves many segments to other ids, so it must lower the squared error by this share.
FRESH_START_GAIN = 0.01
_FRESH_CHANCE_GAIN = 20  # divided by the size of a small sample, in which chance alone gives more
# A further topic must lower the squared error by this much times the root of the sample's size, plus what
# chance alone gives a small sample. So topics get finer as the sample grows. Tuned on January's TV.
SPLIT_GAIN, _CHANCE_GAIN = 0.01, 2.0
_MERGED_BELOW = 0.5  # times that gain
# Once ids are steady, new topics take at most this share of the older segments, unless there are fewer topics
# than this many times the root of the sample's size.
_MOST_MOVED, _FEW_TOPICS = 0.05, 0.7
_HELD_GAIN = 0.4  # of the gain, since the old centres then do not move to add their part
_CANDIDATES, _CANDIDATE_ROUNDS = 400, 6
_HOLDING_ROUNDS, _HOLDING_STEP = 60, 1.5
MOST_CHOSEN = 200
SMALLEST_GROUP = 3
# On the training splits, these gain R8 0.1 of accuracy and cost AG News 0.005.
_DENSITY_WIDTH, _DENSITY_FLOOR, _DENSITY_POWER = 0.1, 0.005, 0.65
_LANDMARKS = 500


def fixed_count(points: Matrix, before: Ints | None, count: int, seed: int) -> Matrix:
    """The centres of `count` groups. It starts from the groups `before`, where a negative one is none."""
    weights = _sparseness(points, seed)
    count = min(count, len(np.unique(points.round(2), axis=0)))
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        fresh = KMeans(count, n_init=10, random_state=seed).fit(points, sample_weight=weights)
    if before is not None and len(centres := _group_means(points, before, weights)) == count:
        kept = _settle(points, centres, weights)
        if fresh.inertia_ >= (1 - max(FRESH_START_GAIN, _FRESH_CHANCE_GAIN / len(points))) * kept.inertia_:
            return kept.cluster_centers_
    return fresh.cluster_centers_


def chosen_count(
    points: Matrix,
    before: Ints | None,
    seed: int,
    smallest: int = SMALLEST_GROUP,
    settled: NDArray[np.bool_] | None = None,
) -> Matrix:
    """The centres of as many groups as the data bear, each new one of at least `smallest` points.

    Given the points that are `settled` in their groups of `before`, only a few of those go to new groups, and
    no point changes between old groups but in a merge.
    """
    gain, chance = SPLIT_GAIN * len(points) ** 0.5 + _CHANCE_GAIN, np.random.default_rng(seed)
    groups = np.zeros(len(points), np.int64) if before is None else before
    homes = np.unique(groups[groups >= 0])
    groups = np.where(groups >= 0, groups, homes[nearest_centre(points, _group_means(points, groups))])
    groups = _merged(points, groups, _MERGED_BELOW * gain)
    if settled is not None:
        return _holding(points, _with_new(points, groups, _HELD_GAIN * gain, smallest, settled, chance))
    while True:
        fitted = _settle(points, _group_means(points, groups))
        groups = _with_new(points, fitted.labels_, gain, smallest, np.zeros(len(points), bool), chance)
        if len(np.unique(groups)) <= fitted.n_clusters:
            return fitted.cluster_centers_


def _group_means(points: Matrix, groups: Ints, weights: Matrix | float = 1.0) -> Matrix:
    membership = (groups == np.unique(groups[groups >= 0])[:, None]) * np.float32(weights)
    return membership @ points / membership.sum(axis=1, keepdims=True)


def _sparseness(points: Matrix, seed: int) -> Matrix:
    """Formulaic text weighs less, or KMeans spends several of its few centres on one crowd of it."""
    landmarks = points[np.random.default_rng(seed).permutation(len(points))[:_LANDMARKS]]
    density = np.exp((points @ landmarks.T - 1) / _DENSITY_WIDTH).mean(axis=1)
    return (density + _DENSITY_FLOOR) ** -_DENSITY_POWER


def _settle(points: Matrix, centres: Matrix, weights: Matrix | None = None) -> KMeans:
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # copies of one text
        return KMeans(len(centres), init=centres, n_init=1).fit(points, sample_weight=weights)


def _merged(points: Matrix, groups: Ints, affordable: float) -> Ints:
    """Join the cheapest pair of groups for as long as that raises the squared error little enough (Ward)."""
    while True:
        (numbers, sizes), centres = np.unique(groups, return_counts=True), _group_means(points, groups)
        costs = ((centres[:, None] - centres) ** 2).sum(axis=2) / (1 / sizes[:, None] + 1 / sizes)
        np.fill_diagonal(costs, np.inf)
        if costs.min() >= affordable:
            return groups
        one, other = numbers[list(np.unravel_index(costs.argmin(), costs.shape))]
        groups = np.where(groups == other, one, groups)


def _with_new(
    points: Matrix,
    groups: Ints,
    needed: float,
    smallest: int,
    settled: NDArray[np.bool_],
    chance: np.random.Generator,
) -> Ints:
    """Add the groups that lower the squared error enough, best first, while the old centres stand still.

    Each candidate starts at some point, and moves to the mean of those that it would win from any group.
    """
    groups, centres = np.unique(groups, return_inverse=True)[1], _group_means(points, groups)
    lengths, old = np.vecdot(points, points), len(centres)
    errors = lengths + (np.vecdot(centres, centres) - 2 * points @ centres.T).min(axis=1)
    candidates = points[chance.permutation(len(points))[:_CANDIDATES]]
    for _ in range(_CANDIDATE_ROUNDS):
        distances = lengths + np.vecdot(candidates, candidates)[:, None] - 2 * candidates @ points.T
        won = (distances < errors).astype(np.float32)
        candidates = won @ points / np.maximum(won.sum(axis=1, keepdims=True), 1)
    for number in range(old, MOST_CHOSEN):
        savings = np.maximum(errors - distances, 0)
        gains, sizes = savings.sum(axis=1), np.count_nonzero(savings, axis=1)
        moved = np.count_nonzero(((savings > 0) | (groups >= old)) & settled, axis=1)
        has_room = (moved <= _MOST_MOVED * settled.sum()) | (number < _FEW_TOPICS * len(points) ** 0.5)
        gains *= (sizes >= smallest) & has_room
        if gains[best := gains.argmax()] < needed:
            break
        groups[savings[best] > 0], errors = number, errors - savings[best]
    return groups


def _holding(points: Matrix, groups: Ints) -> Matrix:
    """Centres that keep these groups as well as they can (learning vector quantisation).

    Each generation has new concepts, in which the groups' means would give a seventh of the points to others.
    """
    groups, centres = np.unique(groups, return_inverse=True)[1], _group_means(points, groups)
    steps = (_HOLDING_STEP / np.bincount(groups)).astype(np.float32)[:, None]
    for rate in np.linspace(1, 0.1, _HOLDING_ROUNDS):
        nearest = nearest_centre(points, centres)
        strays, pulls = np.flatnonzero(nearest != groups), np.zeros_like(centres)
        for rows, sign in ((groups[strays], 1), (nearest[strays], -1)):
            np.add.at(pulls, rows, sign * (points[strays] - centres[rows]))
        centres += rate * steps * pulls
    return centres
