"""JSON: a value on each line, read as it arrives, or documents that span lines."""

import json
import re
from collections.abc import Iterator
from typing import Any

import msgspec

from perchcast.errors import Unusable
from perchcast.reading.dates import DateOrder
from perchcast.reading.fields import ANY_COLUMNS, Columns, Row, fields_of
from perchcast.reading.input_file import InputFile, Problem, require_shallow
from perchcast.reading.plain_text import MARKDOWN_SUFFIXES
from perchcast.reading.rows import NumberedRow, is_cue, read_rows, transcript_of
from perchcast.reading.speech_services import as_recognised
from perchcast.reading.spoken_words import spoken
from perchcast.text.transcript import NO_META, Transcript

_OPENING = re.compile(r'\s*(?:\{\s*(?:["}]|$)|\[\s*(?:["{\]]|$))')
_RECORD = re.compile(r'\{ ?"[^"]*" ?:.*\}\s*')
_SPACE = re.compile(r"\s*")


class _Kept(msgspec.Struct):
    meta: msgspec.Raw = NO_META


def looks_like_json(file: InputFile) -> bool:
    """Whether the first line opens an object or array, as "[Music]" does not, or a record soon follows."""
    if _OPENING.match(file.peek()):
        return True
    return file.suffix not in MARKDOWN_SUFFIXES and any(
        _RECORD.fullmatch(file.peek(index)) for index in range(1, 5)
    )


def read_json(file: InputFile) -> Iterator[Transcript | Problem]:
    """Read every value. Lines that are cues wait for the end, since together they are one transcript."""
    cue_rows: list[NumberedRow] = []
    for ordinal, (line, text) in enumerate(_values(file), 1):
        try:
            value = decode_json(file.require_text(text), line)
            if is_cue(value, file.options.columns) and not isinstance(value.get("id"), str):
                cue_rows.append((line, value))
            else:
                yield from _read_value(value, ordinal, file)
        except Unusable as error:
            yield file.problem(line, error)
    yield from read_rows(cue_rows, file, (0,))


def _values(file: InputFile) -> Iterator[tuple[int, str]]:
    if not _spans_lines(file):
        yield from file.lines()
        return
    text, line, end = file.whole(), 1, 0
    require_shallow(text.encode())
    while (start := _SPACE.match(text, end).end()) < len(text):  # type: ignore[union-attr]
        line += text.count("\n", end, start)
        try:
            end = json.JSONDecoder().raw_decode(text, start)[1]
        except ValueError:  # `decode_json` says what is wrong
            end = len(text)
        yield line, text[start:end]
        line += text.count("\n", start, end)


def _spans_lines(file: InputFile) -> bool:
    first = file.peek().strip()
    if first[:1] + first[-1:] in ("{}", "[]"):
        return False  # and without waiting for a live pipe's second line
    if first in ("{", "[") or first.startswith("[{"):
        return True
    # The first line is the start of a document, or else broken, and then whole objects soon follow.
    following = (file.peek(index).rstrip() for index in range(1, 5))
    return first.startswith(("{", "[")) and not any(line[:1] + line[-1:] == "{}" for line in following)


def decode_json(text: str, line: int = 1) -> Any:
    """An object's `meta` stays as it was written."""
    document = text.encode()
    require_shallow(document)
    try:
        value = msgspec.json.decode(document)
    except msgspec.DecodeError:
        return _decode_with_nan(text, line)
    if isinstance(value, dict) and value.get("meta") is not None:
        written = msgspec.json.decode(document, type=_Kept).meta
        value["meta"] = msgspec.Raw(msgspec.json.format(written, indent=-1)) if "\n" in text[:-1] else written
    return value


def _decode_with_nan(text: str, line: int) -> Any:
    """Python writes NaN into JSON, and Whisper's scores can be NaN."""
    try:
        value = json.loads(text.rstrip(), parse_constant=lambda _: None)
        msgspec.json.encode(value)
    except json.JSONDecodeError as error:
        where = f"line {line + error.lineno - 1}, column {error.colno}"
        raise Unusable("broken_json", f"broken JSON at {where}: {error.msg.removesuffix(' at')}") from None
    except ValueError:
        raise Unusable("broken_json", "broken JSON: half a surrogate pair, or an endless number") from None
    return value


def transcript_of_object(value: Row, columns: Columns, order: DateOrder | None) -> Transcript:
    """A message stays as written, so that positions count into its own text; the embedder cleans it."""
    if "cues" not in value and (recognised := as_recognised(value)):
        return spoken(transcript_of(recognised, ANY_COLUMNS, order))
    return transcript_of(value, columns, order)


def _read_value(value: Any, ordinal: int, file: InputFile) -> Iterator[Transcript | Problem]:
    columns = file.options.columns
    if (items := _items(value, columns)) is not None:
        yield from read_rows([(None, _row(item, columns)) for item in items], file, (ordinal,))
    elif isinstance(value, dict | str):
        row = value if isinstance(value, dict) else {columns.text or "text": value}
        yield file.finished(transcript_of_object(row, columns, file.options.date_order), (ordinal,))
    else:
        raise Unusable("invalid_field", "expected a JSON object with `text` or `cues`")


def _items(value: Any, columns: Columns) -> list[Any] | None:
    """An array's items, also if an object with no text of its own wraps it, as in {"data": [...]}."""
    if not isinstance(value, dict):
        return value if isinstance(value, list) else None
    fields = fields_of(tuple(value), columns)
    if "cues" in value or isinstance(value.get(fields.text), str):
        return None
    lists = [
        inner for inner in value.values() if inner and isinstance(inner, list) and type(inner[0]) is dict
    ]
    return lists[0] if len(lists) == 1 and not as_recognised(value) else None


def _row(item: Any, columns: Columns) -> Row:
    if not isinstance(item, dict):
        return {columns.text or "text": item}
    try:
        return as_recognised(item) or item
    except Unusable:
        return item  # which is then reported in its place, for having no text
