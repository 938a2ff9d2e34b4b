"""The stories and storylines with most airtime just now, for the metrics."""

import statistics
import time
from typing import NamedTuple

import msgspec

from perchcast.records import Story
from perchcast.state.selection import Selection
from perchcast.state.store import State
from perchcast.state.storylines import StorylineRow

_STORIES, _DAY = 10, 86_400
_LATEST_SEGMENTS = 101  # their median time stands for now, so that a few wrong dates do no harm
_TIME_SHARE = 0.01  # a ranking is reused for so long that it takes at most this share of the time


class Top(NamedTuple):
    """Each with its airtime in the stream's last day."""

    stories: list[Story]
    storylines: list[tuple[StorylineRow, float]]


class TopNews:
    def __init__(self, state: State) -> None:
        self._state, self._top, self._expires = state, Top([], []), 0.0

    def __call__(self) -> Top:
        if (started := time.monotonic()) >= self._expires:
            now = statistics.median_high(self._state.segments.latest_times(_LATEST_SEGMENTS) or [0])
            day = Selection(since=now - _DAY)
            ranked = self._state.stories.ranked(day, "airtime", _STORIES, everything=False)
            stories = [msgspec.structs.replace(story, airtime=seconds) for story, seconds in ranked]
            self._top = Top(stories, self._state.storylines.ranked(day)[:_STORIES])
            self._expires = started + (time.monotonic() - started) / _TIME_SHARE
        return self._top
