"""Records as CSV that is safe to open in a spreadsheet."""

import csv
import io
from collections.abc import Iterable, Sequence

import regex

# Some spreadsheets split at semicolons or tabs, whatever the quotes, so a cell may also begin there.
_FORMULA = regex.compile(r"(?:^|(?<=[;\t\r\n]))(?=[\s\"]*[=+\-@＝＋－＠])")


def as_csv(fields: Sequence[str], records: Iterable[object]) -> bytes:
    """A column for each field. The byte order mark makes Excel read it as UTF-8."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(fields)
    writer.writerows([safe_cell(getattr(record, field)) for field in fields] for record in records)
    return text.getvalue().encode("utf-8-sig")


def safe_cell(value: object) -> object:
    """Text that a spreadsheet would take for a formula gets an apostrophe before it."""
    if isinstance(value, list):
        value = "; ".join(value)
    return _FORMULA.sub("'", value) if isinstance(value, str) else value
