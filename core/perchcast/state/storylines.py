"""The storylines within retention."""

import msgspec

from perchcast.state.airtime import sums
from perchcast.state.selection import EVERYTHING, Selection
from perchcast.state.table import Table


class StorylineRow(msgspec.Struct):
    """A row of `storylines`; schema.sql explains the columns."""

    storyline: int
    merged_into: int | None = None
    parent: int | None = None
    linked: bool = False
    pinned: bool = False
    muted: bool = False
    name: str | None = None
    label: str = ""
    headline: str = ""
    listed: bool = False
    sent: bool = False
    unsent: bool = False
    segments: int = 0

    @property
    def whole(self) -> int:
        """The storyline that its stories count for."""
        return self.storyline if self.merged_into is None else self.merged_into

    @property
    def title(self) -> str:
        return self.name or self.label


class Storylines(Table[StorylineRow]):
    """Keyed by storyline id."""

    name, row = "storylines", StorylineRow

    def merged_into(self, heir: int) -> list[StorylineRow]:
        return self._select("WHERE merged_into = ?", heir)

    def ranked(self, selection: Selection, *, everything: bool = False) -> list[tuple[StorylineRow, float]]:
        """The listed ones that have selected segments, each with the airtime of those; the largest first."""
        totals, parameters = sums(selection, None, ["storyline"])
        if selection == EVERYTHING:
            totals = """SELECT storyline, sum(airtime) AS seconds FROM stories
                WHERE segments AND storyline IS NOT NULL GROUP BY storyline"""
        sql = f"""SELECT storyline, seconds FROM ({totals}) CROSS JOIN storylines USING (storyline)
            WHERE listed AND (? OR NOT muted) ORDER BY seconds DESC, storyline"""
        found = self._db.query(sql, *parameters, everything).fetchall()
        rows = {row.storyline: row for row in self.many(number for number, _ in found)}
        return [(rows[number], seconds) for number, seconds in found]

    def times(self, storyline: int) -> tuple[float, float] | None:
        """When it first aired, and last."""
        sql = "SELECT min(first_seen), max(last_seen) FROM stories WHERE storyline = ? AND segments"
        first, last = self._db.query(sql, storyline).fetchone()
        return None if first is None else (first, last)

    def largest_stories(self, storyline: int, limit: int) -> list[int]:
        """Of those that are published and not muted."""
        sql = """SELECT story FROM stories WHERE storyline = ? AND segments AND published AND NOT muted
            ORDER BY airtime DESC, story LIMIT ?"""
        return self._db.column(sql, storyline, limit)

    def named(self) -> list[StorylineRow]:
        return self._select("WHERE name IS NOT NULL")

    def muted(self) -> list[StorylineRow]:
        return self._select("WHERE muted AND merged_into IS NULL AND segments")

    def unsent(self) -> list[StorylineRow]:
        return self._select("WHERE unsent")

    def pinned(self) -> set[int]:
        return set(self._db.column("SELECT storyline FROM storylines WHERE pinned"))

    def members(self, first: int, last: int) -> list[tuple[int, int, int, float]]:
        """For the news segments in this range: the number, the storyline's part, the report and the time."""
        sql = """SELECT segment, storyline_part, coalesce(report, segment), time
            FROM segments CROSS JOIN stories ON stories.story = coalesce(part, segments.story)
            WHERE segment BETWEEN ? AND ? AND storyline_part IS NOT NULL"""
        return self._db.query(sql, first, last).fetchall()

    def sample(self, storyline: int, count: int) -> list[int]:
        """The numbers of some of its segments, spread evenly over their order of arrival."""
        sql = """SELECT segment FROM stories CROSS JOIN segments USING (story)
            WHERE storyline = ? ORDER BY segment"""
        numbers = self._db.column(sql, storyline)
        return numbers[:: len(numbers) // count + 1]

    def size(self, storyline: int) -> int:
        """How many segments it has."""
        return self._db.value("SELECT coalesce(sum(segments), 0) FROM stories WHERE storyline = ?", storyline)
