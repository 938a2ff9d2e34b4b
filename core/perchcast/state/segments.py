"""The segments within retention."""

from collections.abc import Iterable
from contextlib import closing
from itertools import starmap
from typing import Any, Literal, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from perchcast.state.database import as_list, one_of
from perchcast.state.selection import LANGUAGE, Selection
from perchcast.state.table import Table

Period = Literal["minute", "hour", "day", "week", "month", "year"]
Grouping = Literal["topic", "story", "category", "language"]

_ROUTINE = "(SELECT routine FROM stories WHERE story = segments.story)"
_PERIOD_STARTS: dict[Period, str] = {
    "minute": "strftime('%Y-%m-%dT%H:%MZ', time, 'unixepoch')",
    "hour": "strftime('%Y-%m-%dT%H:00Z', time, 'unixepoch')",
    "day": "date(time, 'unixepoch')",
    "week": "date(time, 'unixepoch', '-6 days', 'weekday 1')",
    "month": "date(time, 'unixepoch', 'start of month')",
    "year": "date(time, 'unixepoch', 'start of year')",
}


class SegmentRow(msgspec.Struct):
    """A row of `segments`; schema.sql explains the columns."""

    segment: int
    id: str
    time: float
    source: str | None
    topic: int | None
    char_start: int
    char_end: int
    start: float | None
    end: float | None
    airtime: float
    mean: bytes
    leaves: bytes
    words: str
    text: str
    generation: int | None = None
    story: int | None = None
    repeat: bool = False
    category: str | None = None
    language: str | None = None
    cues: bytes | None = None
    report: int | None = None

    @property
    def mean_vector(self) -> NDArray[np.int8]:
        return np.frombuffer(self.mean, np.int8)

    @property
    def leaf_nodes(self) -> NDArray[np.int32]:
        return np.frombuffer(self.leaves, "<i4")


class SegmentVector(NamedTuple):
    """As much of a segment as ranking needs."""

    segment: int
    id: str
    mean: bytes
    words: int


class Total(NamedTuple):
    """The airtime of one group, such as a topic, on one source in one period."""

    period: str
    group: Any
    source: str | None
    routine: str | None
    seconds: float
    segments: int


class Volume(NamedTuple):
    """What one topic has gained in one category, from one source."""

    topic: int
    segments: int
    seconds: float
    last_segment: int
    category: str | None
    source: str | None


