"""A table of sources and their audiences."""

import csv
import unicodedata
from collections.abc import Iterable
from itertools import dropwhile

import regex

from perchcast.errors import PerchcastError, Unusable
from perchcast.reading.input_file import Options, open_file

_MOST_CHARACTERS, _MOST_TITLE_ROWS, _SEPARATORS = 400_000, 12, "\t;|,"
_SOURCE = regex.compile(r"(?i)source|channel|station|outlet|network|sender|name")
_AUDIENCE = regex.compile(r"(?i)audience|viewer|listener|reach|reichweite|zuschauer|h[öo]rer")
_TOTAL = regex.compile(r"(?i)(?:(?:grand )?total|sum|summe|gesamt):?")
_EXPONENT = regex.compile(r"(?i)\d(?:[.,]\d+)?e\+?0?\d")
# With one kind of mark between thousands, and the ".0" that a data frame adds.
_NUMBER = regex.compile(r"(\d{1,3}(?<mark>[ ,.'’])\d{3}(?:\g<mark>\d{3}){0,2}|\d{1,10})(?:[.,]00?)?")


def read_audiences(path: str) -> dict[str, int]:
    """Each row has a source and a number. Where there are more columns, a header must name these two."""
    try:
        with open_file(path, Options()) as file:
            lines = unicodedata.normalize("NFKC", file.whole(_MOST_CHARACTERS)).splitlines()
    except Unusable as error:
        raise PerchcastError(f"{path}: {str(error).partition(';')[0]}") from None
    readings = [_pairs(csv.reader(lines, delimiter=each, skipinitialspace=True)) for each in _SEPARATORS]
    found: dict[str, int] = {}
    for number, row in max(readings, key=lambda rows: sum(bool(_entry(row)) for _, row in rows)):
        if not (entry := _entry(row)):
            raise PerchcastError(f"{path}:{number}: write a source and a whole number, such as North;1200000")
        if entry[0].casefold() in map(str.casefold, found):
            raise PerchcastError(f"{path}:{number}: {entry[0]!r} is listed twice")
        if not _TOTAL.fullmatch(entry[0]):
            found[entry[0]] = entry[1]
    if not found:
        raise PerchcastError(f"{path} needs two columns: a source, and its audience as a whole number")
    return found


def _pairs(table: Iterable[list[str]]) -> list[tuple[int, list[str]]]:
    """The rows below any title and header, with their numbers, and without other columns."""
    rows = [
        (number, [each.strip() for each in row])
        for number, row in enumerate(table, 1)
        if "".join(row).strip()
    ]
    for place, (_, row) in enumerate(rows[:_MOST_TITLE_ROWS]):
        named = [
            [at for at, cell in enumerate(row) if each.search(cell)][:1] for each in (_SOURCE, _AUDIENCE)
        ]
        if all(named) and named[0] != named[1] and not _entry(list(filter(None, row))):
            return [
                (number, [own[at] for (at,) in named if at < len(own)]) for number, own in rows[place + 1 :]
            ]
    filled = [(number, list(filter(None, row))) for number, row in rows]
    return list(dropwhile(lambda each: len(each[1]) < 2, filled))


def _entry(row: list[str]) -> tuple[str, int] | None:
    for name, count in (row, row[::-1]) if len(row) == 2 and all(row) else ():
        if number := _NUMBER.fullmatch(count):
            return name, int(regex.sub(r"\D", "", number[1]))
        if _EXPONENT.fullmatch(count):
            return name, round(float(count.replace(",", ".")))
    return None
