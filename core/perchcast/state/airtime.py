"""Sums of airtime. Whole days come from running totals, so that a long period is quick."""

import math
from collections import defaultdict
from dataclasses import replace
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


class SourceTotal(NamedTuple):
    source: str | None
    first_seen: float
    seconds: float
    segments: int


def sums(selection: Selection, keys: list[str], *, daily: bool = True) -> tuple[str, list[Any]]:
    """The one query that adds up airtime: the `keys`, then seconds, segments and the first time.

    Each key is a column or an expression with a name. With `daily`, times are known only to the day.
    """
    rows, parameters = _rows(selection, daily)
    groups = ", ".join(f"+{key.rpartition(' AS ')[2]}" for key in keys)  # the plus keeps the time index
    columns = f"{', '.join(keys)}, sum(milliseconds) / 1000 AS seconds, sum(segments), min(time)"
    return f"SELECT {columns} FROM ({rows}) GROUP BY {groups} ORDER BY {groups}", parameters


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
        source = "source" if sources is None else f"CASE WHEN {one_of('source')} THEN source ELSE ? END"
        keys = [f"{_PERIOD_STARTS[period]} AS period", by, f"{source} AS shown", "routine"]
        named = [] if sources is None else [as_list(sources), others]
        found = self._sums(selection, keys, *named, daily=by != "story" and period not in ("minute", "hour"))
        return [Total(*row[:-1]) for row in found if row[0] is not None]

    def segments_by_day(self, selection: Selection) -> dict[int, int]:
        """For each day's first second, in order, how many selected segments aired on it."""
        counts: dict[int, int] = {}
        for time, _, count, _ in self._sums(selection, ["time"]):
            counts[_day(time)] = counts.get(_day(time), 0) + count
        return counts

    def sources(self, selection: Selection) -> list[str | None]:
        """The one with most airtime first."""
        return [source for source, *_ in sorted(self._sums(selection, ["source"]), key=lambda row: -row[1])]

    def sources_by_story(self, selection: Selection) -> dict[int, list[str]]:
        """Each story's sources, the one with most airtime first."""
        found: dict[int, list[str]] = defaultdict(list)
        for story, source, *_ in sorted(
            self._sums(selection, ["story", "source"], daily=False), key=lambda row: -row[2]
        ):
            found[story] += [source] if source else []
        return found

    def by_source(self, selection: Selection) -> list[SourceTotal]:
        """The source that aired first comes first."""
        found = self._sums(selection, ["source"], daily=False)
        totals = (SourceTotal(source, first, seconds, count) for source, seconds, count, first in found)
        return sorted(totals, key=lambda each: each.first_seen)

    def binned(self, selection: Selection, start: float, width: float) -> dict[int, float]:
        """The airtime in each bin of `width` seconds from `start`. Earlier times get -1."""
        key = "CASE WHEN time < ? THEN -1 ELSE CAST((time - ?) / ? AS INTEGER) END AS bin"
        return {row[0]: row[1] for row in self._sums(selection, [key], start, start, width, daily=False)}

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

    def _sums(
        self, selection: Selection, keys: list[str], *key_parameters: Any, daily: bool = True
    ) -> list[Any]:
        sql, parameters = sums(selection, keys, daily=daily)
        return self._db.query(sql, *key_parameters, *parameters).fetchall()


def _rows(selection: Selection, daily: bool) -> tuple[str, list[Any]]:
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
