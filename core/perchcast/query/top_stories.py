"""A period's stories page by page, each with its sources and a curve of its airtime."""

import dataclasses

import msgspec

from perchcast.query.airtime import usual_span
from perchcast.query.filters import Filter
from perchcast.query.stories import Sort, headline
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
    state: State, where: Filter, sort: Sort, offset: int, limit: int, *, everything: bool = False
) -> Ranking:
    """The same stories, order and airtime as `listed` gives."""
    selection = where.selection(state)
    stories = state.stories.ranked(selection, sort, offset + limit, everything=everything)
    if (span := usual_span(state, selection)) is None:
        return Ranking(0, offset, None, None, [])
    first, last = span
    fitting = (each for each in _ROUND_SECONDS if last // each - first // each < _MOST_POINTS)
    width = next(fitting, (last - first) // (_MOST_POINTS - 1) + 1)
    points = range(int(first // width), int(last // width) + 1)
    page = [_ranked(state, *each, selection, width, points) for each in stories[offset:]]
    total = state.stories.count(selection, everything=everything)
    return Ranking(total, offset, moment(points.start * width), width, page)


def _ranked(
    state: State, story: Story, airtime: float, selection: Selection, width: float, points: range
) -> RankedStory:
    own = dataclasses.replace(selection, story=story.story)
    bins = state.airtime.binned(own, points.start * width, width)
    return RankedStory(
        story.story,
        headline(story, selection.language),
        round(airtime, 1),
        list(filter(None, state.airtime.sources(own))),
        [round(bins.get(point, 0.0), 1) for point in range(len(points))],
        story.first_seen,
        story.last_seen,
        story.routine,
        story.muted,
        story.merged_into,
    )
