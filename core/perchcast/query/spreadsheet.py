"""Write a flat table as CSV that is safe to open in a spreadsheet, or as Parquet."""

import csv
import io
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import IO, Any, NamedTuple

import msgspec
import regex

from perchcast.errors import PerchcastError

LIST_SEPARATOR = "; "
_ROWS_AT_ONCE = 10_000  # a Parquet row group, of about 10 MB of text
# A loader needs no option for quoted line breaks, and positions in the text stay as they are.
_ONE_LINE = str.maketrans("\0\r\n", "   ")
# Some spreadsheets split at semicolons or tabs, whatever the quotes, so a cell may also begin there.
_FORMULA = regex.compile(r"(?:^|(?<=[;\t]))(?=[\s\"]*[=+\-@＝＋－＠])")


Row = dict[str, Any]


class Table(NamedTuple):
    """Each column's type, and the rows. Any value may be None."""

    columns: dict[str, type]
    rows: Iterable[Row]


def table_of(kind: type[msgspec.Struct], records: Iterable[Any], *left_out: str) -> Table:
    """For CSV: a column for each of the records' fields."""
    names = [name for name in kind.__struct_fields__ if name not in left_out]
    return Table(dict.fromkeys(names, object), map(msgspec.structs.asdict, records))


def write_csv(table: Table, file: IO[bytes]) -> int:
    """A line for each row. The byte order mark makes Excel read it as UTF-8.

    Gives the number of rows whose `id` had to be changed, and so joins no other table.
    """
    file.write("".encode("utf-8-sig"))
    text = io.TextIOWrapper(file, "utf-8", newline="")
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(table.columns)
    changed = 0
    for row in table.rows:
        writer.writerow([_cell(row[name]) for name in table.columns])
        changed += "id" in table.columns and _cell(row["id"]) != row["id"]
    text.detach()
    return changed


def write_parquet(table: Table, path: Path) -> None:
    """With typed columns, and the text exactly as it is stored."""
    try:
        import pyarrow as pa
        from pyarrow import parquet
    except ImportError as error:
        raise PerchcastError('Parquet needs pyarrow: run pip install ".[parquet]" in a clone') from error

    types = {int: pa.int64(), float: pa.float64(), bool: pa.bool_(), str: pa.string()}
    types[list] = pa.list_(pa.int32())
    types[datetime] = pa.timestamp("ms", "UTC")
    schema = pa.schema({name: types[kind] for name, kind in table.columns.items()})
    with parquet.ParquetWriter(path, schema) as writer:
        for part in batches(table.rows):
            writer.write_table(pa.Table.from_pylist(part, schema))


def _cell(value: Any) -> Any:
    """Text that a spreadsheet would take for a formula gets an apostrophe before it."""
    if isinstance(value, datetime):
        return value.isoformat(timespec="milliseconds").replace("+00:00", "Z")
    if isinstance(value, list):
        return LIST_SEPARATOR.join(map(str, value))
    if isinstance(value, bool):
        return str(value).lower()
    return _FORMULA.sub("'", value.translate(_ONE_LINE)) if isinstance(value, str) else value


def batches(items: Iterable[Any]) -> Iterator[list[Any]]:
    remaining = iter(items)
    while part := list(islice(remaining, _ROWS_AT_ONCE)):
        yield part
