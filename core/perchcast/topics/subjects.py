"""What each topic id stands for, in the model's own space, which no re-clustering changes."""

from dataclasses import dataclass, fields

import numpy as np

from perchcast.concepts.batch import unit
from perchcast.topics.space import Ints, Matrix, nearest_centre

# The squared distance between two centroids from which they are different subjects. Chosen on the training
# splits of AG News and R8, where two classes lie 0.15 to 0.6 apart.
MAX_DRIFT = 0.06
# A centroid learns from this many segments, and is then fixed, so that small steps cannot add up to a drift.
_SETTLED_COUNT = 200
_OUTLIER_QUANTILE = 0.05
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
    directions: Matrix
    """For confidences: the topic's latest mean, less most of what all topics share."""
    typical: Matrix
    """The median cosine between the topic's segments and its direction."""

    @classmethod
    def of(cls, vectors: Matrix, topics: Ints) -> "Subjects":
        """The subjects of segments that have these topics."""
        ids, groups, counts = np.unique(topics, return_inverse=True, return_counts=True)
        members = [vectors[groups == group] for group in range(len(ids))]
        centroids = np.stack([each.mean(axis=0) for each in members])
        shared = unit(vectors.mean(axis=0))
        directions = unit(centroids - _SHARED_PART * np.outer(centroids @ shared, shared))
        typical = [max(np.median(each @ own), 1e-3) for each, own in zip(members, directions, strict=True)]
        return cls(
            ids,
            centroids,
            counts,
            np.array([_threshold(each) for each in members], np.float32),
            (counts / len(topics)).astype(np.float32),
            directions,
            np.array(typical, np.float32),
        )

    def rows(self, topics: Ints) -> Ints:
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
            added = 0 if self.counts[old] >= _SETTLED_COUNT else heard.counts[row]
            weights = [self.counts[old], added]
            new.centroids[row] = np.average([self.centroids[old], heard.centroids[row]], 0, weights)
            new.thresholds[row] = np.average([self.thresholds[old], heard.thresholds[row]], 0, weights)
            new.counts[row] = sum(weights)
            new.peak_shares[row] = max(self.peak_shares[old], heard.peak_shares[row])
        return new.with_others(self)

    def nearest(self, vectors: Matrix) -> Ints:
        """The topic whose centroid is nearest to each vector."""
        return self.ids[nearest_centre(vectors, self.centroids)]

    def fit(self, vectors: Matrix, topics: Ints) -> np.ndarray:
        """Whether each vector is no outlier of its topic."""
        rows = self.rows(topics)
        return np.vecdot(vectors, unit(self.centroids[rows])) >= self.thresholds[rows]

    def drift(self, vectors: Matrix, topics: Ints) -> float:
        """The squared distance from some segments' mean to that of their topics' centroids, less chance."""
        rows, counts = np.unique(self.rows(topics), return_counts=True)
        shares, centroids, mean = counts / len(topics), self.centroids[rows], vectors.mean(axis=0)
        chance = _sampling_error(mean, len(vectors)) + shares**2 @ _sampling_error(
            centroids, self.counts[rows]
        )
        return float(np.sum((mean - shares @ centroids) ** 2) - chance)

    def drifts(self, groups: "Subjects") -> Matrix:
        """`drift` from each of these to each of the groups."""
        lengths, other_lengths = (np.vecdot(each.centroids, each.centroids) for each in (self, groups))
        own = lengths - _sampling_error(self.centroids, self.counts)
        other = other_lengths - _sampling_error(groups.centroids, groups.counts)
        return own[:, None] + other - 2 * self.centroids @ groups.centroids.T

    def confidences(self, vectors: Matrix, topics: Ints) -> Matrix:
        """How typical of its topic each vector is: 1 from the median up, and 0 if unrelated."""
        rows = self.rows(topics)
        return np.clip(np.vecdot(vectors, self.directions[rows]) / self.typical[rows], 0, 1)


def _sampling_error(means: Matrix, counts: Ints | int) -> Matrix:
    """The expected squared error of a mean of unit vectors."""
    return (1 - np.vecdot(means, means)) / np.maximum(counts - 1, 1)


def _threshold(members: Matrix) -> float:
    """Each member is compared with the mean of the others, as a later segment will be."""
    if len(members) == 1:
        return 0.5
    return float(np.quantile(np.vecdot(members, unit(members.sum(axis=0) - members)), _OUTLIER_QUANTILE))
