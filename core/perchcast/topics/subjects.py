"""What each topic id stands for, in the model's own space, which no re-clustering changes."""

from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np

from perchcast.concepts.batch import unit
from perchcast.topics.space import Ints, Matrix, nearest_centre

# The cosine distance from which two centroids are different subjects. Chosen on the training splits of
# AG News and R8, whose closest classes lie 0.2 apart.
MAX_DRIFT = 0.16
# A centroid is fixed, so that small steps cannot add up to a drift. Only one that rests on few segments
# is estimated again, each time that there are twice as many.
_SETTLED_COUNT = 100
_SHORTEST_SQUARED = 0.2  # two centroids of the broadest classes; below it, the estimate is all noise
_LEAST_LEAD = 0.05  # about what the broadest classes have
_OUTLIER_QUANTILE, _LEAST_TYPICAL = 0.05, 0.2
_SHARED_PART = 0.8  # taking all of it away would leave a lone topic no direction


@dataclass(frozen=True)
class Subjects:
    """A row for each topic, heard or silent, in order of id. It holds no text, so it outlasts retention."""

    ids: Ints
    centroids: Matrix
    """The mean of the unit vectors of the topic's first segments."""
    counts: Ints
    """How many those were. It is 0 for a clustering of format 1, which kept no centroids."""
    thresholds: Matrix
    """A segment whose cosine with the centroid is lower is an outlier."""
    peak_shares: Matrix
    """The largest share of a sample that the topic has had."""
    was_silent: np.ndarray
    """Whether a generation has ever had no group for the topic."""
    directions: Matrix
    """For confidences: the topic's latest mean, less most of what all topics share."""
    typical: Matrix
    """The median cosine between the topic's segments and its direction; at least that of all segments."""

    @classmethod
    def of(cls, vectors: Matrix, topics: Ints) -> "Subjects":
        """The subjects of segments that have these topics."""
        ids, groups, counts = np.unique(topics, return_inverse=True, return_counts=True)
        members = [vectors[groups == group] for group in range(len(ids))]
        centroids = np.stack([each.mean(axis=0) for each in members])
        shared = unit(vectors.mean(axis=0))

        def own_part(means: Matrix) -> Matrix:
            return unit(means - _SHARED_PART * np.outer(means @ shared, shared))

        # Each segment is compared with the others of its topic, as a later one will be.
        cosines = np.vecdot(vectors, own_part(centroids[groups] * counts[groups, None] - vectors))
        typical = [np.median(cosines[groups == group]) for group in range(len(ids))]
        return cls(
            ids,
            centroids,
            counts,
            np.array([_threshold(each) for each in members], np.float32),
            (counts / len(topics)).astype(np.float32),
            np.zeros(len(ids), bool),
            own_part(centroids),
            np.maximum(typical, max(np.median(cosines), _LEAST_TYPICAL)).astype(np.float32),
        )

    def rows(self, topics: Ints | int) -> Ints:
        return np.searchsorted(self.ids, topics)

    def select(self, rows: np.ndarray) -> "Subjects":
        """Those in these rows, which are a mask or in order."""
        return Subjects(*(getattr(self, field.name)[rows] for field in fields(self)))

    def with_others(self, others: "Subjects") -> "Subjects":
        """These, and those of the others that have other ids."""
        _, rows = np.unique(np.concatenate([self.ids, others.ids]), return_index=True)
        names = [field.name for field in fields(self)]
        return Subjects(*(np.concatenate([getattr(self, n), getattr(others, n)])[rows] for n in names))

    def updated(self, heard: "Subjects") -> "Subjects":
        """After a sample with the subjects `heard`. New ones are added, and silent ones stay as they are."""
        new, known = heard.select(np.arange(len(heard.ids))), np.isin(heard.ids, self.ids)
        for row, old in zip(np.flatnonzero(known), self.rows(heard.ids[known]), strict=True):
            if self.counts[old] >= _SETTLED_COUNT or heard.counts[row] < 2 * self.counts[old]:
                new.centroids[row], new.counts[row] = self.centroids[old], self.counts[old]
                new.thresholds[row] = self.thresholds[old]
            new.peak_shares[row] = max(self.peak_shares[old], heard.peak_shares[row])
            new.was_silent[row] = self.was_silent[old]
        return new.with_others(replace(self, was_silent=np.ones_like(self.was_silent)))

    def nearest(self, vectors: Matrix) -> Ints:
        """The topic whose centroid is nearest to each vector."""
        return self.ids[nearest_centre(vectors, self.centroids)]

    def fit(self, vectors: Matrix, topics: Ints) -> np.ndarray:
        """Whether each vector is no outlier of its topic."""
        rows = self.rows(topics)
        return np.vecdot(vectors, unit(self.centroids[rows])) >= self.thresholds[rows]

    def cosines(self, vectors: Matrix) -> Matrix:
        """A row for each vector, and a column for each topic."""
        return vectors @ unit(self.centroids).T

    def relative_fit(self, vectors: Matrix, topics: Ints) -> float:
        """How near some segments lie to their topics: 0 is as other topics do, and 1 as the founding ones."""
        rows, (unrelated, lead) = self.rows(topics), self._fit_scale
        return float((np.vdot(vectors, self.centroids[rows]) - unrelated[rows].sum()) / lead[rows].sum())

    def relative_fits(self, groups: "Subjects") -> np.ndarray:
        """Of each of the groups, in columns, to each of these."""
        unrelated, lead = self._fit_scale
        return (self.centroids @ groups.centroids.T - unrelated[:, None]) / lead[:, None]

    @cached_property
    def _fit_scale(self) -> tuple[Matrix, Matrix]:
        """Each centroid's mean product with the others, and how much more a segment on its subject gives."""
        squared = np.vecdot(self.centroids, self.centroids)
        unrelated = (self.centroids @ self.centroids.sum(axis=0) - squared) / max(len(self.ids) - 1, 1)
        own = squared - _sampling_error(self.centroids, self.counts)
        return unrelated, np.maximum(own - unrelated, _LEAST_LEAD).astype(np.float32)

    def drift(self, vectors: Matrix, topics: Ints) -> float:
        """How far some segments' mean lies from that of their topics' centroids."""
        rows, counts = np.unique(self.rows(topics), return_counts=True)
        shares, centroids, mean = counts / len(topics), self.centroids[rows], vectors.mean(axis=0)
        mix = shares @ centroids
        chance = _sampling_error(mean, len(vectors)) + shares**2 @ _sampling_error(
            centroids, self.counts[rows]
        )
        return float(_drift(mean @ mean + mix @ mix, mean @ mix, chance))

    def drifts(self, groups: "Subjects") -> Matrix:
        """From each of these to each of the groups."""
        lengths = [np.vecdot(each.centroids, each.centroids) for each in (self, groups)]
        errors = [_sampling_error(each.centroids, each.counts) for each in (self, groups)]
        return _drift(np.add.outer(*lengths), self.centroids @ groups.centroids.T, np.add.outer(*errors))

    def confidences(self, vectors: Matrix, topics: Ints) -> Matrix:
        """How typical of its topic each vector is: 1 from the median up, and 0 if unrelated."""
        rows = self.rows(topics)
        return np.clip(np.vecdot(vectors, self.directions[rows]) / self.typical[rows], 0, 1)


def _drift(squared_lengths: Matrix, products: Matrix, chance: np.ndarray) -> Matrix:
    """The cosine distance between two means of like length, less what small samples add by chance."""
    return (squared_lengths - 2 * products - chance) / np.maximum(squared_lengths - chance, _SHORTEST_SQUARED)


def _sampling_error(means: Matrix, counts: Ints | int) -> Matrix:
    """The expected squared error of a mean of unit vectors."""
    return (1 - np.vecdot(means, means)) / np.maximum(counts - 1, 1)


def _threshold(members: Matrix) -> float:
    """Each member is compared with the mean of the others, as a later segment will be."""
    if len(members) == 1:
        return 0.5
    return float(np.quantile(np.vecdot(members, unit(members.sum(axis=0) - members)), _OUTLIER_QUANTILE))
