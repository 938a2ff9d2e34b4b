"""The stories within retention, and their segments."""

from collections.abc import Iterable
from typing import Any, Literal

import msgspec

from perchcast.records import Story
from perchcast.state.airtime import sums
from perchcast.state.database import Database, as_list, one_of
from perchcast.state.segments import SegmentRow, Segments
from perchcast.state.selection import EVERYTHING, Selection
from perchcast.state.table import Table

Routine = Literal["filler", "weather"]
"""Filler is adverts, trailers, greetings and credits."""

Order = Literal["oldest", "newest", "airtime"]

_ORDERS = {
    "oldest": "stories.story",
    "newest": "stories.story DESC",
    "airtime": "seconds DESC, stories.story",
}
# Word for word the condition of the index `listed_stories`.
_LISTED = "record IS NOT NULL AND routine IS NULL AND NOT muted AND merged_into IS NULL"
_FIRST_SAMPLED, _LATEST_SAMPLED = 4, 28


class StoryRow(msgspec.Struct):
    """A row of `stories`; schema.sql explains the columns."""

    story: int
    updated: float = 0
    record: bytes | None = None
    published: bool = False
    merged_into: int | None = None
    routine: Routine | None = None
    muted: bool = False
    name: str | None = None
    first_seen: float = 0
    last_seen: float = 0
    last_segment: int = 0
    segments: int = 0
    repeats: int = 0
    stale_repeats: int = 0
    airtime: float = 0
    unsent: bool = False
    began: float | None = None
    direction: bytes | None = None

    def last_record(self) -> Story | None:
        return None if self.record is None else _decoded(self.record, self.name)


class Stories(Table[StoryRow]):
    """Keyed by story id."""

    name, row = "stories", StoryRow

    def __init__(self, db: Database) -> None:
        super().__init__(db)
        self._segments = Segments(db)

    def published(self) -> list[Story]:
        """The latest record of each, oldest first."""
        return [story for story, _ in self.ranked(EVERYTHING, "oldest", None, everything=True)]

    def ranked(
        self, selection: Selection, order: Order, limit: int | None, *, everything: bool
    ) -> list[tuple[Story, float]]:
        """The published stories that have selected segments, each with the airtime of those."""
        sql, parameters = _aired(selection, everything)
        rows = self._db.query(f"{sql} ORDER BY {_ORDERS[order]} LIMIT ?", *parameters, limit or -1)
        return [(_decoded(record, name), max(seconds, 0)) for record, name, seconds in rows]

    def count(self, selection: Selection, *, everything: bool) -> int:
        """How many `ranked` gives without a limit."""
        sql, parameters = _aired(selection, everything)
        return self._db.value(f"SELECT count(*) FROM ({sql})", *parameters)

    def headlines(self, numbers: Iterable[int | None]) -> dict[int | None, str]:
        """Of those of these stories that are published."""
        rows = self.many({number for number in numbers if number is not None})
        return {row.story: story.headline for row in rows if (story := row.last_record())}

    def active(self) -> list[StoryRow]:
        """Those that a segment can join, the one that has been quiet longest first."""
        return self._select("WHERE direction IS NOT NULL ORDER BY last_segment")

    def latest_news(self, limit: int) -> list[StoryRow]:
        """The listed stories that grew last."""
        return self._select(
            f"WHERE direction IS NOT NULL AND {_LISTED} ORDER BY last_segment DESC LIMIT ?", limit
        )

    def merged_into(self, heir: int) -> list[StoryRow]:
        return self._select("WHERE merged_into = ?", heir)

    def sample(self, story: StoryRow) -> list[SegmentRow]:
        """Its first and its latest segments, which stand for it, in order of arrival."""
        if not story.segments:
            return []
        own = "SELECT segment FROM segments WHERE story = ?1 AND segment <= ?2 ORDER BY segment"
        sql = f"SELECT * FROM ({own} LIMIT ?3) UNION SELECT * FROM ({own} DESC LIMIT ?4)"
        numbers = self._db.column(sql, story.story, story.last_segment, _FIRST_SAMPLED, _LATEST_SAMPLED)
        return self._segments.many(numbers)

    def airings(self, story: StoryRow) -> list[tuple[float, bool, float]]:
        """The event time of each of its segments, whether that is a repeat, and its airtime."""
        sql = "SELECT time, repeat, airtime FROM segments WHERE story = ? AND segment <= ?"
        return self._db.query(sql, story.story, story.last_segment).fetchall()

    def routine_among(self, numbers: Iterable[int | None]) -> set[int]:
        sql = f"SELECT story FROM stories WHERE {one_of('story')} AND routine IS NOT NULL"
        return set(self._db.column(sql, as_list({number for number in numbers if number is not None})))

    def unsent(self) -> list[StoryRow]:
        return self._select("WHERE unsent")

    def move_segments(self, story: int, heir: int) -> None:
        self._db.update("segments", ("story", "story"), [(story, heir)])


def _decoded(record: bytes, name: str | None) -> Story:
    story = msgspec.json.decode(record, type=Story)
    story.named = name is not None
    story.transcript_count = story.transcript_count or len(story.transcripts)  # format 2 kept no count
    return story


def _aired(selection: Selection, everything: bool) -> tuple[str, list[Any]]:
    """A query for each published story's record, name and its selected seconds of airtime."""
    shown = "record IS NOT NULL" if everything else _LISTED
    if selection == EVERYTHING:
        return f"SELECT record, name, airtime AS seconds FROM stories WHERE {shown}", []
    totals, parameters = sums(selection, ["story"], daily=False)
    return (
        f"SELECT record, name, seconds FROM ({totals}) CROSS JOIN stories USING (story) WHERE {shown}",
        parameters,
    )
