"""Segments, stories and mentions as flat tables, in CSV or Parquet."""

import csv
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, TextIO

import msgspec

from perchcast.errors import PerchcastError
from perchcast.query.filters import Filter, Lineage
from perchcast.query.mentions import query_mentions, watch_mentions
from perchcast.query.spreadsheet import safe_cell
from perchcast.query.stories import listed
from perchcast.state.store import State
from perchcast.text.clock import utc_datetime
from perchcast.text.transcript import epoch_seconds
from perchcast.watches.saved import list_watches

Row = dict[str, Any]

_ROWS_AT_ONCE = 10_000  # a Parquet row group, of about 10 MB of text
_LIST_SEPARATOR = "; "
# A loader needs no option for quoted line breaks, and positions in the text stay as they are.
_ONE_LINE = str.maketrans("\0\r\n", "   ")


class Table(NamedTuple):
    """Each column's type, and the rows. Any value may be None."""

    columns: dict[str, type]
    rows: Iterable[Row]


def segments(state: State, where: Filter) -> Table:
    """In order of arrival, each with the topic and story that its own have been merged into."""
    columns = {"segment": int, "id": str, "time": datetime, "source": str, "language": str}
    columns |= {"topic": int, "label": str, "story": int, "routine": bool, "repeat": bool, "category": str}
    columns |= {"start": float, "end": float, "airtime": float, "char_start": int, "char_end": int}
    numbers = state.index.selected(where.selection(state)).tolist()
    return Table(columns | {"text": str, "meta": str}, _segment_rows(state, numbers))


def _segment_rows(state: State, numbers: list[int]) -> Iterator[Row]:
    lineage, first_language = Lineage(state), state.notes.get("first language", str)
    for part in _parts(numbers):
        found = state.segments.many(part)
        metas = {row.id: row.meta for row in state.transcripts.many({each.id for each in found})}
        routine = {row.story for row in state.stories.many({each.story for each in found}) if row.routine}
        for each in found:
            yield msgspec.structs.asdict(each) | {
                "time": _time(each.time),
                "language": each.language or first_language,
                "topic": lineage.heir(each.topic),
                "label": lineage.label(each.topic),
                "routine": each.story in routine,
                "repeat": bool(each.repeat),
                "airtime": round(each.airtime, 3),
                "meta": None if (meta := metas[each.id]) in (None, b"null") else meta.decode(),
            }


def stories(state: State, where: Filter) -> Table:
    """Routine, muted and merged ones too, since a column tells them apart."""
    times = ("first_seen", "detected", "last_seen")
    columns = {"story": int, "headline": str, "words": str, "topic": int, "label": str}
    columns |= dict.fromkeys(times, datetime) | {"airtime": float, "sources": str, "languages": str}
    columns |= {"routine": bool, "muted": bool, "merged_into": int}
    lineage = Lineage(state)
    rows = (
        msgspec.structs.asdict(story)
        | {name: _time(getattr(story, name)) for name in times}
        | {name: _LIST_SEPARATOR.join(getattr(story, name)) for name in ("words", "sources", "languages")}
        | {"label": lineage.label(story.topic)}
        for story in listed(state, where, "oldest", everything=True)
    )
    return Table(columns, rows)


def mentions(state: State, where: Filter, query: str | None, watches: list[str]) -> Table:
    """Of a query and of these watches, each in order of time. With neither, of every watch."""
    if query is None and not (watches := watches or [watch.name for watch in list_watches(state)]):
        raise PerchcastError(f"{state.folder} has no watches; give --query")
    found = [] if query is None else [query_mentions(state, query, where)]
    found += [watch_mentions(state, name, where) for name in watches]
    columns = {"watch": str, "id": str, "time": datetime, "source": str, "story": int, "start": float}
    rows = (msgspec.structs.asdict(each) | {"time": _time(each.time)} for own in found for each in own)
    return Table(columns | {"char_start": int, "char_end": int, "excerpt": str}, rows)


def write_csv(table: Table, file: TextIO) -> None:
    """A line for each row. Text that a spreadsheet would take for a formula gets an apostrophe before it."""
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(table.columns)
    writer.writerows([_cell(row[name]) for name in table.columns] for row in table.rows)


def write_parquet(table: Table, path: Path) -> None:
    """With typed columns, and the text exactly as it is stored."""
    try:
        import pyarrow as pa
        from pyarrow import parquet
    except ImportError as error:
        raise PerchcastError('Parquet needs pyarrow: run pip install ".[parquet]" in a clone') from error

    types = {int: pa.int64(), float: pa.float64(), bool: pa.bool_(), str: pa.string()}
    types[datetime] = pa.timestamp("ms", "UTC")
    schema = pa.schema({name: types[kind] for name, kind in table.columns.items()})
    with parquet.ParquetWriter(path, schema) as writer:
        for part in _parts(table.rows):
            writer.write_table(pa.Table.from_pylist(part, schema))


def _cell(value: Any) -> Any:
    if isinstance(value, datetime):
        return value.isoformat(timespec="milliseconds").replace("+00:00", "Z")
    if isinstance(value, bool):
        return str(value).lower()
    return safe_cell(value.translate(_ONE_LINE)) if isinstance(value, str) else value


def _time(value: float | str) -> datetime | None:
    """A story of format 1 has no `last_seen`."""
    if value == "":
        return None
    return utc_datetime(epoch_seconds(value) if isinstance(value, str) else value).replace(tzinfo=UTC)


def _parts(items: Iterable[Any]) -> Iterator[list[Any]]:
    remaining = iter(items)
    while part := list(islice(remaining, _ROWS_AT_ONCE)):
        yield part
