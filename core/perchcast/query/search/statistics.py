"""What is usual in a state, from a sample of its segments."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from perchcast.concepts.batch import unit
from perchcast.state.identity import identity
from perchcast.state.store import State

_SAMPLE = 2000  # puts the centre within about 0.02 of the true one, for some 30 ms
_CENTRE_PRIOR = 5  # pulls the centre of a few segments towards zero, or it would cancel them


@dataclass(frozen=True)
class Statistics:
    """What all segments have in common says nothing of their subjects."""

    version: object
    segments: int
    words_a_segment: float
    centre: NDArray[np.float32]
    shares: dict[int, float]
    """For the leaves in the sample, the share of segments that have them."""

    def rarity(self, holders: float) -> float:
        """The inverse document frequency of what this many segments have."""
        return math.log(1 + self.segments / max(1, holders))

    def centred(self, vectors: NDArray[np.float32]) -> NDArray[np.float32]:
        """The directions in which unit vectors depart from the usual."""
        return unit(vectors - self.centre)


def current_statistics(state: State, known: Statistics | None) -> Statistics | None:
    """`known` while the state has changed little since, else a new one. A state with no segments has none."""
    if not (numbers := state.segments.numbers()):
        return None
    last, span = numbers[-1], len(numbers)
    version = identity(state).tree_id, last if span < _SAMPLE else -(last // _SAMPLE)
    if known is not None and known.version == version:
        return known
    sample = state.segments.many(np.linspace(last, numbers[0], min(span, _SAMPLE), dtype=int).tolist())
    means, leaves = [each.mean for each in sample], [each.leaf_nodes for each in sample]
    distinct, holders = np.unique(np.concatenate(list(map(np.unique, leaves))), return_counts=True)
    return Statistics(
        version,
        segments=round(span * len(means) / min(span, _SAMPLE)),  # corrections leave gaps in the numbers
        words_a_segment=sum(map(len, leaves)) / len(leaves),
        centre=directions(means).sum(axis=0) / (len(means) + _CENTRE_PRIOR),
        shares=dict(zip(distinct.tolist(), (holders / len(leaves)).tolist(), strict=True)),
    )


def directions(means: Sequence[bytes]) -> NDArray[np.float32]:
    """Stored mean vectors, as unit rows."""
    return unit(np.frombuffer(b"".join(means), np.int8).reshape(len(means), -1).astype(np.float32))
