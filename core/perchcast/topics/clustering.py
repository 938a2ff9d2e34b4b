"""One generation's way from a segment to its topic."""

from dataclasses import dataclass, fields
from typing import Any, NamedTuple

import numpy as np

from perchcast.concepts.batch import SegmentBatch
from perchcast.concepts.contextual import ContextualConcepts
from perchcast.concepts.joint import JointConcepts
from perchcast.concepts.terms import TermConcepts
from perchcast.topics.space import Ints, Matrix, Space, nearest_centre
from perchcast.topics.subjects import Subjects

SHARED = -1
"""In place of an id, for a group that is a mix of known subjects. Each segment goes to the nearest one."""

# A silent topic takes a segment only if its cosine leads that of every topic on air by this much.
_SILENT_LEAD = 0.05
# The prefixes of stored arrays' names; part of the state format.
_PARTS: dict[type, str] = {
    JointConcepts: "joint.",
    ContextualConcepts: "contextual.",
    TermConcepts: "terms.",
    Space: "space.",
    Subjects: "subjects.",
}


class Placement(NamedTuple):
    """For each segment of a batch."""

    topics: Ints
    concepts: Matrix
    residuals: Matrix
    """For the change detector. The rough centroids of format 1 give zeros."""


@dataclass(frozen=True)
class Clustering:
    """Concepts, KMeans centres over them with an id for each, and the subjects of all topics."""

    concepts: JointConcepts | ContextualConcepts | TermConcepts
    space: Space
    subjects: Subjects
    ids: Ints
    centres: Matrix
    usual_residual: Matrix
    """How the sample lay beside its topics' centroids, on average."""

    def place(self, batch: SegmentBatch) -> Placement:
        concepts = self.concepts.describe(batch)
        groups = nearest_centre(self.space.points(concepts), self.centres)
        topics = topics_of(self.subjects, self.ids, batch.means, groups)
        residuals = (
            group_residuals(self.subjects, self.ids[groups], topics, batch.means) - self.usual_residual
        )
        return Placement(topics, concepts, residuals * self.subjects.counts.any())

    def to_arrays(self) -> dict[str, np.ndarray]:
        return _arrays(self) | _arrays(self.concepts) | _arrays(self.space) | _arrays(self.subjects)

    @classmethod
    def from_arrays(cls, arrays: dict[str, np.ndarray]) -> "Clustering":
        if "anchors" in arrays:
            arrays |= _arrays(_subjects_of_format_1(arrays))
            arrays["usual_residual"] = np.zeros_like(arrays["directions"][0])
        concepts, space, subjects = (
            kind(
                **{
                    name.removeprefix(prefix): each
                    for name, each in arrays.items()
                    if name.startswith(prefix)
                }
            )
            for kind, prefix in _PARTS.items()
            if prefix + fields(kind)[0].name in arrays
        )
        return cls(concepts, space, subjects, arrays["ids"], arrays["centres"], arrays["usual_residual"])


def topics_of(subjects: Subjects, ids: Ints, vectors: Matrix, groups: Ints) -> Ints:
    """The id of each segment's group, unless a topic with no group is clearly the nearest, and fits it."""
    topics, named = ids[groups], ids[ids != SHARED]
    if len(named) == len(ids) == len(subjects.ids):
        return topics
    silent = np.ones(len(subjects.ids), bool)
    silent[subjects.rows(named)] = False
    nearest = subjects.nearest(vectors)
    cosines, rows = subjects.cosines(vectors), subjects.rows(nearest)
    lead = cosines[np.arange(len(rows)), rows] - cosines[:, ~silent].max(axis=1, initial=-1)
    claimed = silent[rows] & (lead >= _SILENT_LEAD) & subjects.fit(vectors, nearest)
    return np.where(claimed | (topics == SHARED), nearest, topics)


def group_residuals(subjects: Subjects, group_ids: Ints, topics: Ints, vectors: Matrix) -> Matrix:
    """From the centroid of each segment's group, so that the return of silent topics is a change too."""
    return vectors - subjects.centroids[subjects.rows(np.where(group_ids == SHARED, topics, group_ids))]


def _subjects_of_format_1(arrays: dict[str, np.ndarray]) -> Subjects:
    """Rough centroids, which serve where a topic's segments have all expired."""
    order = np.argsort(arrays["ids"])
    ids, directions, typical = (arrays[name][order] for name in ("ids", "directions", "typical"))
    shares = np.full(len(ids), 1 / len(ids), np.float32)
    return Subjects(
        ids, directions * typical[:, None], 0 * ids, typical / 2, shares, ids < 0, directions, typical
    )


def _arrays(part: Any) -> dict[str, np.ndarray]:
    values = {_PARTS.get(type(part), "") + each.name: getattr(part, each.name) for each in fields(part)}
    return {name: each for name, each in values.items() if isinstance(each, np.ndarray)}
