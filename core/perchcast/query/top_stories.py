"""A period's stories page by page, each with its sources and a curve of its airtime."""

import dataclasses
from typing import NamedTuple

import msgspec

from perchcast.query.airtime import usual_span
from perchcast.query.filters import Filter
from perchcast.query.headlines import story_headline
from perchcast.query.stories import Sort
from perchcast.records import Story
from perchcast.state.selection import Selection
from perchcast.state.store import State
from perchcast.text.clock import moment

_MOST_POINTS = 32
_ROUND_SECONDS = (60, 600, 3600, 6 * 3600, 86_400, 2 * 86_400, 7 * 86_400)


class RankedStory(msgspec.Struct):
    """`airtime`, `sources` and `curve` count only what passes the filter. The largest source comes first."""

    story: int
    headline: str
    airtime: float
    sources: list[str]
    curve: list[float]
    first_seen: str
    last_seen: str
    routine: bool
    muted: bool
    merged_into: int | None


class Ranking(msgspec.Struct):
    """Each point of a curve is the airtime in `curve_seconds`. All curves start at `curve_start`."""

    total: int
    offset: int
    curve_start: str | None
    curve_seconds: float | None
    stories: list[RankedStory]


def ranking(
    state: State,
    where: Filter,
    sort: Sort,
    offset: int,
    limit: int,
    *,
    everything: bool = False,
    name: str = "",
) -> Ranking:
    """The same stories, order and airtime as `listed` gives. A `name` must be in the headline or the id."""
    selection = where.selection(state)
    stories = state.stories.ranked(selection, sort, offset + limit, everything=everything, name=name)
    if (curves := Curves.within(state, selection)) is None:
        return Ranking(0, offset, None, None, [])
    page = [_ranked(state, *each, selection, curves) for each in stories[offset:]]
    total = state.stories.count(selection, everything=everything, name=name)
    return Ranking(total, offset, moment(curves.start), curves.width, page)


class Curves(NamedTuple):
    """The points that the curves of one list share."""

    start: float
    width: float
    points: int

    @classmethod
    def within(cls, state: State, selection: Selection) -> "Curves | None":
        if (span := usual_span(state, selection)) is None:
            return None
        first, last = span
        fitting = (each for each in _ROUND_SECONDS if last // each - first // each < _MOST_POINTS)
        width = next(fitting, (last - first) // (_MOST_POINTS - 1) + 1)
        start = state.zone.day_start(first) if width == 86_400 else first // width * width
        return cls(start, width, int((last - start) // width) + 1)

    def of(self, state: State, selection: Selection) -> list[float]:
        bins = state.airtime.binned(selection, self.start, self.width)
        return [round(bins.get(point, 0.0), 1) for point in range(self.points)]


def _ranked(state: State, story: Story, airtime: float, selection: Selection, curves: Curves) -> RankedStory:
    own = dataclasses.replace(selection, story=story.story)
    return RankedStory(
        story.story,
        story_headline(state, story, selection),
        round(airtime, 1),
        list(filter(None, state.airtime.sources(own))),
        curves.of(state, own),
        story.first_seen,
        story.last_seen,
        story.routine,
        story.muted,
        story.merged_into,
    )
