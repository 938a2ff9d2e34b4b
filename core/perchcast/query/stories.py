"""The published stories: ranked for a period, and each with its own segments."""

import dataclasses
from typing import Literal

import msgspec

from perchcast.errors import Missing
from perchcast.query.filters import MOST_HITS, Filter, TopicHeirs
from perchcast.query.headlines import story_headline
from perchcast.query.search.hits import Hit, describe
from perchcast.query.search.queries import Query
from perchcast.records import Story
from perchcast.state.segments import SegmentRow
from perchcast.state.selection import EVERYTHING, Selection
from perchcast.state.store import State
from perchcast.state.stories import Order
from perchcast.text.clock import moment

_MOST_TRANSCRIPTS = 1000

Sort = Literal["newest", "airtime"]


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


def listed(
    state: State,
    where: Filter,
    order: Order = "newest",
    limit: int | None = None,
    *,
    everything: bool = False,
) -> list[Story]:
    """The stories that have segments within the filter, each with those segments' airtime and sources.

    Routine, muted and merged ones are left out unless `everything` is asked for.
    """
    heirs, selection = TopicHeirs(state), where.selection(state)
    found = state.stories.ranked(selection, order, limit, everything=everything)
    sources = None if selection == EVERYTHING else state.airtime.by_source_of_each(selection, "story")
    for story, seconds in found:
        story.airtime, story.topic = round(seconds, 1), heirs.heir(story.topic)
        _list_in_full(state, story)
        story.headline = story_headline(state, story, selection)
        story.sources = story.sources if sources is None else list(filter(None, sources[story.story]))
    return [story for story, _ in found]


def published(state: State, number: int) -> Story:
    """A story's record, or that of the story that it was merged into."""
    row = state.stories.get(number)
    if row and row.merged_into is not None:
        row = state.stories.get(row.merged_into)
    if row is None or (story := row.last_record()) is None:
        raise Missing(
            f"there is no story {number}; it may have had only one report, or passed --retention-days"
        )
    _list_in_full(state, story)
    return msgspec.structs.replace(
        story, airtime=round(row.airtime, 1), topic=TopicHeirs(state).heir(story.topic)
    )


def _list_in_full(state: State, story: Story) -> None:
    """The stored record of a large story names only a few of its transcripts and sources."""
    if story.transcript_count > len(story.transcripts):
        own = Selection(story=story.story)
        story.transcripts = state.segments.selected_transcripts(own)[-_MOST_TRANSCRIPTS:]
        story.sources = list(filter(None, state.airtime.sources(own)))


def coverage(
    state: State, number: int, where: Filter, offset: int = 0, limit: int = MOST_HITS, *, latest: bool = True
) -> Coverage:
    """Within the filter, but with every source's first report. A score is the share of the story's words."""
    story, selection = published(state, number), where.selection(state)
    story.headline = story_headline(state, story, selection)
    own = dataclasses.replace(selection, story=story.story)
    everywhere = dataclasses.replace(own, sources=None)
    firsts = excerpts(state, story, state.segments.first_of_each_source(everywhere))
    openings = {hit.source: hit for hit in firsts}
    sources = [
        SourceCoverage(name, moment(first), round(seconds, 1), count, openings[name])
        for name, first, seconds, count in state.airtime.by_source(everywhere)
    ]
    page = state.segments.aired(own, limit, offset, latest=latest)
    return Coverage(story, excerpts(state, story, page), sources, state.segments.count(own), offset)


def excerpts(state: State, story: Story, segments: list[SegmentRow]) -> list[Hit]:
    """Each segment, with the story's words marked in it."""
    words = list(dict.fromkeys(story.words + [w for told in story.languages.values() for w in told.words]))
    query, heirs = Query(words, literal=words), TopicHeirs(state)
    return [describe(each, _share(words, each), query, {}, heirs) for each in segments]


def _share(words: list[str], segment: SegmentRow) -> float:
    return len(set(words).intersection(segment.words.split())) / max(1, len(words))
