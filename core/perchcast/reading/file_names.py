"""When and where a programme aired, from the names of its file and folder."""

import os
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

from perchcast.errors import Unusable
from perchcast.reading.dates import AmbiguousDate, DateOrder, evident_order, iso_date
from perchcast.reading.input_file import display_name

_YEAR = r"(?:19|20)\d\d"
_MONTH = r"(?<![a-z])(?:jan|feb|m[aä]r|apr|ma[yi]|ju[nl]|aug|sep|o[ck]t|nov|de[cz])[a-z]{0,6}"
_DAY = r"\d\d?(?!\d)(?:st|nd|rd|th)?"
_DATES = (
    rf"{_YEAR}([-._ ])\d\d?\1\d\d?(?!\d)",
    rf"\d\d?([-._ ])\d\d?\2{_YEAR}(?!\d|-(?:0\d|1[0-2])-\d\d(?![-\d]))",  # not in ep-1-2-2026-03-01
    rf"{_YEAR}\d{{4}}(?=(?:\d{{4}}|\d{{6}})?(?!\d))",
    rf"(?:{_DAY}[-._ ]{{0,2}}{_MONTH}|{_MONTH}[-._ ]{{0,2}}{_DAY})[-._, ]{{0,2}}{_YEAR}(?!\d)",
)
# A look-ahead, so that a number before the date cannot use up its first digits.
_DATE = re.compile(rf"(?<!\d)(?=(?:{'|'.join(_DATES)})(?P<rest>.*))", re.IGNORECASE | re.DOTALL)
_CLOCK = re.compile(
    r"(?:T|[-._, ]{1,3}(?:at |um )?)?(?P<hour>[01]\d|2[0-3]|\d(?=[:.h]| ?[ap]m))"
    r"(?:(?P<gap>[-._:h]?)(?P<minute>[0-5]\d)(?:(?:(?P=gap)|m)(?P<second>[0-5]\d)(?:\.\d+)?)?|(?= ?[ap]m))"
    r"(?:\s?(?P<half>[ap])m(?![a-z]))?(?P<zone>Z(?![a-z])|\+\d\d:?[03]0|(?<=:\d\d:\d\d)-\d\d:[03]0)?"
    r"(?![\dpxik])",  # not a picture's size or a bit rate, such as 1920x1080
    re.IGNORECASE,
)
_DATE_FOLDER = re.compile(r"\d\d?|\d{4}|\d{6}|\d{8}|\d+(?:[-._]\d+)+")


def time_in_name(path: str, order: DateOrder | None) -> str | None:
    """The date in a file's name or its folders', with the time of day that follows it, as ISO 8601.

    >>> time_in_name("news_01.03.2026-20h15.srt", None)
    '2026-03-01T20:15:00'
    """
    for date, rest in _dates(path):
        try:
            day = iso_date(date, order)
        except AmbiguousDate as error:
            raise Unusable(error.reason, f"in the file's name, {error}") from None
        except Unusable:
            continue  # a number that only looks like a date
        if not (clock := _CLOCK.match(rest)):
            return day
        hour, half = int(clock["hour"]), clock["half"]
        hour = hour % 12 + 12 * (half.lower() == "p") if half else hour
        zone = (clock["zone"] or "").upper()
        return iso_date(f"{day} {hour:02}:{clock['minute'] or '00'}:{clock['second'] or '00'}{zone}", None)
    return None


def order_in_names(paths: Iterable[str]) -> DateOrder | None:
    """The order that the dates in some files' names prove. Dates with dots start with the day in any case."""
    return evident_order(date for path in paths for date, _ in islice(_dates(path), 1) if "." not in date)


def _dates(path: str) -> Iterator[tuple[str, str]]:
    """Each possible date in a file's name, spelled as `iso_date` takes it, and what follows it."""
    *folders, file = Path(os.path.abspath(path)).parts  # noqa: PTH100, as resolve() would follow a link
    names = [
        file,
        *(f"{'-'.join(folders[-depth:])}_{file}" for depth in (1, 2, 3, 4)),
    ]  # as in 2026/03/01/0800.srt
    for found in chain.from_iterable(map(_DATE.finditer, names)):
        date = found.string[found.start() : found.start("rest")]
        parts = re.findall(r"\d+|[^\W\d_]{3,}", date)
        if len(parts) == 1:
            parts = [date[:4], date[4:6], date[6:]]
        if not all(map(str.isdigit, parts)):
            yield " ".join(parts), found["rest"]
        elif len(parts[0]) == 4:
            if 0 < int(parts[1]) <= 12:  # or dateutil would swap month and day
                yield "/".join(parts), found["rest"]
        elif 0 < min(map(int, parts[:2])) <= 12 and max(map(int, parts[:2])) <= 31:
            yield ("." if "." in date else "-").join(parts), found["rest"]


def source_in_folder(path: str) -> str | None:
    """The nearest folder above a file that is not named for a date, as `2026` and `03-01` are."""
    folders = Path(os.path.abspath(path)).parents  # noqa: PTH100, as resolve() would follow a link elsewhere
    return next(
        (display_name(f.name) for f in folders if f.name and not _DATE_FOLDER.fullmatch(f.name)), None
    )
