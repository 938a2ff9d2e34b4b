"""CSV and TSV, as programs and spreadsheets save them."""

import csv
import re
from collections.abc import Iterator
from typing import NamedTuple

from perchcast.errors import Unusable
from perchcast.reading.fields import fields_of, not_found
from perchcast.reading.input_file import MAX_FILE_CHARACTERS, InputFile, Problem
from perchcast.reading.rows import NumberedRow, read_rows
from perchcast.text.transcript import Transcript

_SEPARATORS = ",\t;|"
_NO_SEPARATOR = "\x1f"
_HEADER_WITHIN_LINES = 12
_LONGEST_HEADER = 10_000
# Each broken quote can make the parser read to the end, so their number bounds the time.
_MOST_BROKEN_QUOTES = 20
_MOST_LINES = 2_000_000
_BACKSLASH_QUOTE = re.compile(r'\\"\w')  # as whisper.cpp writes it; no standard quoted cell holds this
_EXCEL_ESCAPE = re.compile(r"_x00[01][0-9A-F]_(\n)?")  # a control character, mostly a line end's first half

csv.field_size_limit(max(csv.field_size_limit(), MAX_FILE_CHARACTERS))  # the default is two hours of speech


class _Header(NamedTuple):
    line: str
    separator: str
    names: list[str]
    known: int
    """How many of the names have a role."""


def looks_like_table(file: InputFile) -> bool:
    """Whether a file that its suffix does not explain has a header, rather than a sentence with commas."""
    header = _find_header(file)
    if header is None or header.separator == _NO_SEPARATOR:
        return False
    return header.known > 1 or (header.line == file.peek() and ", " not in header.line)


def read_table(file: InputFile) -> Iterator[Transcript | Problem]:
    """Read the rows below the header, which may have a title above it."""
    header = _find_header(file)
    if header is None:
        first = file.require_text(file.peek())[:_LONGEST_HEADER]
        names = max((_cells(first, separator) for separator in _SEPARATORS), key=len)
        raise Unusable("invalid_field", not_found(names, file.options.columns))
    text = file.whole()
    if text.count("\n") > _MOST_LINES:
        raise Unusable("too_large", f"more than {_MOST_LINES:,} lines; split the file")
    text = _EXCEL_ESCAPE.sub(lambda escape: escape[1] or " ", text)
    if header.separator == "," and _BACKSLASH_QUOTE.search(text):
        text = text.replace('\\"', '""')
    lines = [line + "\n" for line in text.split("\n")]
    names = _distinct(header.names)
    fields = fields_of(tuple(names), file.options.columns)
    text_position, times = names.index(fields.text or ""), filter(None, [fields.date, fields.time])
    taken = {
        "text": repr(fields.text),
        "time": " and ".join(map(repr, times)),
        "source": fields.source and repr(fields.source),
    }
    file.options.tell(
        "The columns: " + ", ".join(f"{role} from {name or 'none'}" for role, name in taken.items())
    )
    rows: list[NumberedRow] = []
    first_row = lines.index(file.require_text(header.line).rstrip("\n") + "\n") + 1
    for number, cells in _records(lines, first_row, header):
        if cells is None:
            yield Problem(file.name, number, 'a quote is left open, or stands alone inside quotes; write ""')
        elif not any(cells) or cells == header.names:
            continue
        elif any(cells[len(names) :]) or len(cells) <= text_position:
            message = f"the header has {len(names)} cells and this row {len(cells)}; check its quotes"
            yield Problem(file.name, number, message)
        else:
            row = {name: cell for name, cell in zip(names, cells, strict=False) if cell}
            rows.append((number, row | {names[text_position]: cells[text_position]}))
    yield from read_rows(rows, file)


def _find_header(file: InputFile) -> _Header | None:
    headers = []
    for line in map(file.peek, range(_HEADER_WITHIN_LINES)):
        for separator in _NO_SEPARATOR + _SEPARATORS if len(line) < _LONGEST_HEADER else "":
            names = _cells(line, separator)
            fields = fields_of(tuple(names), file.options.columns)
            if fields.text is not None and (len(names) > 1) == (separator != _NO_SEPARATOR):
                headers.append(_Header(line, separator, names, sum(name is not None for name in fields[:-1])))
    return max(headers, key=lambda header: (header.known, sum(map(bool, header.names))), default=None)


def _distinct(names: list[str]) -> list[str]:
    return [
        name if name and name not in names[:index] else f"{name or 'column'} {index + 1}"
        for index, name in enumerate(names)
    ]


def _cells(line: str, separator: str) -> list[str]:
    """One line's cells. Quotes that do not pair up are part of the text."""
    try:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True, strict=True), [])
    except csv.Error:
        cells = line.split(separator)
    return [cell.strip() for cell in cells]


def _records(lines: list[str], start: int, header: _Header) -> Iterator[tuple[int, list[str] | None]]:
    """Each record's line number and cells, or None where its quoting is broken."""
    tabs = {line.count("\t") for line in lines[start:] if line.strip()}
    if header.separator == "\t" and tabs == {len(header.names) - 1}:
        # Whisper quotes nothing, so a cue that opens a quotation must not swallow the next ones.
        yield from ((index + 1, _cells(lines[index], "\t")) for index in range(start, len(lines)))
        return
    for _ in range(_MOST_BROKEN_QUOTES):
        reader = csv.reader(lines[start:], delimiter=header.separator, skipinitialspace=True, strict=True)
        number = start + 1
        try:
            for cells in reader:
                yield number, [cell.strip() for cell in cells]
                number = start + reader.line_num + 1
            return
        except csv.Error:
            yield number, _cells(lines[number - 1], "\t") if header.separator == "\t" else None
            start = number
    raise Unusable("invalid_field", f"{_MOST_BROKEN_QUOTES} rows have broken quotes; save the table again")
