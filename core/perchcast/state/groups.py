"""Stories and storylines. Both are groups of segments, with the same row and the same ranking."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any, ClassVar, Literal, NamedTuple, TypeVar

import msgspec

from perchcast.records import StoryWording
from perchcast.state.airtime import sums
from perchcast.state.database import as_list, one_of, storable
from perchcast.state.selection import EVERYTHING, Selection
from perchcast.state.table import Table

Kind = Literal["story", "storyline"]
Routine = Literal["filler", "weather"]
"""Filler is adverts, trailers, greetings and credits."""
Order = Literal["oldest", "newest", "airtime"]

FIRST_SAMPLED, LATEST_SAMPLED = 4, 28
_ORDERS = {"oldest": "id", "newest": "id DESC", "airtime": "seconds DESC, id"}


class Wording(msgspec.Struct, omit_defaults=True):
    """What a group took from its text. A storyline has a `label`; a story has `words` and `languages`."""

    label: str = ""
    headline: str = ""
    words: list[str] = []
    languages: dict[str, StoryWording] = {}


class GroupRow(msgspec.Struct):
    """A row of `storylines`, and the first columns of `stories`; schema.sql explains them."""

    id: int
    merged_into: int | None = None
    parent: int | None = None
    linked: bool = False
    pinned: bool = False
    muted: bool = False
    name: str | None = None
    published: bool = False
    sent: bool = False
    unsent: bool = False
    segments: int = 0
    airtime: float = 0
    first_seen: float = 0
    last_seen: float = 0
    wording: bytes | None = None

    @property
    def whole(self) -> int:
        """The group that its segments count for."""
        return self.id if self.merged_into is None else self.merged_into

    @property
    def worded(self) -> Wording:
        return msgspec.json.decode(self.wording or b"{}", type=Wording)

    @property
    def title(self) -> str:
        """An editor's name for it, or else its own."""
        own = self.worded
        return self.name or own.label or own.headline or " ".join(own.words)


class StoryRow(GroupRow):
    """With what matching needs."""

    routine: Routine | None = None
    storyline: int | None = None
    storyline_part: int | None = None
    detected: str = ""
    began: float | None = None
    repeats: int = 0
    updated: float = 0
    last_segment: int = 0
    direction: bytes | None = None


class Standing(NamedTuple):
    """What a story's segments have from it."""

    routine: bool = False
    storyline: int | None = None


Group = TypeVar("Group", bound=GroupRow)


class Groups(Table[Group]):
    """The groups of one kind, by id."""

    kind: ClassVar[Kind]
    _SHOWN: ClassVar[str]
    """The condition for a list of all, and the further one for a list of news."""
    _NEWS: ClassVar[str]

    def where(self, field: str, value: int) -> list[Group]:
        return self._select(f"WHERE {field} = ?", value)

    def flagged(self, flag: Literal["pinned", "muted", "unsent"]) -> list[Group]:
        return self._select(f"WHERE {flag}")

    def ranked(
        self, selection: Selection, order: Order = "airtime", limit: int | None = None, **only: Any
    ) -> list[tuple[Group, float]]:
        """The published groups that have selected segments, each with the airtime of those."""
        sql, parameters = self._aired(selection, **only)
        rows = self._db.query(f"{sql} ORDER BY {_ORDERS[order]} LIMIT ?", *parameters, limit or -1)
        return [(self.row(*fields), max(seconds, 0)) for *fields, seconds in rows]

    def count(self, selection: Selection, **only: Any) -> int:
        """How many `ranked` gives without a limit."""
        sql, parameters = self._aired(selection, **only)
        return self._db.value(f"SELECT count(*) FROM ({sql})", *parameters)

    def titles(self, ids: Iterable[int | None]) -> dict[int | None, str]:
        """Of those of these groups that are published."""
        return {row.id: row.title for row in self.many(set(ids) - {None}) if row.published}

    def _aired(
        self, selection: Selection, everything: bool = False, name: str = "", least: float = 0
    ) -> tuple[str, list[Any]]:
        """`everything` includes what is no news, is muted, or is unnamed and under the `least` airtime
        while another is not.

        Each word of a `name` must be in the id or the wording.
        """
        shown, named = self._SHOWN if everything else f"{self._SHOWN} AND {self._NEWS}", []
        if least and not (everything or name):
            none_is_long = f"NOT EXISTS (SELECT 1 FROM {self.name} WHERE airtime >= {least:f})"
            shown += f" AND (airtime >= {least:f} OR name IS NOT NULL OR {none_is_long})"
        for word in storable(name).casefold().split()[:20]:
            words = "json_extract(CAST(coalesce(wording, '{}') AS TEXT), '$.label', '$.headline')"
            shown += (
                f" AND instr(casefold(id || ' ' || coalesce(name, '') || replace({words}, 'null', '')), ?)"
            )
            named.append(word)
        if selection == EVERYTHING:
            return f"SELECT {self._columns}, airtime AS seconds FROM {self.name} WHERE {shown}", named
        totals, parameters = sums(selection, None, [f"{self.kind} AS aired"])
        joined = f"({totals}) CROSS JOIN {self.name} ON id = aired"
        return f"SELECT {self._columns}, seconds FROM {joined} WHERE {shown}", [*parameters, *named]


