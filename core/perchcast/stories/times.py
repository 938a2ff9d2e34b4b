"""When a story ran, judged from its segments' times alone. Their order of arrival does not matter."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from perchcast.text.zones import DAY

WRONG_DATE_SECONDS = 300 * DAY  # this far from all its other airings, a date is more likely wrong than not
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
    ordered = sorted(airings)
    gaps = [
        place
        for place in range(1, len(ordered))
        if ordered[place][0] - ordered[place - 1][0] > WRONG_DATE_SECONDS
    ]
    runs = [ordered[first:end] for first, end in pairwise([0, *gaps, len(ordered)])]
    believed = max(runs, key=lambda run: (run[0][0] <= now + DAY, len(run), run[0][0]))
    repeats = [time for time, is_repeat in believed if is_repeat]
    originals = [time for time, is_repeat in believed if not is_repeat] or repeats[:1]
    stale = 0
    if (
        repeats and repeats[-1] - repeats[0] > STALE_SECONDS
    ):  # otherwise the original's date may be the wrong one
        stale = sum(
            bisect_left(originals, t - STALE_SECONDS) == bisect_right(originals, t + STALE_SECONDS)
            for t in repeats
        )
    return Times(believed[0][0], believed[-1][0], stale)
