"""Carry topic ids from one generation to the next."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from perchcast.topics.space import Ints, Matrix

# An id passes on only if the two topics have this share of the smaller one in common.
_SAME_TOPIC = 0.5


class Lineage(NamedTuple):
    """The id of each new group, and where topics came from and went."""

    ids: Ints
    split_from: dict[int, int]
    merged_into: dict[int, int]


def inherit(before: Ints | None, groups: Ints, weights: Matrix, next_id: int) -> Lineage:
    """Match groups to the topics that the same segments had `before`. The others get unused ids."""
    count = groups.max() + 1
    if before is None:
        return Lineage(next_id + np.arange(count), {}, {})
    old, rows = np.unique(before, return_inverse=True)
    overlap = np.zeros((len(old), count))
    np.add.at(overlap, (rows, groups), weights)
    smaller = np.minimum(overlap.sum(axis=1, keepdims=True), overlap.sum(axis=0))
    eligible = np.where(overlap >= _SAME_TOPIC * smaller, overlap, 0)
    ids = np.full(count, -1)
    for row, group in zip(*linear_sum_assignment(eligible, maximize=True), strict=True):
        if eligible[row, group]:
            ids[group] = old[row]
    born = np.flatnonzero(ids < 0)
    ids[born] = next_id + np.arange(len(born))
    return Lineage(
        ids,
        {int(ids[group]): int(old[overlap[:, group].argmax()]) for group in born},
        {int(topic): int(ids[overlap[row].argmax()]) for row, topic in enumerate(old) if topic not in ids},
    )
