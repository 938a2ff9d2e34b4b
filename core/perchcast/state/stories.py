"""The stories within retention, and their segments."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

import msgspec

from perchcast.records import Story
from perchcast.state.airtime import sums
from perchcast.state.database import Database, as_list, one_of, storable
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
_LISTED = "record IS NOT NULL AND published AND routine IS NULL AND NOT muted AND merged_into IS NULL"
FIRST_SAMPLED, LATEST_SAMPLED = 4, 28


class Standing(NamedTuple):
    """What a story's segments have from it."""

    routine: bool = False
    storyline: int | None = None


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
    parent: int | None = None
    linked: bool = False
    pinned: bool = False
    storyline: int | None = None
    storyline_part: int | None = None
    direction: bytes | None = None

    @property
    def whole(self) -> int:
        """The story that its segments count for."""
        return self.story if self.merged_into is None else self.merged_into

    def last_record(self) -> Story | None:
        return _decoded(self.record, self.name) if self.record and self.published else None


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
        self, selection: Selection, order: Order, limit: int | None, *, everything: bool, name: str = ""
    ) -> list[tuple[Story, float]]:
        """The published stories that have selected segments, each with the airtime of those."""
        sql, parameters = _aired(selection, everything, name)
        rows = self._db.query(f"{sql} ORDER BY {_ORDERS[order]} LIMIT ?", *parameters, limit or -1)
        return [(_decoded(record, name), max(seconds, 0)) for record, name, seconds in rows]

    def count(self, selection: Selection, *, everything: bool, name: str = "") -> int:
        """How many `ranked` gives without a limit."""
        sql, parameters = _aired(selection, everything, name)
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
        clause = f"WHERE direction IS NOT NULL AND {_LISTED} ORDER BY last_segment DESC LIMIT ?"
        return self._select(clause, limit)

    def merged_into(self, heir: int) -> list[StoryRow]:
        return self._select("WHERE merged_into = ?", heir)

    def sample(self, story: StoryRow) -> list[SegmentRow]:
        """Its first and its latest segments, which stand for it, in order of arrival."""
        return self._sample("story = ?1", story) if story.segments else []

    def own_sample(self, story: StoryRow) -> list[SegmentRow]:
        """The same, as if no editor had merged it or merged another into it."""
        if not story.pinned:
            return self.sample(story)
        return self._sample("part = ?1" if story.linked else "story = ?1 AND part IS NULL", story)

    def _sample(self, condition: str, story: StoryRow) -> list[SegmentRow]:
        own = f"SELECT segment FROM segments WHERE {condition} AND segment <= ?2 ORDER BY segment"
        sql = f"SELECT * FROM ({own} LIMIT ?3) UNION SELECT * FROM ({own} DESC LIMIT ?4)"
        return self._segments.many(
            self._db.column(sql, story.story, story.last_segment, FIRST_SAMPLED, LATEST_SAMPLED)
        )

    def airings(self, story: StoryRow) -> list[tuple[float, bool, float]]:
        """The event time of each of its segments, whether that is a repeat, and its airtime."""
        sql = "SELECT time, repeat, airtime FROM segments WHERE story = ? AND segment <= ?"
        return self._db.query(sql, story.story, story.last_segment).fetchall()

    def standings(self, numbers: Iterable[int | None]) -> dict[int | None, Standing]:
        """For each of these stories, and for no story."""
        sql = f"SELECT story, routine IS NOT NULL, storyline FROM stories WHERE {one_of('story')}"
        rows = self._db.query(sql, as_list({number for number in numbers if number is not None}))
        return defaultdict(Standing, {story: Standing(bool(routine), line) for story, routine, line in rows})

    def in_storyline(self, storyline: int) -> list[StoryRow]:
        """With those that were merged into them."""
        return self._select("WHERE storyline = ? ORDER BY story", storyline)

    def parts_of_segments(self, story: int) -> list[tuple[int, int | None]]:
        """The number and the `part` of each of its segments."""
        return self._db.query("SELECT segment, part FROM segments WHERE story = ?", story).fetchall()

    def place_segments(self, rows: Iterable[tuple[int, int, int | None]]) -> None:
        """Each row has a segment's number, its story and its part."""
        self._db.update("segments", ("segment", "story", "part"), rows)

    def pinned(self) -> list[StoryRow]:
        return self._select("WHERE pinned")

    def named(self) -> list[StoryRow]:
        return self._select("WHERE name IS NOT NULL")

    def muted(self) -> list[StoryRow]:
        return self._select("WHERE muted AND merged_into IS NULL AND segments")

    def unsent(self) -> list[StoryRow]:
        return self._select("WHERE unsent")

    def move_segments(self, story: int, heir: int) -> None:
        self._db.update("segments", ("story", "story"), [(story, heir)])


def _decoded(record: bytes, name: str | None) -> Story:
    story = msgspec.json.decode(record, type=Story)
    story.named = name is not None
    story.transcript_count = story.transcript_count or len(story.transcripts)  # format 2 kept no count
    return story


def _aired(selection: Selection, everything: bool, name: str) -> tuple[str, list[Any]]:
    """A query for each published story's record, name and its selected seconds of airtime."""
    shown = "record IS NOT NULL AND published" if everything else _LISTED
    text = "story || ' ' || json_extract(CAST(record AS TEXT), '$.headline')"
    shown, named = (f"{shown} AND instr(lower({text}), lower(?))", [storable(name)]) if name else (shown, [])
    if selection == EVERYTHING:
        return f"SELECT record, name, airtime AS seconds FROM stories WHERE {shown}", named
    totals, parameters = sums(selection, None, ["story"])
    return (
        f"SELECT record, name, seconds FROM ({totals}) CROSS JOIN stories USING (story) WHERE {shown}",
        [*parameters, *named],
    )
