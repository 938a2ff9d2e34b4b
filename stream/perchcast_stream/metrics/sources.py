"""How often each source usually sends, so that an alert can tell when one has gone silent."""

from itertools import pairwise
from typing import NamedTuple

from perchcast.state.store import State

_DAY = 86_400
_SLOT_SECONDS = 300  # shorter pauses do not matter
_OUTAGE_FACTOR = 4  # a weekend is three times a daily programme's pause, and is no outage


class Habit(NamedTuple):
    """`pause` is the longest usual time between transcripts. It is None until a source has sent for a day."""

    heard: float
    pause: float | None = None


def habits(state: State, now: float, limit: int) -> dict[str, Habit]:
    """Of the sources that were most often active in the last week, by time of arrival."""
    arrivals = state.transcripts.arrivals(now - 7 * _DAY, _SLOT_SECONDS)
    busiest = sorted(arrivals, key=lambda source: -len(arrivals[source]))[:limit]
    return {source: habit(arrivals[source]) for source in busiest}


def habit(times: list[float]) -> Habit:
    """A pause far longer than the third longest was an outage, and must not hide the next one."""
    if times[-1] - times[0] < _DAY:
        return Habit(times[-1])
    longest = sorted(later - earlier for earlier, later in pairwise(times))[-3:]
    return Habit(times[-1], max(pause for pause in longest if pause <= _OUTAGE_FACTOR * longest[0]))
