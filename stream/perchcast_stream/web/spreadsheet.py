"""Airtime as CSV."""

import csv
import io

import regex

from perchcast.search.airtime import Airtime

# Some spreadsheets split at semicolons or tabs, whatever the quotes, so a cell may also begin there.
_FORMULA = regex.compile(r"(?:^|(?<=[;\t\r\n]))(?=[\s\"]*[=+\-@＝＋－＠])")


def airtime_csv(airtime: Airtime) -> bytes:
    """A row for each period, topic and source. The byte order mark makes Excel read it as UTF-8."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(["period", "topic", "label", "source", "seconds", "segments"])
    writer.writerows(
        (row.period, row.topic, _inert(row.label), _inert(row.source), row.seconds, row.segments)
        for row in airtime.rows
    )
    return text.getvalue().encode("utf-8-sig")


def _inert(text: str | None) -> str:
    return _FORMULA.sub("'", text or "")