class Stories(Groups[StoryRow]):
    name, row, kind = "stories", StoryRow, "story"
    # They begin with the condition of the index `listed_stories`, word for word.
    _SHOWN = "published"
    _NEWS = """routine IS NULL AND NOT muted AND merged_into IS NULL
        AND stories.storyline NOT IN (SELECT id FROM storylines WHERE pinned AND muted)"""

    def active(self) -> list[StoryRow]:
        """Those that a segment can join, the one that has been quiet longest first."""
        return self._select("WHERE direction IS NOT NULL ORDER BY last_segment")

    def muted_ids(self) -> list[int]:
        """Those that are muted themselves, or by their storyline."""
        return self._db.column(
            """SELECT id FROM stories WHERE pinned AND muted UNION
            SELECT id FROM stories WHERE storyline IN (SELECT id FROM storylines WHERE pinned AND muted)"""
        )

    def latest_news(self, limit: int) -> list[StoryRow]:
        """The listed stories that grew last."""
        clause = f"WHERE direction IS NOT NULL AND published AND {self._NEWS} ORDER BY last_segment DESC"
        return self._select(f"{clause} LIMIT ?", limit)

    def sample(self, story: StoryRow, *, own: bool = False) -> list[int]:
        """The numbers of its first and its latest segments, which stand for it.

        With `own`, as if no editor had merged it, or merged another into it.
        """
        condition = "story = ?1"
        if own and story.pinned:
            condition = "part = ?1" if story.linked else "story = ?1 AND part IS NULL"
        ordered = f"SELECT segment FROM segments WHERE {condition} AND segment <= ?2 ORDER BY segment"
        sql = f"SELECT * FROM ({ordered} LIMIT ?3) UNION SELECT * FROM ({ordered} DESC LIMIT ?4)"
        return self._db.column(sql, story.id, story.last_segment, FIRST_SAMPLED, LATEST_SAMPLED)

    def airings(self, story: int, last_segment: int) -> list[tuple[int, float, bool, float]]:
        """The number and the time of each of its segments, whether that is a repeat, and its airtime."""
        sql = "SELECT segment, time, repeat, airtime FROM segments WHERE story = ? AND segment <= ?"
        return self._db.query(sql, story, last_segment).fetchall()

    def tellings(self, ids: Iterable[int]) -> list[tuple[int, str, int | None, int]]:
        """A story, a transcript, a topic and how many segments have the three, in order of arrival."""
        sql = f"""SELECT story, id, topic, count(*) FROM segments WHERE {one_of("story")}
            GROUP BY story, id, topic ORDER BY min(segment)"""
        return self._db.query(sql, as_list(ids)).fetchall()

    def standings(self, ids: Iterable[int | None]) -> dict[int | None, Standing]:
        """For each of these stories, and for no story."""
        sql = f"SELECT id, routine IS NOT NULL, storyline FROM stories WHERE {one_of('id')}"
        rows = self._db.query(sql, as_list({each for each in ids if each is not None}))
        return defaultdict(Standing, {story: Standing(bool(routine), line) for story, routine, line in rows})

    def parts_of_segments(self, story: int) -> list[tuple[int, int | None]]:
        """The number and the `part` of each of its segments."""
        return self._db.query("SELECT segment, part FROM segments WHERE story = ?", story).fetchall()

    def place_segments(self, rows: Iterable[tuple[int, int, int | None]]) -> None:
        """Each row has a segment's number, its story and its part."""
        self._db.update("segments", ("segment", "story", "part"), rows)

    def move_segments(self, merges: Iterable[tuple[int, int]]) -> None:
        """From each story to its heir, in this order."""
        self._db.update("segments", ("story", "story"), merges)


class Storylines(Groups[GroupRow]):
    name, row, kind = "storylines", GroupRow, "storyline"
    _SHOWN, _NEWS = "published AND segments AND merged_into IS NULL", "NOT muted"

    def totals(self, ids: Iterable[int]) -> dict[int, tuple[int, float, float, float]]:
        """Each one's segments, airtime, first time and last time, from its stories that are not muted."""
        sql = f"""SELECT storyline, sum(segments), sum(airtime), min(first_seen), max(last_seen)
            FROM stories WHERE {one_of("storyline")} AND storyline IS NOT NULL AND segments AND NOT muted
            GROUP BY storyline"""
        found = {line: tuple(own) for line, *own in self._db.query(sql, as_list(ids))}
        return defaultdict(lambda: (0, 0.0, 0.0, 0.0), found)

    def largest_stories(self, storyline: int, limit: int) -> list[int]:
        """Of those that are published and not muted."""
        sql = """SELECT id FROM stories WHERE storyline = ? AND segments AND published AND NOT muted
            ORDER BY airtime DESC, id LIMIT ?"""
        return self._db.column(sql, storyline, limit)

    def members(self, first: int, last: int) -> list[tuple[int, int, int, int, float, float]]:
        """The news segments in this range, as `linkage.Member`. An editor's merges are left out."""
        sql = """SELECT segment, stories.id, storyline_part, coalesce(report, segment), time, segments.airtime
            FROM segments CROSS JOIN stories ON stories.id = coalesce(part, segments.story)
            WHERE segment BETWEEN ? AND ? AND storyline_part IS NOT NULL ORDER BY segment"""
        return self._db.query(sql, first, last).fetchall()
