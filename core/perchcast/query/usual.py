"""What is usual: as much as the week before had, for the same airtime of news.

Alerts, rising names, rising stories and watches all go by this.
"""

from dataclasses import replace
from typing import NamedTuple

from perchcast.state.selection import Selection
from perchcast.state.store import State

BASELINE_DAYS = 7
MOST_SEGMENTS_READ = 5000
"""Where the text itself must be read, the week's latest segments stand for it."""


class Baseline(NamedTuple):
    """The days before a period, and their seconds of news."""

    selection: Selection
    seconds: float

    def usual(self, amount: float, seconds: float) -> float:
        """What `amount` in these days comes to in so many seconds of news."""
        return amount * seconds / self.seconds


def baseline(state: State, period: Selection, most_segments: int | None = None) -> Baseline | None:
    """None if no news was recorded in the week before the period."""
    assert period.since is not None
    week = replace(period, since=state.zone.next_day(period.since, -BASELINE_DAYS), until=period.since)
    for oldest in state.segments.aired(week, 1, most_segments) if most_segments else ():
        week = replace(week, since=oldest.time)
    return Baseline(week, seconds) if (seconds := news_seconds(state, week)) else None


def news_seconds(state: State, selection: Selection) -> float:
    """Of all subjects, in the selection's period, sources and language."""
    aired = replace(selection.period, sources=selection.sources, languages=selection.languages)
    return state.airtime.seconds_by(aired, "routine").get(None, 0)
