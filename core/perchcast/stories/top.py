"""The stories with most airtime just now, for the metrics."""

import statistics
import time

import msgspec

from perchcast.records import Story
from perchcast.state.selection import Selection
from perchcast.state.store import State

_STORIES, _DAY = 10, 86_400
_LATEST_SEGMENTS = 101  # their median time stands for now, so that a few wrong dates do no harm
_TIME_SHARE = 0.01  # a ranking is reused for so long that it takes at most this share of the time


class TopStories:
    """Call it for the top news stories of the stream's last day, each with its airtime in that day."""

    def __init__(self, state: State) -> None:
        self._state, self._stories, self._expires = state, list[Story](), 0.0

    def __call__(self) -> list[Story]:
        if (started := time.monotonic()) >= self._expires:
            now = statistics.median_high(self._state.segments.latest_times(_LATEST_SEGMENTS) or [0])
            ranked = self._state.stories.ranked(
                Selection(since=now - _DAY), "airtime", _STORIES, everything=False
            )
            self._stories = [msgspec.structs.replace(story, airtime=seconds) for story, seconds in ranked]
            self._expires = started + (time.monotonic() - started) / _TIME_SHARE
        return self._stories
