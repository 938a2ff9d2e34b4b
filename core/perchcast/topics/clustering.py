"""One generation's way from a segment to its topic."""

from dataclasses import dataclass, fields
from typing import Any, NamedTuple

import numpy as np

from perchcast.concepts.batch import SegmentBatch
from perchcast.concepts.contextual import ContextualConcepts
from perchcast.concepts.joint import JointConcepts
from perchcast.concepts.terms import TermConcepts
from perchcast.state.store import State
from perchcast.topics.space import Ints, Matrix, Space, nearest_centre

_KEY = "clustering"
# The prefixes of stored arrays' names; part of the state format.
_PARTS: dict[type, str] = {
    JointConcepts: "joint.",
    ContextualConcepts: "contextual.",
    TermConcepts: "terms.",
    Space: "space.",
}


class Placement(NamedTuple):
    """For each segment of a batch."""

    topics: Ints
    confidences: Matrix
    concepts: Matrix


@dataclass(frozen=True)
class Clustering:
    """Concepts, and KMeans centres over them. Rows of `centres`, `directions` and `typical` follow `ids`."""

    concepts: JointConcepts | ContextualConcepts | TermConcepts
    space: Space
    ids: Ints
    centres: Matrix
    directions: Matrix
    """Each topic's mean word vector, less most of what all topics share."""
    typical: Matrix
    """The median cosine between a topic's segments and its direction."""
    anchors: Ints
    """Rows of topic id and segment number: what stands for a topic while it is silent."""

    def place(self, batch: SegmentBatch) -> Placement:
        """Confidence is how typical of its topic a segment is: 1 from the median up, and 0 if unrelated."""
        concepts = self.concepts.describe(batch)
        nearest = nearest_centre(self.space.points(concepts), self.centres)
        cosines = np.einsum("ij,ij->i", batch.means, self.directions[nearest])
        return Placement(self.ids[nearest], np.clip(cosines / self.typical[nearest], 0, 1), concepts)

    def save(self, state: State) -> None:
        """Make this the state's current clustering."""
        arrays = _arrays(self) | _arrays(self.concepts) | _arrays(self.space)
        state.arrays.set(_KEY, arrays)

    @classmethod
    def load(cls, state: State) -> "Clustering | None":
        """The state's current clustering, if it has one."""
        if (arrays := state.arrays.get(_KEY)) is None:
            return None
        concepts, space = (
            kind(*(arrays.pop(prefix + field.name) for field in fields(kind)))
            for kind, prefix in _PARTS.items()
            if prefix + fields(kind)[0].name in arrays
        )
        return cls(concepts, space, **arrays)


def _arrays(part: Any) -> dict[str, np.ndarray]:
    values = {_PARTS.get(type(part), "") + field.name: getattr(part, field.name) for field in fields(part)}
    return {name: each for name, each in values.items() if isinstance(each, np.ndarray)}
