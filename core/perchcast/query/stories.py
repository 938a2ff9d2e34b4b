"""One story: how each source covered it, and its segments."""

import dataclasses

import msgspec

from perchcast.query.elsewhere import first_source
from perchcast.query.filters import MOST_HITS, Filter, TopicHeirs, whole_story
from perchcast.query.groups import MOST_LISTED, records
from perchcast.query.search.hits import Hit, describe
from perchcast.query.search.queries import Query
from perchcast.records import Story
from perchcast.state.segments import SegmentRow
from perchcast.state.store import State
from perchcast.text.clock import moment


class SourceCoverage(msgspec.Struct):
    """How one source covered a story. `seconds` is its airtime, and `opening` its first segment."""

    source: str | None
    first_seen: str
    seconds: float
    segments: int
    opening: Hit


class Coverage(msgspec.Struct):
    """A story, with its latest segments and its sources, both in the order in which they aired it."""

    story: Story
    hits: list[Hit]
    sources: list[SourceCoverage]
    total: int
    """The segments of all pages."""
    offset: int
    first: str | None
    """The source that had it first, whatever the filter; null if that is not sure."""


def coverage(
    state: State, number: int, where: Filter, offset: int = 0, limit: int = MOST_HITS, *, latest: bool = True
) -> Coverage:
    """Within the filter, but with every source's first report. A score is the share of the story's words."""
    row = whole_story(state, number)
    (story,) = records(state, "story", [row], selection := where.selection(state), MOST_LISTED)
    own = dataclasses.replace(selection, story=story.story)
    everywhere = dataclasses.replace(own, sources=None)
    firsts = excerpts(state, story, state.segments.first_of_each_source(everywhere))
    openings = {hit.source: hit for hit in firsts}
    sources = [
        SourceCoverage(name, moment(first), round(seconds, 1), count, openings[name])
        for name, first, seconds, count in state.airtime.by_source(everywhere)
    ]
    page = state.segments.aired(own, limit, offset, latest=latest)
    leader = first_source(state, row) if row.segments else None
    return Coverage(story, excerpts(state, story, page), sources, state.segments.count(own), offset, leader)


def excerpts(state: State, story: Story, segments: list[SegmentRow]) -> list[Hit]:
    """Each segment, with the story's words marked in it."""
    words = list(dict.fromkeys(story.words + [w for told in story.languages.values() for w in told.words]))
    query, heirs = Query(words, literal=words), TopicHeirs(state)
    return [describe(state, each, _share(words, each), query, {}, heirs) for each in segments]


def _share(words: list[str], segment: SegmentRow) -> float:
    return len(set(words).intersection(segment.words.split())) / max(1, len(words))
