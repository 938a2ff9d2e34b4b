"""Find the files under some paths, and hand each to the reader of its format."""

import io
import os
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec

from perchcast.errors import PerchcastError, Unusable
from perchcast.reading.dates import DateOrder
from perchcast.reading.source import (
    STDIN,
    Options,
    Problem,
    Source,
    display_name,
    format_suffix,
    open_source,
    wrong_encoding,
)
from perchcast.text.transcript import Transcript, checked, parse_message

SUFFIXES = (".csv", ".json", ".jsonl", ".markdown", ".md", ".ndjson", ".srt", ".tsv", ".txt", ".vtt")


def read_paths(
    paths: Sequence[str],
    *,
    encoding: str = "utf-8",
    text_column: str | None = None,
    date_order: DateOrder | None = None,
) -> Iterator[Transcript | Problem]:
    """Read files, folders and `-` lazily. A bad file or line gives a `Problem`, and reading goes on.

    >>> from perchcast.samples import NEWSCASTS
    >>> next(read_paths([str(NEWSCASTS)])).language
    'en'
    """
    try:
        io.TextIOWrapper(io.BytesIO(), encoding)
    except LookupError:
        raise PerchcastError(f"--encoding {encoding} is unknown; try utf-8, cp1252 or utf-16") from None
    options = Options(encoding, text_column, date_order and DateOrder(date_order))
    for path in map(os.fspath, paths):
        if path != STDIN and os.path.isdir(path):  # noqa: PTH112, as Path("") is a folder
            yield from _read_folder(path, options)
        else:
            yield from _read_file(path, options)


def _read_folder(folder: str, options: Options) -> Iterator[Transcript | Problem]:
    errors: list[OSError] = []
    found = False
    for parent, folders, names in os.walk(folder, onerror=errors.append):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for path in (Path(parent, name) for name in sorted(names) if not name.startswith(".")):
            if format_suffix(path) in SUFFIXES:
                found = True
                yield from _read_file(str(path), options)
    for error in errors:
        yield Problem(display_name(error.filename), None, error.strerror or str(error))
    if not found and not errors:
        yield Problem(display_name(folder), None, f"no file here ends in {', '.join(SUFFIXES)}")


def _read_file(path: str, options: Options) -> Iterator[Transcript | Problem]:
    name = display_name(path)
    try:
        with open_source(path, options) as source:
            yield from _read_source(source)
    except Unusable as error:
        yield Problem(name, None, str(error))
    except UnicodeError:
        yield Problem(name, None, str(wrong_encoding(options.encoding)))
    except (EOFError, zlib.error):
        yield Problem(name, None, "the gzip data is cut short or damaged")
    except OSError as error:
        yield Problem(name, None, error.strerror or str(error))


def _read_source(source: Source) -> Iterator[Transcript | Problem]:
    if not source.peek().lstrip().startswith("{"):
        text = source.whole()
        yield checked(Transcript(id=source.default_id(None, text.encode()), text=text))
        return
    for ordinal, (number, line) in enumerate(source.lines(), 1):
        try:
            value = source.require_text(line).encode()
            transcript = parse_message(value, source.default_id(ordinal, value))
            fields = msgspec.json.decode(value)
            transcript.language = transcript.language or fields.pop("lang", None)
            extras = {key: field for key, field in fields.items() if key not in Transcript.__struct_fields__}
            if extras and "meta" not in fields:
                transcript.meta = msgspec.Raw(msgspec.json.encode(extras))
            yield checked(transcript)
        except Unusable as error:
            yield source.problem(number, error)
