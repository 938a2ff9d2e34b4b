"""When a transcript was broadcast: any spelling in, ISO 8601 out."""

import re
from collections.abc import Iterable
from datetime import datetime, timedelta
from enum import StrEnum

from dateutil import parser

from perchcast.errors import Unusable
from perchcast.text.transcript import iso_time

_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:T\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:\d\d)?)?")
_EPOCH = re.compile(r"(?:\d{9,10}|\d{12,13})(?:\.\d+)?")
_COMPACT_DATE = re.compile(r"(?:19|20)\d{6}")
_NUMERIC = re.compile(r"(?<![\d:./-])(\d\d?)([/.-]) ?(\d\d?)\2 ?(?:\d{4}|\d\d)(?![\d:])")
_HAS_CLOCK = re.compile(r"\d:\d|\dT\d|\d ?[ap]\.?m\b|^\d{12,14}$", re.IGNORECASE)
_NAMED_OFFSET = re.compile(r"(?:GMT|UTC) ?(?=[+-]\d)")  # dateutil reads GMT+1 as POSIX does: an hour west
_GERMAN_FILLERS = re.compile(r"\b(?:um|Uhr)\b|(?<=\d)\.(?= [^\W\d])")
_GERMAN_MONTHS = "Januar Februar März April Mai Juni Juli August September Oktober November Dezember"
# Only abbreviations with one common meaning: CST and IST have several.
_ZONE_HOURS = {
    **{"Z": 0, "UTC": 0, "GMT": 0, "BST": 1, "CET": 1, "MEZ": 1, "CEST": 2, "MESZ": 2},
    **{"EST": -5, "EDT": -4, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7},
}
_LONGEST_DATE = 80
_SERIAL = re.compile(r"[2-7]\d{4}(?:\.\d+)?")  # 1954 to 2119
_SERIAL_ZERO = datetime(1899, 12, 30)


class DateOrder(StrEnum):
    """How to read 01/02/2026."""

    DMY = "dmy"
    MDY = "mdy"


class AmbiguousDate(Unusable):
    """The order of day and month is in doubt."""


class _Months(parser.parserinfo):
    MONTHS = [  # noqa: RUF012, as dateutil declares it
        (*english, german, german[:3])
        for english, german in zip(parser.parserinfo.MONTHS, _GERMAN_MONTHS.split(), strict=True)
    ]


_PARSER = parser.parser(_Months())


def iso_date(value: object, order: DateOrder | None) -> str:
    """Write a date, with its time of day if it has one, as ISO 8601. A JSON number counts from 1970."""
    text = str(value).strip()
    if _ISO.fullmatch(text):
        return text
    if _EPOCH.fullmatch(text) or (type(value) in (int, float) and not _COMPACT_DATE.fullmatch(text)):
        return iso_time(float(text))
    if len(text) > _LONGEST_DATE:
        raise _not_a_date(text[:_LONGEST_DATE] + "…")
    day_first = _is_day_first(text, order)
    spelling = _GERMAN_FILLERS.sub("", _NAMED_OFFSET.sub("", text))
    spelling = _NUMERIC.sub(lambda date: date[0].replace(" ", ""), spelling)
    try:
        # dateutil fills in what is missing from the default, so two defaults show whether anything was.
        moment, other = (
            _PARSER.parse(spelling, default=default, dayfirst=day_first, tzinfos=_zone_offset)
            for default in (datetime(2000, 1, 1), datetime(2004, 3, 3))
        )
        if moment == other:
            written = moment.isoformat() if _HAS_CLOCK.search(text) else moment.date().isoformat()
            return written.replace("+00:00", "Z")
    except (ValueError, ArithmeticError):
        pass
    raise _not_a_date(text)


def from_serial(value: object) -> object:
    """A spreadsheet's count of days, such as 46095.84375, as ISO 8601. Anything else stays as it is."""
    if not _SERIAL.fullmatch(text := str(value).replace(",", ".")):
        return value
    moment = _SERIAL_ZERO + timedelta(seconds=round(float(text) * 86400))
    return moment.isoformat().removesuffix("T00:00:00")


def evident_order(values: Iterable[object]) -> DateOrder | None:
    """The order that a column's dates prove, as 13/02/2026 does, unless they contradict each other."""
    dates = (_NUMERIC.search(str(value)[:_LONGEST_DATE]) for value in values)
    orders = {_proven_order(date) for date in dates if date} - {None}
    return orders.pop() if len(orders) == 1 else None


def _proven_order(date: re.Match[str]) -> DateOrder | None:
    return DateOrder.DMY if int(date[1]) > 12 else DateOrder.MDY if int(date[3]) > 12 else None


def _is_day_first(text: str, order: DateOrder | None) -> bool:
    if not (date := _NUMERIC.search(text)):
        return False
    proven = _proven_order(date)
    if order and proven and order != proven:
        raise AmbiguousDate("invalid_field", f"the date {text!r} does not fit --date-order {order}")
    order = order or proven or (DateOrder.DMY if date[2] == "." else None)  # no country writes month.day.year
    if order is None and int(date[1]) != int(date[3]):
        advice = "give --date-order dmy or --date-order mdy"
        raise AmbiguousDate(
            "invalid_field", f"the date {text!r} may start with the day or the month; {advice}"
        )
    return order == DateOrder.DMY


def _zone_offset(name: str | None, seconds: int | None) -> int | None:
    if seconds is not None or name is None:
        return seconds
    if name not in _ZONE_HOURS:
        raise Unusable("invalid_field", f"the time zone {name} is not known; write an offset such as +01:00")
    return _ZONE_HOURS[name] * 3600


def _not_a_date(text: str) -> Unusable:
    return Unusable("invalid_field", f"{text!r} is not a full date; write it like 2026-03-01T20:00Z")
