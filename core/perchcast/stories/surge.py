"""Whether a segment's nearest neighbours are all too recent for chance.

If nothing changes in a stream, a neighbour is as likely to be old as young, whatever the language, the model
or the rate. So the share of the memory that is younger is uniform, and the test needs no fitted model.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import betainc

from perchcast.stories.memory import Neighbours

# All were chosen on `benchmarks.stories --tuning`.
_NEAREST = 12
_RECENT = 0.15
_MIXED_COST = 0.5  # there are many more ways to pick a group with older neighbours among it
_NOVELTY_SLOPE, _MOST_NOVELTY = 4, 1.5


class Surge(NamedTuple):
    """`evidence` counts powers of ten against chance; `slots` are the recent neighbours, nearest first."""

    evidence: float
    slots: NDArray[np.int64]


def surge(neighbours: Neighbours) -> Surge:
    """The least likely group of two or more that makes up at least half of some k nearest.

    A group that is nearer than anything old earns more, since chance rarely has such groups to pick from.
    """
    slots, similarities, ages = neighbours
    best = Surge(0, slots[:0])
    recent = ages <= _RECENT
    counts = np.cumsum(recent[:_NEAREST])
    for k in np.flatnonzero(recent[:_NEAREST] & (counts >= 2) & (2 * counts > np.arange(len(counts)))) + 1:
        old = max(similarities[recent.argmin() if not recent.all() else -1], 1e-3)
        youngest = np.argsort(ages[:k], kind="stable")
        for size in range(max(2, (k + 1) // 2), counts[k - 1] + 1):
            group = np.sort(youngest[:size])
            chance = betainc(size, k - size + 1, ages[youngest[size - 1]])
            novelty = np.clip(_NOVELTY_SLOPE * (similarities[group[-1]] / old - 1), 0, _MOST_NOVELTY)
            evidence = novelty - np.log10(chance) - _MIXED_COST * (size < k)
            if evidence > best.evidence:
                best = Surge(evidence, slots[group])
    return best
