"""The storylines: ranked for a period, and how one of them unfolded."""

import dataclasses
from collections import defaultdict

import msgspec

from perchcast.query.filters import Filter, TopicHeirs, whole_storyline
from perchcast.query.headlines import headline_within, story_headline
from perchcast.query.names import NameCount, Naming
from perchcast.query.search.hits import Hit, describe
from perchcast.query.search.queries import Query
from perchcast.query.top_stories import Curves
from perchcast.records import Storyline
from perchcast.state.database import as_list
from perchcast.state.selection import EVERYTHING, Selection
from perchcast.state.store import State
from perchcast.state.stories import Order
from perchcast.state.storylines import StorylineRow
from perchcast.storylines.publishing import storyline_record
from perchcast.text.clock import moment

_DAYS_WORDED, _STORIES_A_DAY, _NAMES = 31, 3, 12
_SEGMENTS_NAMED = 500


class RankedStorylines(msgspec.Struct):
    """A page of them, with a curve for each, as in `Ranking`."""

    total: int
    offset: int
    storylines: list[Storyline]
    curves: list[list[float]]
    curve_start: str | None
    curve_seconds: float | None


class DayStory(msgspec.Struct):
    """A story that began on a day. `first_source` had it first, at `first_seen`."""

    story: int
    headline: str
    airtime: float
    first_source: str | None
    first_seen: str


class Day(msgspec.Struct):
    """`sources` has each one's seconds, the largest first."""

    date: str
    headline: str
    airtime: float
    sources: dict[str, float]
    stories: list[DayStory]


class Unfolding(msgspec.Struct):
    """A storyline within a filter: its first or latest 31 `days` of `total_days`, and a page of passages.

    `names` are those of its latest 500 segments.
    """

    storyline: Storyline
    days: list[Day]
    total_days: int
    names: list[NameCount]
    hits: list[Hit]
    total: int
    offset: int


def listed(state: State, where: Filter, order: Order, *, everything: bool = False) -> list[Storyline]:
    """Each with the airtime, sources, stories and headline that it has within the filter."""
    selection = where.selection(state)
    return [within(state, row, selection) for row in _ordered(state, selection, order, everything)]


def ranking(
    state: State, where: Filter, order: Order, offset: int, limit: int, *, everything: bool, name: str = ""
) -> RankedStorylines:
    """With a `name`, only those whose name or headline has it."""
    selection = where.selection(state)
    rows = _ordered(state, selection, order, everything)
    rows = [
        row for row in rows if name.casefold() in f"{row.title} {row.headline} {row.storyline}".casefold()
    ]
    if (curves := Curves.within(state, selection)) is None:
        return RankedStorylines(0, offset, [], [], None, None)
    page = rows[offset:][:limit]
    return RankedStorylines(
        len(rows),
        offset,
        [within(state, row, selection) for row in page],
        [curves.of(state, dataclasses.replace(selection, storyline=row.storyline)) for row in page],
        moment(curves.start),
        curves.width,
    )


def _ordered(state: State, selection: Selection, order: Order, everything: bool) -> list[StorylineRow]:
    rows = [row for row, _ in state.storylines.ranked(selection, everything=everything)]
    return (
        rows if order == "airtime" else sorted(rows, key=lambda row: row.storyline, reverse=order == "newest")
    )


def within(state: State, row: StorylineRow, selection: Selection) -> Storyline:
    record = storyline_record(state, row)
    if dataclasses.replace(selection, storyline=None) != EVERYTHING:
        own = dataclasses.replace(selection, storyline=row.storyline)
        seconds = state.airtime.seconds_by(own, "source")
        record.airtime, record.sources = round(sum(seconds.values()), 1), list(filter(None, seconds))
        stories = state.stories.ranked(own, "airtime", len(record.stories), everything=False)
        record.stories, record.headline = [story.story for story, _ in stories], headline_within(state, own)
    return record


def unfolding(
    state: State, number: int, where: Filter, offset: int, limit: int, *, latest: bool
) -> Unfolding:
    """The days and the passages begin with the latest, or with the first."""
    row = whole_storyline(state, number)
    own, direction = dataclasses.replace(where.selection(state), storyline=row.storyline), -1 if latest else 1
    days, heirs = state.segments.numbers_by_day(own), TopicHeirs(state)
    worded = list(days)[::direction][:_DAYS_WORDED]
    words = Query(row.label.lower().split(), literal=row.label.lower().split())
    return Unfolding(
        within(state, row, own),
        [_day(state, max(start, own.since or start), days[start]) for start in worded],
        len(days),
        Naming(state, own, latest=_SEGMENTS_NAMED).most_named(None, _NAMES),
        [
            describe(each, 1, words, {}, heirs)
            for each in state.segments.aired(own, limit, offset, latest=latest)[::direction]
        ],
        sum(map(len, days.values())),
        offset,
    )


def _day(state: State, start: float, segments: list[int]) -> Day:
    own = Selection(numbers=as_list(segments))
    seconds, stories = defaultdict[str, float](float), list[DayStory]()
    for source, airtime in state.airtime.seconds_by(own, "source").items():
        seconds[source or ""] += round(airtime, 1)
    for story, airtime in state.stories.ranked(own, "airtime", None, everything=False):
        if len(stories) == _STORIES_A_DAY:
            break
        source, first, *_ = state.airtime.by_source(Selection(story=story.story))[0]
        if first >= start:
            headline = story_headline(state, story, own)
            stories.append(DayStory(story.story, headline, round(airtime, 1), source, moment(first)))
    total = round(sum(seconds.values()), 1)
    return Day(state.zone.date(start), headline_within(state, own), total, dict(seconds), stories)
