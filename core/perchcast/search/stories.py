"""The published stories, and the passages that tell one."""

from itertools import groupby, islice

import msgspec

from perchcast.records import Story
from perchcast.search.filters import MOST_HITS, Filter, Lineage, Missing
from perchcast.search.hits import Hit, describe
from perchcast.search.queries import Query
from perchcast.state.segments import SegmentRow
from perchcast.state.selection import EVERYTHING
from perchcast.state.store import State


class Coverage(msgspec.Struct):
    """A story, and a passage from each of its latest transcripts, in the order in which they aired."""

    story: Story
    hits: list[Hit]


def latest(state: State, where: Filter, limit: int) -> list[Story]:
    """The newest stories whose own passages, not just their broadcasts, lie within the filter."""
    selection = where.selection(state)

    def within(story: Story) -> bool:
        return bool(state.segments.within((each.segment for each in _passages(state, story)), selection))

    newest = reversed(state.stories.published())
    return list(islice(filter(within, newest) if selection != EVERYTHING else newest, limit))


def coverage(state: State, number: int) -> Coverage:
    """A hit's score is the share of the story's words that it has."""
    story = next((each for each in state.stories.published() if each.story == number), None)
    if story is None:
        raise Missing(f"there is no story {number}; it may have passed --retention-days")
    query, lineage = Query(story.words, literal=story.words), Lineage(state)
    return Coverage(
        story, [describe(each, _share(story, each), query, {}, lineage) for each in _passages(state, story)]
    )


def _passages(state: State, story: Story) -> list[SegmentRow]:
    """A story names whole transcripts; in each, the segment with most of its words stands for it."""
    segments = state.segments.of(*story.transcripts[-MOST_HITS:])
    best = [
        max(own, key=lambda each: _share(story, each)) for _, own in groupby(segments, lambda each: each.id)
    ]
    return sorted(best, key=lambda each: each.time)


def _share(story: Story, segment: SegmentRow) -> float:
    return len(set(story.words).intersection(segment.words.split())) / max(1, len(story.words))
