"""Whether a segment's nearest neighbours are all too recent for chance.

If nothing changes in a stream, a neighbour is as likely to be old as young, whatever the language, the model
or the rate. So the share of the memory that is younger is uniform, and the test needs no fitted model.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import betainc

from perchcast.stories.memory import Neighbours
from perchcast.vectors.windows import Ints

# All were chosen on `benchmarks.stories --tuning`.
_RECENT = 0.15
_MIXED_COST = 0.5  # there are many more ways to pick a group with older neighbours among it
_NEW_LEAF_WORTH, _MOST_NEW_LEAVES = 0.5, 3
_LEAD_WORTH, _MOST_LEAD = 4, 0.25


class Surge(NamedTuple):
    """`evidence` counts powers of ten against chance; `slots` are the recent neighbours, nearest first."""

    evidence: float
    slots: Ints


def surge(neighbours: Neighbours) -> Surge:
    """The least likely group of two or more that makes up at least half of some k nearest.

    A group earns more if it shares new leaves, or is much nearer than anything old, since chance has few such
    groups to pick from.
    """
    slots, nearness, ages, new_leaves = neighbours
    best, recent = Surge(0, slots[:0]), 0
    for k, age in enumerate(ages.tolist(), 1):
        recent += age <= _RECENT
        for size in range(max(2, (k + 1) // 2), recent + 1):
            group = np.argsort(ages[:k], kind="stable")[:size]
            chance = betainc(size, k - size + 1, ages[group[-1]])
            lead = nearness[group].min() / max(nearness[ages > _RECENT].max(initial=nearness[-1]), 1e-3) - 1
            novelty = _NEW_LEAF_WORTH * min(new_leaves[group].min(), _MOST_NEW_LEAVES)
            novelty += _LEAD_WORTH * min(max(lead, 0), _MOST_LEAD)
            evidence = novelty - np.log10(chance) - _MIXED_COST * (size < k)
            if evidence > best.evidence:
                best = Surge(evidence, slots[np.sort(group)])
    return best
