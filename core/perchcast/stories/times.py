"""When a story ran, judged from its segments' times alone. Their order of arrival does not matter."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

_DAY = 86_400
WRONG_DATE_SECONDS = 300 * _DAY  # this far from all its other airings, a date is more likely wrong than not
STALE_SECONDS = 36 * 3600  # a rolling channel shows a report for a day; an advert runs for weeks


class Times(NamedTuple):
    first_seen: float
    last_seen: float
    stale_repeats: int
    """The repeats that aired long before or after every original."""


def story_times(airings: Sequence[tuple[float, bool]], now: float) -> Times:
    """From each segment's event time, and whether it is a repeat. Dates that look wrong are left out.

    >>> story_times([(0, False), (1.7e9, True), (1.7e9 + 60, False), (4e9, True)], now=1.8e9)
    Times(first_seen=1700000000.0, last_seen=1700000060.0, stale_repeats=0)
    """
    ordered = np.array(sorted(airings), np.float64)
    runs = np.split(ordered, np.flatnonzero(np.diff(ordered[:, 0]) > WRONG_DATE_SECONDS) + 1)
    believed = max(runs, key=lambda run: (run[0, 0] <= now + _DAY, len(run), run[0, 0]))
    times, is_repeat = believed[:, 0], believed[:, 1] > 0
    repeats, originals = times[is_repeat], times[:1] if is_repeat.all() else times[~is_repeat]
    stale = 0
    if len(repeats) and np.ptp(repeats) > STALE_SECONDS:  # otherwise the original's date may be the wrong one
        earliest = np.searchsorted(originals, repeats - STALE_SECONDS)
        stale = int(np.sum(earliest == np.searchsorted(originals, repeats + STALE_SECONDS, "right")))
    return Times(float(times[0]), float(times[-1]), stale)
