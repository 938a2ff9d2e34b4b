"""The published stories: ranked for a period, and each with its own segments."""

from typing import Literal

import msgspec

from perchcast.records import Story
from perchcast.search.filters import MOST_HITS, Filter, Lineage, Missing
from perchcast.search.hits import Hit, describe
from perchcast.search.queries import Query
from perchcast.state.segments import SegmentRow
from perchcast.state.selection import Selection
from perchcast.state.store import State
from perchcast.state.stories import Order
from perchcast.text.clock import moment

Sort = Literal["newest", "airtime"]


class SourceCoverage(msgspec.Struct):
    """How one source covered a story. `seconds` is its airtime."""

    source: str | None
    first_seen: str
    seconds: float
    segments: int


class Coverage(msgspec.Struct):
    """A story, with its latest segments and its sources, both in the order in which they aired it."""

    story: Story
    hits: list[Hit]
    sources: list[SourceCoverage]


def listed(
    state: State,
    where: Filter,
    order: Order = "newest",
    limit: int | None = None,
    *,
    everything: bool = False,
) -> list[Story]:
    """The stories that have segments within the filter, each with the airtime of those segments.

    Routine, muted and merged ones are left out unless `everything` is asked for.
    """
    lineage = Lineage(state)
    return [
        msgspec.structs.replace(story, airtime=round(seconds, 1), topic=lineage.heir(story.topic))
        for story, seconds in state.stories.ranked(
            where.selection(state), order, limit, everything=everything
        )
    ]


def published(state: State, number: int) -> Story:
    """A story's record, or that of the story that it was merged into."""
    row = state.stories.get(number)
    if row and row.merged_into is not None:
        row = state.stories.get(row.merged_into)
    if row is None or (story := row.last_record()) is None:
        raise Missing(
            f"there is no story {number}; it may have had only one report, or passed --retention-days"
        )
    return msgspec.structs.replace(
        story, airtime=round(row.airtime, 1), topic=Lineage(state).heir(story.topic)
    )


def coverage(state: State, number: int) -> Coverage:
    """A hit's score is the share of the story's words that it has."""
    story = published(state, number)
    own = Selection(story=story.story)
    return Coverage(
        story,
        excerpts(state, story, state.segments.latest_aired(own, MOST_HITS)),
        [
            SourceCoverage(source, moment(first), round(seconds, 1), count)
            for source, first, seconds, count in state.segments.by_source(own)
        ],
    )


def excerpts(state: State, story: Story, segments: list[SegmentRow]) -> list[Hit]:
    """Each segment, with the story's words marked in it."""
    words = list(dict.fromkeys(story.words + [w for told in story.languages.values() for w in told.words]))
    query, lineage = Query(words, literal=words), Lineage(state)
    return [describe(each, _share(words, each), query, {}, lineage) for each in segments]


def _share(words: list[str], segment: SegmentRow) -> float:
    return len(set(words).intersection(segment.words.split())) / max(1, len(words))
