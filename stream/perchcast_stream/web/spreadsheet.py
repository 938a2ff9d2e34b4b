"""Airtime as CSV."""

import csv
import io

import msgspec
import regex

from perchcast.search.airtime import SHARES, Airtime

# Some spreadsheets split at semicolons or tabs, whatever the quotes, so a cell may also begin there.
_FORMULA = regex.compile(r"(?:^|(?<=[;\t\r\n]))(?=[\s\"]*[=+\-@＝＋－＠])")


def airtime_csv(airtime: Airtime) -> bytes:
    """A row for each of `airtime`'s. The byte order mark makes Excel read it as UTF-8."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(SHARES[airtime.by].__struct_fields__)  # type: ignore[attr-defined]
    writer.writerows(map(_cell, msgspec.structs.astuple(row)) for row in airtime.rows)
    return text.getvalue().encode("utf-8-sig")


def _cell(value: object) -> object:
    return _FORMULA.sub("'", value) if isinstance(value, str) else value
