"""Sums of airtime. Whole days come from running totals, so that a long period is quick."""

import math
from dataclasses import replace
from itertools import starmap
from typing import Any, Literal, NamedTuple

from perchcast.state.database import Database, as_list, one_of
from perchcast.state.selection import LANGUAGE, ROUTINE, Selection

Period = Literal["minute", "hour", "day", "week", "month", "year"]
Grouping = Literal["topic", "story", "category", "language"]

DAY = 86_400
_PERIOD_STARTS: dict[Period, str] = {
    "minute": "strftime('%Y-%m-%dT%H:%MZ', time, 'unixepoch')",
    "hour": "strftime('%Y-%m-%dT%H:00Z', time, 'unixepoch')",
    "day": "date(time, 'unixepoch')",
    "week": "date(time, 'unixepoch', '-6 days', 'weekday 1')",
    "month": "date(time, 'unixepoch', 'start of month')",
    "year": "date(time, 'unixepoch', 'start of year')",
}
# Two queries with the same columns. Both call their table `segments`, so that a selection fits either.
_SEGMENTS = f"""SELECT time, topic, story, source, category, {LANGUAGE} AS language, {ROUTINE} AS routine,
    round(1000 * airtime) AS milliseconds, 1 AS segments FROM segments"""
_DAYS = f"""SELECT time, topic, NULL AS story, source, category, {LANGUAGE} AS language, routine,
    milliseconds, segments FROM daily_airtime AS segments"""


class Total(NamedTuple):
    """The airtime of one group, such as a topic, on one source in one period."""

    period: str
    group: Any
    source: str | None
    routine: str | None
    seconds: float
    segments: int


class Airtime:
    """Reads `segments` and `daily_airtime`, which schema.sql's triggers keep in step."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def totals(
        self,
        selection: Selection,
        period: Period,
        by: Grouping,
        sources: list[str] | None = None,
        others: str | None = None,
    ) -> list[Total]:
        """In order of time. A segment counts in the period in which it starts.

        With `sources`, every other source counts under the name `others`.
        """
        rows, parameters = _rows(selection, daily=by != "story" and period not in ("minute", "hour"))
        source = "source"
        if sources is not None:
            source = f"CASE WHEN {one_of('source')} THEN source ELSE ? END"
            parameters = [as_list(sources), others, *parameters]
        sql = f"""SELECT {_PERIOD_STARTS[period]} AS period, {by}, {source}, routine,
            sum(milliseconds) / 1000, sum(segments)
            FROM ({rows}) WHERE period IS NOT NULL GROUP BY 1, 2, 3, 4 ORDER BY period"""
        return list(starmap(Total, self._db.query(sql, *parameters)))

    def segments_by_day(self, selection: Selection) -> dict[int, int]:
        """For each day's first second, in order, how many selected segments aired on it."""
        rows, parameters = _rows(selection)
        counts: dict[int, int] = {}
        for time, count in self._db.query(
            f"SELECT time, sum(segments) FROM ({rows}) GROUP BY 1", *parameters
        ):
            counts[_day(time)] = counts.get(_day(time), 0) + count
        return dict(sorted(counts.items()))

    def sources(self, selection: Selection) -> list[str | None]:
        """The one with most airtime first."""
        rows, parameters = _rows(selection)
        sql = f"SELECT source FROM ({rows}) GROUP BY 1 ORDER BY sum(milliseconds) DESC, 1"
        return self._db.column(sql, *parameters)

    def spelling(self, source: str) -> str:
        """A source as it is stored, whatever its case. SQLite itself ignores the case only of ASCII."""
        stored = [] if source.isascii() else self._db.column("SELECT DISTINCT source FROM daily_airtime")
        return next((each for each in stored if each and each.casefold() == source.casefold()), source)

    def count_transcripts(self, selection: Selection) -> int:
        """Those that have a selected segment."""
        condition, parameters = selection.sql()
        sql = f"SELECT count(DISTINCT id) FROM segments WHERE {condition}"
        if selection == Selection(source=selection.source, language=selection.language):  # whole transcripts
            sql = f"SELECT coalesce(sum(transcripts), 0) FROM daily_airtime AS segments WHERE {condition}"
        return self._db.value(sql, *parameters)

    def binned(self, selection: Selection, start: float, width: float) -> list[tuple[int, str | None, float]]:
        """The airtime for each bin of `width` seconds from `start`, and each source. Earlier times get -1."""
        condition, parameters = selection.sql()
        sql = f"""SELECT CASE WHEN time < ? THEN -1 ELSE CAST((time - ?) / ? AS INTEGER) END,
            source, sum(airtime) FROM segments WHERE {condition} GROUP BY 1, 2"""
        return self._db.query(sql, start, start, width, *parameters).fetchall()

    def by_source(self, selection: Selection) -> list[tuple[str | None, float, float, int]]:
        """Each source with its first event time, airtime and count of segments, the earliest first."""
        condition, parameters = selection.sql()
        sql = f"""SELECT source, min(time), sum(airtime), count(*) FROM segments WHERE {condition}
            GROUP BY source ORDER BY 2, 1"""
        return self._db.query(sql, *parameters).fetchall()


def _rows(selection: Selection, *, daily: bool = True) -> tuple[str, list[Any]]:
    """A query for the selected airtime: totals of the whole days, and the segments before and after those."""
    since, until = selection.since, selection.until
    first = None if since is None else math.ceil(since / DAY) * DAY
    end = None if until is None else _day(until)
    if not daily or selection.story is not None or (first is not None and end is not None and first >= end):
        parts = [(_SEGMENTS, selection)]
    else:
        parts = [(_DAYS, replace(selection, since=first, until=end))]
        parts += [(_SEGMENTS, replace(selection, until=first))] * (since is not None)
        parts += [(_SEGMENTS, replace(selection, since=end))] * (until is not None)
    queries, parameters = [], []
    for table, part in parts:
        condition, own = part.sql()
        queries.append(f"{table} WHERE {condition}")
        parameters += own
    return " UNION ALL ".join(queries), parameters


def _day(time: float) -> int:
    return int(time // DAY) * DAY