class Segments(Table[SegmentRow]):
    """Keyed by number, in order of arrival."""

    name, row = "segments", SegmentRow

    def of(self, *names: str) -> list[SegmentRow]:
        """The segments of these transcripts, in order."""
        return self._select(f"WHERE {one_of('id')} ORDER BY segment", as_list(names))

    def latest(self, count: int) -> list[SegmentRow]:
        """Those that came last, in order."""
        return self._select("ORDER BY segment DESC LIMIT ?", count)[::-1]

    def latest_editorial(self, count: int) -> list[SegmentRow]:
        """As `latest`, but with no repeats, adverts or greetings."""
        return self._select(
            f"WHERE NOT repeat AND {_ROUTINE} IS NOT 'filler' ORDER BY segment DESC LIMIT ?", count
        )[::-1]

    def after(self, number: int, limit: int) -> list[SegmentRow]:
        """The next ones that came, in order."""
        return self._select("WHERE segment > ? ORDER BY segment LIMIT ?", number, limit)

    def between(self, first: int, end: int) -> list[SegmentRow]:
        """Those with the numbers from `first` up to `end`, in order."""
        return self._select("WHERE segment >= ? AND segment < ? ORDER BY segment", first, end)

    def latest_aired(self, selection: Selection, limit: int, offset: int = 0) -> list[SegmentRow]:
        """The selected ones that aired last, in that order. `offset` leaves out the very latest."""
        condition, parameters = selection.sql()
        return self._select(
            f"WHERE {condition} ORDER BY time DESC, segment DESC LIMIT ? OFFSET ?", *parameters, limit, offset
        )[::-1]

    def first_of_each_source(self, selection: Selection) -> list[SegmentRow]:
        """The selected segment that each source aired first."""
        condition, parameters = selection.sql()
        sql = f"SELECT segment, min(time) FROM segments WHERE {condition} GROUP BY source"
        return self.many(self._db.column(sql, *parameters))

    def numbers(self) -> range:
        """From the oldest to the newest. Corrections leave gaps in it."""
        first, last = (self._db.value(f"SELECT {end}(segment) FROM segments") for end in ("min", "max"))
        return range(0) if last is None else range(first, last + 1)

    def vectors(self, numbers: Iterable[int]) -> list[SegmentVector]:
        """The latest to air first."""
        return self._vectors(f"{one_of('segment')} ORDER BY time DESC", as_list(numbers))

    def vectors_of(self, names: Iterable[str]) -> list[SegmentVector]:
        """Of every segment of these transcripts, grouped by transcript."""
        return self._vectors(f"{one_of('id')} ORDER BY id", as_list(names))

    def within(self, numbers: Iterable[int], selection: Selection) -> set[int]:
        """Those of these segments that are selected."""
        condition, parameters = selection.sql()
        sql = f"SELECT segment FROM segments NOT INDEXED WHERE {one_of('segment')} AND {condition}"
        return set(self._db.column(sql, as_list(numbers), *parameters))

    def latest_transcripts(self, selection: Selection, limit: int) -> list[str]:
        """The ids of those that have a selected segment, the latest to air first."""
        condition, parameters = selection.sql()
        names: dict[str, None] = {}
        sql = f"SELECT id FROM segments WHERE {condition} ORDER BY time DESC"
        with closing(self._db.query(sql, *parameters)) as rows:
            while len(names) < limit and (row := rows.fetchone()):
                names[row[0]] = None
        return list(names)

    def count_transcripts(self, selection: Selection) -> int:
        """Those that have a selected segment."""
        condition, parameters = selection.sql()
        return self._db.value(f"SELECT count(DISTINCT id) FROM segments WHERE {condition}", *parameters)

    def time_quantiles(self, selection: Selection, shares: list[float]) -> list[float]:
        """The event times before which these shares of the selected segments aired, if any did."""
        condition, parameters = selection.sql()
        count = self._db.value(f"SELECT count(*) FROM segments WHERE {condition}", *parameters)
        sql = f"SELECT time FROM segments WHERE {condition} ORDER BY time LIMIT 1 OFFSET ?"
        return [self._db.value(sql, *parameters, round(share * (count - 1))) for share in shares if count]

    def time_range(self, selection: Selection, earliest: float, latest: float) -> tuple[float, float]:
        """The first and last event time of the selected segments within these bounds."""
        condition, parameters = selection.sql()
        sql = f"SELECT min(time), max(time) FROM segments WHERE {condition} AND time BETWEEN ? AND ?"
        return self._db.query(sql, *parameters, earliest, latest).fetchone()

    def totals(self, selection: Selection, period: Period, by: Grouping) -> list[Total]:
        """In order of time. A segment counts in the period in which it starts."""
        condition, parameters = selection.sql()
        sql = f"""SELECT {_PERIOD_STARTS[period]} AS period, {LANGUAGE if by == "language" else by}, source,
            {_ROUTINE}, sum(airtime), count(*)
            FROM segments WHERE {condition} AND period IS NOT NULL GROUP BY 1, 2, 3, 4 ORDER BY period"""
        return list(starmap(Total, self._db.query(sql, *parameters)))

    def binned(self, selection: Selection, start: float, width: float) -> list[tuple[int, str | None, float]]:
        """The airtime for each bin of `width` seconds from `start`, and each source. Earlier times get -1."""
        condition, parameters = selection.sql()
        sql = f"""SELECT iif(time < ?, -1, CAST((time - ?) / ? AS INTEGER)), source, sum(airtime)
            FROM segments WHERE {condition} GROUP BY 1, 2"""
        return self._db.query(sql, start, start, width, *parameters).fetchall()

    def by_source(self, selection: Selection) -> list[tuple[str | None, float, float, int]]:
        """Each source with its first event time, airtime and count of segments, the earliest first."""
        condition, parameters = selection.sql()
        sql = f"""SELECT source, min(time), sum(airtime), count(*) FROM segments WHERE {condition}
            GROUP BY source ORDER BY 2, 1"""
        return self._db.query(sql, *parameters).fetchall()

    def last_assigned(self) -> int:
        """The number up to which every segment has a topic."""
        pending = self._db.value("SELECT min(segment) FROM segments WHERE topic IS NULL")
        return max(self.numbers()[-1:], default=0) if pending is None else pending - 1

    def assigned_after(self, number: int) -> list[Volume]:
        sql = """SELECT topic, count(*), sum(airtime), max(segment), category, source
            FROM segments NOT INDEXED WHERE segment > ? AND topic IS NOT NULL
            GROUP BY topic, category, source"""
        return list(starmap(Volume, self._db.query(sql, number)))

    def _vectors(self, clause: str, parameter: str) -> list[SegmentVector]:
        sql = f"SELECT segment, id, mean, length(leaves) / 4 FROM segments WHERE {clause}"
        return list(starmap(SegmentVector, self._db.query(sql, parameter)))
