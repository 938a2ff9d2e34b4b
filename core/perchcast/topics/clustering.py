"""One generation's way from a segment to its topic."""

from dataclasses import dataclass, fields
from typing import NamedTuple

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from perchcast.concepts.contextual import ContextualConcepts
from perchcast.concepts.passages import Passages, unit
from perchcast.concepts.terms import TermConcepts
from perchcast.state.database import Database

Matrix = NDArray[np.float32]
Ints = NDArray[np.int64]


class Placement(NamedTuple):
    """For each segment of a batch."""

    topics: Ints
    confidences: Matrix
    concepts: Matrix


@dataclass(frozen=True)
class Clustering:
    """Concepts, and KMeans centres over them. Rows of `centres`, `directions` and `typical` follow `ids`."""

    concepts: ContextualConcepts | TermConcepts
    ids: Ints
    origin: Matrix
    centres: Matrix
    directions: Matrix
    """Each topic's mean word vector, less most of what all topics share."""
    typical: Matrix
    """The median cosine between a topic's segments and its direction."""
    anchors: Ints
    """Rows of topic id and segment number: what stands for a topic while it is silent."""

    def place(self, passages: Passages) -> Placement:
        """Confidence is how typical of its topic a segment is: 1 from the median up, and 0 if unrelated."""
        concepts = self.concepts.describe(passages)
        nearest = nearest_centre(features(concepts, self.origin), self.centres)
        cosines = np.einsum("ij,ij->i", passages.means, self.directions[nearest])
        return Placement(self.ids[nearest], np.clip(cosines / self.typical[nearest], 0, 1), concepts)

    def save(self, db: Database) -> None:
        """Make this the state's current clustering."""
        arrays = {field.name: getattr(self, field.name) for field in fields(self)[1:]}
        arrays |= {
            f"concepts.{field.name}": getattr(self.concepts, field.name) for field in fields(self.concepts)
        }
        packed = safetensors.numpy.save({name: np.ascontiguousarray(array) for name, array in arrays.items()})
        db.write("arrays", [("clustering", packed)])

    @classmethod
    def load(cls, db: Database) -> "Clustering | None":
        """The state's current clustering, if it has one."""
        if (packed := db.value("SELECT value FROM arrays WHERE key = 'clustering'")) is None:
            return None
        arrays = safetensors.numpy.load(packed)
        kind = TermConcepts if "concepts.matrix" in arrays else ContextualConcepts
        concepts = kind(*(arrays.pop(f"concepts.{field.name}") for field in fields(kind)))
        return cls(concepts, **arrays)


def softened(concepts: Matrix) -> Matrix:
    """Distances between the square roots of shares (Hellinger) suit KMeans. LSA's signed values stay."""
    return unit(concepts) if (concepts < 0).any() else np.sqrt(concepts)


def features(concepts: Matrix, origin: Matrix) -> Matrix:
    """What KMeans sees."""
    return unit(softened(concepts) - origin)


def nearest_centre(points: Matrix, centres: Matrix) -> Ints:
    """The row of each point's nearest centre."""
    return np.argmax(points @ centres.T - 0.5 * (centres**2).sum(axis=1), axis=1)
