"""One generation's way from a segment to its topic."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from perchcast.concepts.batch import SegmentBatch
from perchcast.concepts.contextual import ContextualConcepts
from perchcast.concepts.joint import JointConcepts
from perchcast.concepts.terms import TermConcepts
from perchcast.state.store import State
from perchcast.topics.space import Ints, Matrix, Space, nearest_centre
from perchcast.topics.subjects import Subjects

SHARED = -1
"""In place of an id, for a group that is a mix of known subjects. Each segment goes to the nearest one."""

_KEY = "clustering"
# The prefixes of stored arrays' names; part of the state format.
_PARTS: dict[type, str] = {
    JointConcepts: "joint.",
    ContextualConcepts: "contextual.",
    TermConcepts: "terms.",
    Space: "space.",
    Subjects: "subjects.",
}


class Placement(NamedTuple):
    """For each segment of a batch. `groups` are rows of the clustering's centres."""

    topics: Ints
    groups: Ints
    concepts: Matrix


@dataclass(frozen=True)
class Clustering:
    """Concepts, KMeans centres over them with an id for each, and the subjects of all topics."""

    concepts: JointConcepts | ContextualConcepts | TermConcepts
    space: Space
    subjects: Subjects
    ids: Ints
    centres: Matrix

    def place(self, batch: SegmentBatch) -> Placement:
        concepts = self.concepts.describe(batch)
        groups = nearest_centre(self.space.points(concepts), self.centres)
        return Placement(self.topics(batch.means, groups), groups, concepts)

    def topics(self, vectors: Matrix, groups: Ints) -> Ints:
        """Each segment's group's id, unless a topic with no group is nearest of all, and fits it."""
        topics = self.ids[groups]
        if not self._without_group.any() and SHARED not in self.ids:
            return topics
        nearest = self.subjects.nearest(vectors)
        claimed = self._without_group[self.subjects.rows(nearest)] & self.subjects.fit(vectors, nearest)
        return np.where(claimed | (topics == SHARED), nearest, topics)

    @cached_property
    def _without_group(self) -> np.ndarray:
        return ~np.isin(self.subjects.ids, self.ids)

    def save(self, state: State) -> None:
        """Make this the state's current clustering."""
        arrays = _arrays(self) | _arrays(self.concepts) | _arrays(self.space) | _arrays(self.subjects)
        state.arrays.set(_KEY, arrays)

    @classmethod
    def load(cls, state: State) -> "Clustering | None":
        """The state's current clustering, if it has one."""
        if (arrays := state.arrays.get(_KEY)) is None:
            return None
        if "anchors" in arrays:
            arrays |= _arrays(_subjects_of_format_1(arrays))
        concepts, space, subjects = (
            kind(*(arrays[prefix + field.name] for field in fields(kind)))
            for kind, prefix in _PARTS.items()
            if prefix + fields(kind)[0].name in arrays
        )
        return cls(concepts, space, subjects, arrays["ids"], arrays["centres"])


def stored_anchors(state: State) -> Ints:
    """Rows of topic id and segment number: the central segments that a clustering of format 1 noted."""
    return (state.arrays.get(_KEY) or {}).get("anchors", np.empty((0, 2), np.int64))


def _subjects_of_format_1(arrays: dict[str, np.ndarray]) -> Subjects:
    """Rough centroids, which serve where a topic's segments have all expired."""
    order = np.argsort(arrays["ids"])
    ids, directions, typical = (arrays[name][order] for name in ("ids", "directions", "typical"))
    shares = np.full(len(ids), 1 / len(ids), np.float32)
    return Subjects(ids, directions * typical[:, None], 0 * ids, typical / 2, shares, directions, typical)


def _arrays(part: Any) -> dict[str, np.ndarray]:
    values = {_PARTS.get(type(part), "") + field.name: getattr(part, field.name) for field in fields(part)}
    return {name: each for name, each in values.items() if isinstance(each, np.ndarray)}
