"""A table of sources and their audiences."""

import csv

import regex

from perchcast.errors import PerchcastError, Unusable
from perchcast.reading.input_file import Options, open_file

_MOST_CHARACTERS, _SEPARATORS = 400_000, "\t;|,"
# With one kind of mark between thousands, and the ".0" that a data frame adds.
_NUMBER = regex.compile(
    r"(\d{1,3}(?<mark>[ ,.'’\xa0\u202f])\d{3}(?:\g<mark>\d{3}){0,2}|\d{1,10})(?:[.,]00?)?"
)


def read_audiences(path: str) -> dict[str, int]:
    """Each row has a source and a number. A title and a header above them are passed over."""
    try:
        with open_file(path, Options()) as file:
            lines = file.whole(_MOST_CHARACTERS).splitlines()
    except Unusable as error:
        raise PerchcastError(f"{path}: {str(error).partition(';')[0]}") from None
    readings = [
        [
            [cell.strip() for cell in row if cell.strip()]
            for row in csv.reader(lines, delimiter=each, skipinitialspace=True)
        ]
        for each in _SEPARATORS
    ]
    found: dict[str, int] = {}
    for number, row in enumerate(max(readings, key=lambda rows: sum(map(bool, map(_entry, rows)))), 1):
        if entry := _entry(row):
            if entry[0].casefold() in map(str.casefold, found):
                raise PerchcastError(f"{path}:{number}: {entry[0]!r} is listed twice")
            found[entry[0]] = entry[1]
        elif row and (found or (len(row) > 1 and row[-1][0].isdigit())):
            raise PerchcastError(f"{path}:{number}: write a source and a whole number, such as North;1200000")
    if not found:
        raise PerchcastError(f"{path} needs two columns: a source, and its audience as a whole number")
    return found


def _entry(row: list[str]) -> tuple[str, int] | None:
    for name, count in (row, row[::-1]) if len(row) == 2 else ():
        if number := _NUMBER.fullmatch(count):
            return name, int(regex.sub(r"\D", "", number[1]))
    return None
