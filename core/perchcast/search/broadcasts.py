"""What a state holds: its transcripts and their timelines."""

import msgspec

from perchcast.records import Topic
from perchcast.search.filters import Filter, Lineage, Missing
from perchcast.state.segments import SegmentRow
from perchcast.state.store import State
from perchcast.text.clock import moment

_MOST_SOURCES = 500


class Overview(msgspec.Struct):
    """What there is to filter by."""

    transcripts: int
    sources: list[str]
    topics: list[Topic]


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


class Timeline(msgspec.Struct):
    """A transcript, segment by segment. One with no words has no segments."""

    id: str
    time: str | None
    source: str | None
    segments: list[TimelineEntry]


def overview(state: State) -> Overview:
    """The count of transcripts, the busiest sources and the live topics."""
    sources = sorted(state.transcripts.busiest_sources(_MOST_SOURCES))
    return Overview(len(state.transcripts), sources, state.topics.live())


def segments_of(state: State, name: str) -> list[SegmentRow]:
    """A transcript's segments, in order."""
    if state.transcripts.get(name) is None:
        raise Missing(f"no transcript has the id {name!r}; it may have passed --retention-days")
    return state.segments.of(name)


def timeline(state: State, name: str) -> Timeline:
    """One transcript with its whole text."""
    return _timeline(name, segments_of(state, name), Lineage(state), None)


def latest(state: State, where: Filter, limit: int, opening: int = 120) -> list[Timeline]:
    """The newest transcripts that have a segment within the filter. Each text is cut to its opening."""
    names = state.segments.latest_transcripts(where.selection(state), limit)
    lineage = Lineage(state)
    return [_timeline(name, segments_of(state, name), lineage, opening) for name in names]


def _timeline(name: str, segments: list[SegmentRow], lineage: Lineage, opening: int | None) -> Timeline:
    if not segments:
        return Timeline(name, None, None, [])
    parts = [
        TimelineEntry(
            lineage.heir(each.topic),
            lineage.label(each.topic),
            each.char_start,
            each.char_end,
            each.start,
            each.end,
            round(each.airtime, 1),
            each.text[:opening],
        )
        for each in segments
    ]
    first = segments[0]
    return Timeline(name, moment(first.time - (first.start or 0)), first.source, parts)
