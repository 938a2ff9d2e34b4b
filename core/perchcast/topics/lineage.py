"""Carry topic ids from one generation to the next. An id passes only to a group on the same subject."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from perchcast.topics.clustering import SHARED, Clustering
from perchcast.topics.space import Ints, Matrix
from perchcast.topics.subjects import MAX_DRIFT, Subjects

# A topic is on air if it has this part of its peak share among the newest segments of the sample.
_ON_AIR = 0.5
_NEWEST_SHARE, _FEWEST_NEWEST = 0.25, 50
# Reports count a topic's history under its heir, so only one that takes this share of it is an heir.
_HEIR_SHARE = 2 / 3
_SMALL_GROUP = 30  # a group this small is often one story, so it must lie twice as far off to be new
# Drift cannot be told from chance in a small group, but how well it fits the topic can.
_MIN_RELATIVE_FIT = 0.7
_MOST_SILENT = 500  # bounds the cost of placing a segment; beyond it, the smallest retire


class Lineage(NamedTuple):
    """The id of each new group, where new topics came from, and each retired topic's heir, if it has one."""

    ids: Ints
    split_from: dict[int, int]
    retired: dict[int, int | None]


def inherit(
    previous: Clustering,
    vectors: Matrix,
    before: Ints,
    groups: Ints,
    *,
    next_id: int,
    edited: Collection[int],
    resized: bool,
    turned: bool,
) -> Lineage:
    """Name the groups of some segments that had the topics `before`.

    A topic that no group matches falls silent. It retires only if its subject is on air as ever and has just
    been divided otherwise, as when `resized` by `--topics`. One that a user has `edited` never does, and
    none does because the stream has just `turned`.
    """
    subjects = previous.subjects
    overlap = np.zeros((len(subjects.ids), groups.max() + 1))
    np.add.at(overlap, (subjects.rows(before), groups), 1)
    ids = _matched(subjects, Subjects.of(vectors, groups), overlap)
    unmatched = [topic for topic in subjects.ids.tolist() if topic not in ids and topic not in edited]
    retired = [
        topic
        for topic in unmatched
        if (topic in before if resized else not turned and _only_regrouped(subjects, topic, vectors, before))
    ]
    by_size = sorted(set(unmatched) - set(retired), key=lambda topic: subjects.counts[subjects.rows(topic)])
    retired += by_size[:-_MOST_SILENT]

    kept = subjects.select(~np.isin(subjects.ids, retired))
    splittable = np.intersect1d(ids, kept.ids if resized else kept.ids[~kept.was_silent])
    split_from: dict[int, int] = {}
    for group in np.flatnonzero(ids == SHARED):
        if not _is_mix_of_silent(kept, splittable, vectors[groups == group]):
            ids[group] = next_id + len(split_from)
            split_from[int(ids[group])] = int(subjects.ids[overlap[:, group].argmax()])
    return Lineage(ids, split_from, {topic: _heir(overlap[subjects.rows(topic)], ids) for topic in retired})


def starting_division(previous: Clustering, before: Ints, count: int | None, smallest: int) -> Ints:
    """Where KMeans starts: at topics that had a group or are back on air. Other segments are `SHARED`."""
    ids, sizes = np.unique(before, return_counts=True)
    returned = sizes >= _ON_AIR * len(before) * previous.subjects.peak_shares[previous.subjects.rows(ids)]
    starting = (np.isin(ids, previous.ids) | returned) & (sizes >= smallest) | (sizes == sizes.max())
    largest = ids[starting][np.argsort(-sizes[starting], kind="stable")][:count]
    return np.where(np.isin(before, largest), before, SHARED)


def _matched(subjects: Subjects, groups: Subjects, overlap: np.ndarray) -> Ints:
    """Of the pairs that are on one subject, those that keep the most segments under their ids."""
    same = (subjects.drifts(groups) < MAX_DRIFT) & (subjects.relative_fits(groups) >= _MIN_RELATIVE_FIT)
    gains = np.where(same, overlap, 0)
    ids = np.full(len(groups.ids), SHARED)
    for row, group in zip(*linear_sum_assignment(gains, maximize=True), strict=True):
        if gains[row, group]:
            ids[group] = subjects.ids[row]
    return ids


def _only_regrouped(subjects: Subjects, topic: int, vectors: Matrix, before: Ints) -> bool:
    """Whether a topic that has never been silent is on air as ever, and still on its subject."""
    newest = slice(-max(_FEWEST_NEWEST, round(_NEWEST_SHARE * len(before))), None)
    own = before[newest] == topic
    return (
        not subjects.was_silent[subjects.rows(topic)]
        and own.mean() >= _ON_AIR * subjects.peak_shares[subjects.rows(topic)]
        and subjects.drift(vectors[newest][own], before[newest][own]) < MAX_DRIFT
    )


def _is_mix_of_silent(subjects: Subjects, splittable: Ints, vectors: Matrix) -> bool:
    """Whether a group holds nothing new: topics that are silent, or have been, account for it."""
    if not len(subjects.ids):
        return False
    nearest = subjects.nearest(vectors)
    allowed = MAX_DRIFT * (1 + _SMALL_GROUP / len(vectors))
    return (
        np.isin(nearest, splittable).mean() < 0.5
        and subjects.drift(vectors, nearest) < allowed
        and subjects.relative_fit(vectors, nearest) >= _MIN_RELATIVE_FIT
    )


def _heir(overlap: np.ndarray, ids: Ints) -> int | None:
    group = overlap.argmax()
    return int(ids[group]) if overlap[group] > _HEIR_SHARE * overlap.sum() and ids[group] != SHARED else None
