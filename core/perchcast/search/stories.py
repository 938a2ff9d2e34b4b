"""The published stories, and the passages that tell one."""

from itertools import groupby, islice

import msgspec

from perchcast.records import Story
from perchcast.search.filters import MOST_HITS, Filter, Lineage, Missing, as_list, one_of
from perchcast.search.hits import Hit, describe
from perchcast.search.queries import Query
from perchcast.state import published
from perchcast.state.database import Database
from perchcast.state.segments import StoredSegment, select_segments


class Coverage(msgspec.Struct):
    """A story, and a passage from each of its latest transcripts, in the order in which they aired."""

    story: Story
    hits: list[Hit]


def latest(db: Database, where: Filter, limit: int) -> list[Story]:
    """The newest stories whose own passages, not just their broadcasts, lie within the filter."""
    condition, parameters = where.sql(db)
    sql = f"SELECT segment FROM segments INDEXED BY segments_by_id WHERE {one_of('id')} AND {condition}"

    def within(story: Story) -> bool:
        passing = {segment for (segment,) in db.query(sql, as_list(story.transcripts), *parameters)}
        if where.topic is None or not passing:
            return bool(passing)
        return any(each.segment in passing for each in _passages(db, story))

    newest = reversed(published.stories(db))
    return list(islice(filter(within, newest) if parameters else newest, limit))


def coverage(db: Database, number: int) -> Coverage:
    """A hit's score is the share of the story's words that it has."""
    story = next((each for each in published.stories(db) if each.story == number), None)
    if story is None:
        raise Missing(f"there is no story {number}; it may have passed --retention-days")
    query, lineage = Query(story.words, literal=story.words), Lineage(db)
    return Coverage(
        story, [describe(each, _share(story, each), query, {}, lineage) for each in _passages(db, story)]
    )


def _passages(db: Database, story: Story) -> list[StoredSegment]:
    """A story names whole transcripts; in each, the segment with most of its words stands for it."""
    names = as_list(story.transcripts[-MOST_HITS:])
    segments = select_segments(db, f"WHERE {one_of('id')} ORDER BY id, segment", names)
    best = [
        max(own, key=lambda each: _share(story, each)) for _, own in groupby(segments, lambda each: each.id)
    ]
    return sorted(best, key=lambda each: each.time)


def _share(story: Story, segment: StoredSegment) -> float:
    return len(set(story.words).intersection(segment.words.split())) / max(1, len(story.words))
