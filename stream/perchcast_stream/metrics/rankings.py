"""The stories and storylines that the metrics name. They are read from the state when it is scraped."""

import statistics
from pathlib import Path

import msgspec

from perchcast.state.selection import Selection
from perchcast.state.store import State
from perchcast.text.zones import DAY

TOP, RECENT_STORIES = 10, 20
_LATEST_SEGMENTS = 101  # their median time stands for now, so that a few wrong dates do no harm


class Rankings(msgspec.Struct):
    """By id: the top groups' airtime in the stream's last day, the recent stories, and the words of both."""

    stories: dict[int, float] = {}
    storylines: dict[int, float] = {}
    transcripts: dict[int, int] = {}
    updated: dict[int, float] = {}
    headlines: dict[int, str] = {}
    names: dict[int, str] = {}


def read_rankings(folder: Path) -> Rankings:
    with State(folder) as state:
        state.freeze()
        day = Selection(
            since=statistics.median_high(state.segments.latest_times(_LATEST_SEGMENTS) or [0]) - DAY
        )
        stories, storylines = state.stories.ranked(day, limit=TOP), state.storylines.ranked(day, limit=TOP)
        recent = state.stories.latest_news(RECENT_STORIES)
        return Rankings(
            {row.id: seconds for row, seconds in stories},
            {row.id: seconds for row, seconds in storylines},
            {row.id: state.airtime.count_transcripts(Selection(story=row.id)) for row in recent},
            {row.id: row.updated for row in recent},
            {row.id: row.title for row in (*(row for row, _ in stories), *recent)},
            {row.id: row.title for row, _ in storylines},
        )
