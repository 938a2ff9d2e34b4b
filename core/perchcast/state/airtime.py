"""Sums of airtime. Whole days come from running totals, so that a long period is quick."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal, NamedTuple

from perchcast.state.database import Database, as_list, one_of
from perchcast.state.selection import ROUTINE, Selection
from perchcast.text.zones import Zone

Period = Literal["minute", "hour", "day", "week", "month", "year"]
Grouping = Literal["topic", "story", "storyline", "category", "language"]

_PERIOD_STARTS: dict[str, str] = {
    "minute": "strftime('%Y-%m-%dT%H:%MZ', time, 'unixepoch')",
    "hour": "strftime('%Y-%m-%dT%H:00Z', time, 'unixepoch')",
    "day": "date(local(time), 'unixepoch')",
    "week": "date(local(time), 'unixepoch', '-6 days', 'weekday 1')",
    "month": "date(local(time), 'unixepoch', 'start of month')",
    "year": "date(local(time), 'unixepoch', 'start of year')",
}
UNFIT = -2
"""In place of a topic, for the segments that fit theirs too poorly."""
_TOPIC = f"CASE WHEN unfit THEN {UNFIT} ELSE topic END"
MUTED = -3
"""In place of a storyline, for a story that is muted by itself."""
_STORYLINE = (
    f"(SELECT iif(muted AND storyline NOTNULL, {MUTED}, storyline) FROM stories WHERE id = segments.story)"
)

# Two queries with the same columns. Both call their table `segments`, so that a selection fits either.
_SEGMENTS = f"""SELECT time, {_TOPIC} AS topic, story, {_STORYLINE} AS storyline, source, category,
    language, {ROUTINE} AS routine, round(1000 * airtime) AS milliseconds, 1 AS segments, segment
    FROM segments"""
_NEWS = _SEGMENTS.replace(ROUTINE, "NULL")  # a storyline has no routine, so its stories need not be read
_DAYS = f"""SELECT time, {_TOPIC} AS topic, NULL AS story, NULL AS storyline, source, category,
    language, routine, milliseconds, segments, NULL AS segment FROM daily_airtime AS segments"""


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


def sums(selection: Selection, zone: Zone | None, keys: list[str]) -> tuple[str, list[Any]]:
    """The one query that adds up airtime: the `keys`, then seconds, segments and the first time.

    Each key is a column or an expression with a name. With a `zone`, times are known only to its days.
    """
    rows, parameters = _rows(selection, zone)
    groups = ", ".join(f"+{key.rpartition(' AS ')[2]}" for key in keys)  # the plus keeps the time index
    columns = f"{', '.join(keys)}, sum(milliseconds) / 1000 AS seconds, sum(segments), min(time)"
    return f"SELECT {columns} FROM ({rows}) GROUP BY {groups} ORDER BY {groups}", parameters


class Airtime:
    """Reads `segments` and `daily_airtime`, which schema.sql's triggers keep in step."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def count_again(self, zone: Zone) -> None:
        """By another zone's days. The totals follow from the segments, so this is not journalled."""
        self._db.zone = zone
        self._db.query("DELETE FROM totals")
        self._db.query(f"INSERT INTO counting SELECT segment, {ROUTINE}, 1 FROM segments")
        self._db.query("DELETE FROM totals_zone")
        self._db.query("INSERT INTO totals_zone VALUES (?)", zone.name)

    def seconds_by(
        self, selection: Selection, by: Grouping | Literal["source", "routine"]
    ) -> dict[Any, float]:
        """The group with most airtime first."""
        found = self._sums(selection, [by], daily=by not in ("story", "storyline"))
        return {row[0]: row[1] for row in sorted(found, key=lambda row: -row[1])}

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
        found = self._sums(
            selection,
            keys,
            *named,
            daily=by not in ("story", "storyline") and period not in ("minute", "hour"),
        )
        return [Total(*row[:-1]) for row in found if row[0] is not None]

    def segments_by_day(self, selection: Selection) -> dict[int, int]:
        """For each day's first second, in order, how many selected segments aired on it."""
        counts = ((time, count) for time, _, count, _ in self._sums(selection, ["time"]))
        return {day: sum(own) for day, own in self._db.zone.by_day(counts).items()}

    def sources(self, selection: Selection) -> list[str | None]:
        """The one with most airtime first."""
        return [source for source, *_ in sorted(self._sums(selection, ["source"]), key=lambda row: -row[1])]

    def by_source_of_each(self, selection: Selection, by: Grouping) -> dict[int, dict[str | None, float]]:
        """Each story's or storyline's seconds on each source, the source with most first."""
        found: dict[int, dict[str | None, float]] = defaultdict(dict)
        for group, source, seconds, *_ in sorted(
            self._sums(selection, [by, "source"], daily=False), key=lambda row: -row[2]
        ):
            found[group][source] = seconds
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

    def values(self, field: Literal["source", "category", "language"]) -> list[str]:
        """All that the stored segments have."""
        return self._db.column(f"SELECT DISTINCT {field} FROM daily_airtime WHERE {field} IS NOT NULL")

    def news_by(self, selection: Selection, fields: Sequence[str]) -> dict[tuple, tuple[float, int]]:
        """The seconds and the segments of all but routine, by columns of `segments` and by periods."""
        keys = [f"{_PERIOD_STARTS[each]} AS {each}" if each in _PERIOD_STARTS else each for each in fields]
        found = self._sums(selection, [*keys, "routine"], daily={"storyline", "segment"}.isdisjoint(fields))
        return {tuple(key): (seconds, count) for *key, routine, seconds, count, _ in found if routine is None}

    def count_transcripts(self, selection: Selection) -> int:
        """Those that have a selected segment."""
        condition, parameters = selection.sql()
        sql = f"SELECT count(DISTINCT id) FROM segments WHERE {condition}"
        if selection == Selection(
            sources=selection.sources, languages=selection.languages
        ):  # whole transcripts
            sql = f"SELECT coalesce(sum(transcripts), 0) FROM daily_airtime AS segments WHERE {condition}"
        return self._db.value(sql, *parameters)

    def _sums(
        self, selection: Selection, keys: list[str], *key_parameters: Any, daily: bool = True
    ) -> list[Any]:
        sql, parameters = sums(selection, self._db.zone if daily else None, keys)
        return self._db.query(sql, *key_parameters, *parameters).fetchall()


def _rows(selection: Selection, zone: Zone | None) -> tuple[str, list[Any]]:
    """A query for the selected airtime: totals of the whole days, and the segments before and after those."""
    since, until = selection.since, selection.until
    first = end = None
    if zone and since is not None:
        first = since if zone.day_start(since) == since else zone.next_day(since)
    if zone and until is not None:
        end = zone.day_start(until)
    if not (zone and selection.has_daily_totals) or (first is not None and end is not None and first >= end):
        parts = [(_SEGMENTS if selection.storyline is None else _NEWS, selection)]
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
