"""Find new subjects that KMeans would pass over, since they are small or lie near an old one."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from perchcast.concepts.batch import unit
from perchcast.topics.space import Ints, Matrix
from perchcast.topics.subjects import MAX_DRIFT, Subjects

_RECENT_SEGMENTS = 1000

# Tuned on January's TV and on the training posts of 20 Newsgroups.
_FEWEST_SEGMENTS, _RECENT_GROUPS, _MOST_NEW = 15, (3, 6, 12), 20
_ROUNDS = 3
_DRIFT_FROM_YOUNG = 0.5  # every part of a new subject is new too, and must not become a topic of its own
# A subject is new if four fifths of its segments came within this share of the sample. In a stream whose
# subjects do not change, none is.
_BURST_SHARE = 0.4


def recent_count(sample: int) -> int:
    """How many of a sample's segments are recent."""
    return min(_RECENT_SEGMENTS, round(_BURST_SHARE * sample))


def still_airing(ids: Ints, topics: Ints) -> Ints:
    """Those of these topics that have enough of a sample's recent segments."""
    recent = topics[len(topics) - recent_count(len(topics)) :]
    return ids[(ids[:, None] == recent).sum(axis=1) >= _FEWEST_SEGMENTS]


def new_subjects(
    known: Subjects,
    founded: Ints,
    vectors: Matrix,
    topics: Ints,
    storylines: Sequence[int | None],
    next_id: int,
    seed: int,
) -> Iterator[tuple[Subjects, int]]:
    """Each new subject, with the topic that had most of its segments. `vectors` are in order of arrival."""
    own_cosines = np.vecdot(vectors, unit(known.centroids)[known.rows(topics)])
    first_id, topics = next_id, topics.copy()
    for members in sorted(_candidates(vectors, storylines, seed), key=len, reverse=True):
        first = members[0]
        for _ in range(_ROUNDS):  # as in KMeans, with the other centres held still
            cosines = vectors @ unit(vectors[members].mean(axis=0))
            claimed = np.flatnonzero(cosines >= own_cosines)
            if len(members := claimed[claimed >= first]) < _FEWEST_SEGMENTS:
                break
        else:
            subject = Subjects.of(vectors, np.where(np.isin(np.arange(len(vectors)), members), next_id, -1))
            subject = subject.select(subject.ids == next_id)
            is_young = np.isin(known.ids, founded) | (known.ids >= first_id)
            needed = np.where(is_young, _DRIFT_FROM_YOUNG, MAX_DRIFT)
            if _is_burst(claimed, len(vectors)) and (known.drifts(subject)[:, 0] >= needed).all():
                subject = replace(subject, was_silent=np.ones(1, bool))  # so that no regrouping retires it
                yield subject, int(np.bincount(topics[members]).argmax())
                known = known.with_others(subject)
                own_cosines[claimed] = cosines[claimed]
                topics[claimed] = next_id
                next_id += 1
        if next_id - first_id == _MOST_NEW:
            return


def _candidates(vectors: Matrix, storylines: Sequence[int | None], seed: int) -> Iterator[Ints]:
    """The large storylines, and clusters of the recent segments at several scales."""
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning

    lines = np.array([-1 if each is None else each for each in storylines])
    numbers, sizes = np.unique(lines[lines >= 0], return_counts=True)
    yield from (np.flatnonzero(lines == each) for each in numbers[sizes >= _FEWEST_SEGMENTS])
    first = len(vectors) - recent_count(len(vectors))
    for count in (each for each in _RECENT_GROUPS if each * _FEWEST_SEGMENTS <= len(vectors) - first):
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # copies of one text
            groups = KMeans(count, n_init=1, max_iter=30, random_state=seed).fit_predict(vectors[first:])
        yield from (first + np.flatnonzero(groups == each) for each in np.unique(groups))


def _is_burst(places: Ints, sampled: int) -> bool:
    most = round(0.8 * len(places))
    return bool((places[most - 1 :] - places[: len(places) - most + 1]).min() <= _BURST_SHARE * sampled)
