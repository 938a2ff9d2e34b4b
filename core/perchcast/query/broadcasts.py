"""What a state holds: its transcripts and their timelines."""

import time

import msgspec

from perchcast.errors import Missing
from perchcast.query.filters import Filter, TopicHeirs
from perchcast.query.topics import ListedTopic, listed_topics
from perchcast.state.identity import identity, remembered_settings
from perchcast.state.notes import counters
from perchcast.state.segments import SegmentRow
from perchcast.state.selection import EVERYTHING, Selection
from perchcast.state.store import State
from perchcast.text.clock import moment
from perchcast.text.links import link
from perchcast.text.transcript import Turns
from perchcast.text.zones import DAY

_MOST_SOURCES = 500


class Category(msgspec.Struct):
    name: str
    description: str


class Overview(msgspec.Struct):
    """What there is to filter by."""

    transcripts: int
    sources: list[str]
    topics: list[ListedTopic]
    categories: list[Category]
    languages: list[str]
    latest: str | None
    """When the latest segment aired, apart from any that are dated in the future."""
    timezone: str
    deletions: int
    """It rises whenever transcripts are erased."""
    removed_at: float
    """It changes whenever text is erased, corrected or expires."""


class TimelineEntry(msgspec.Struct):
    """A segment in a timeline. `seconds` is its airtime."""

    topic: int | None
    label: str | None
    char_start: int
    char_end: int
    start: float | None
    end: float | None
    seconds: float
    text: str
    story: int | None
    headline: str | None
    """Null until the story has a second report."""
    category: str | None
    repeat: bool
    segment: int
    routine: bool
    storyline: int | None
    url: str | None
    turns: Turns


class Timeline(msgspec.Struct):
    """A transcript, segment by segment. One with no words has no segments."""

    id: str
    time: str | None
    source: str | None
    segments: list[TimelineEntry]
    title: str | None = None
    url: str | None = None


class TimelinePage(msgspec.Struct):
    total: int
    offset: int
    transcripts: list[Timeline]


def overview(state: State) -> Overview:
    """The count of transcripts with words, the busiest sources, and the topics, categories and languages."""
    newest = state.segments.aired(Selection(until=time.time() + DAY), 1)
    return Overview(
        state.airtime.count_transcripts(EVERYTHING),
        sorted([source for source in state.airtime.sources(EVERYTHING) if source][:_MOST_SOURCES]),
        listed_topics(state, EVERYTHING, retired=False),
        [Category(*each) for each in remembered_settings(state).categories],
        list(identity(state).model.languages),
        moment(newest[0].time) if newest else None,
        state.zone.name,
        counters(state.notes).deletions,
        counters(state.notes).removed_at,
    )


def segments_of(state: State, name: str) -> list[SegmentRow]:
    """A transcript's segments, in order."""
    if state.transcripts.get(name) is None:
        raise Missing(f"no transcript has the id {name!r}; it may have passed --retention-days")
    return state.segments.of(name)


def timeline(state: State, name: str) -> Timeline:
    """One transcript with its whole text."""
    return _timeline(state, name, TopicHeirs(state), None)


def latest(state: State, where: Filter, limit: int, opening: int = 120, offset: int = 0) -> TimelinePage:
    """The newest transcripts that have a segment within the filter. Each text is cut to its opening."""
    selection, heirs = where.selection(state), TopicHeirs(state)
    names = state.segments.latest_transcripts(selection, offset + limit)[offset:]
    page = [_timeline(state, name, heirs, opening) for name in names]
    return TimelinePage(state.airtime.count_transcripts(selection), offset, page)


def _timeline(state: State, name: str, heirs: TopicHeirs, opening: int | None) -> Timeline:
    if not (segments := segments_of(state, name)):
        return Timeline(name, None, None, [])
    headlines = state.stories.titles(each.story for each in segments)
    row, standings = state.transcripts[name], state.stories.standings(each.story for each in segments)
    parts = [
        TimelineEntry(
            heirs.heir(each.topic),
            heirs.label(each.topic),
            each.char_start,
            each.char_end,
            each.start,
            each.end,
            round(each.airtime, 1),
            each.text[:opening],
            each.story,
            headlines.get(each.story),
            each.category,
            bool(each.repeat),
            each.segment,
            *standings[each.story],
            link(row.url, each.start),
            each.turns,
        )
        for each in segments
    ]
    first = segments[0]
    return Timeline(name, moment(first.time - (first.start or 0)), first.source, parts, row.title, row.url)
