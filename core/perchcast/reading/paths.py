"""Find the files under some paths, and hand each to the reader of its format."""

import io
import os
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path

from perchcast.errors import PerchcastError, Unusable
from perchcast.reading.dates import DateOrder
from perchcast.reading.input_file import (
    STDIN,
    InputFile,
    Options,
    Problem,
    display_name,
    format_suffix,
    open_file,
    wrong_encoding,
)
from perchcast.reading.json_files import looks_like_json, read_json
from perchcast.reading.plain_text import MARKDOWN_SUFFIXES, read_plain_text
from perchcast.reading.subtitles import looks_like_subtitles, read_subtitles
from perchcast.reading.tables import looks_like_table, read_table
from perchcast.text.transcript import Transcript

_LINE_SUFFIXES = (".jsonl", ".ndjson")
_TABLE_SUFFIXES = (".csv", ".tsv")
_SUBTITLE_SUFFIXES = (".srt", ".vtt")
_SUFFIXES = (".txt", ".json", *_LINE_SUFFIXES, *_TABLE_SUFFIXES, *_SUBTITLE_SUFFIXES, *MARKDOWN_SUFFIXES)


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
            if format_suffix(path) in _SUFFIXES:
                found = True
                yield from _read_file(str(path), options)
    for error in errors:
        yield Problem(display_name(error.filename), None, error.strerror or str(error))
    if not found and not errors:
        yield Problem(display_name(folder), None, f"no file here ends in {', '.join(_SUFFIXES)}")


def _read_file(path: str, options: Options) -> Iterator[Transcript | Problem]:
    name = display_name(path)
    try:
        with open_file(path, options) as file:
            yield from _read_format(file)
    except Unusable as error:
        yield Problem(name, None, str(error))
    except UnicodeError:
        yield Problem(name, None, str(wrong_encoding(options.encoding)))
    except (EOFError, zlib.error):
        yield Problem(name, None, "the gzip data is cut short or damaged")
    except OSError as error:
        yield Problem(name, None, error.strerror or str(error))


def _read_format(file: InputFile) -> Iterator[Transcript | Problem]:
    """Content decides before a `.txt` or unknown suffix does, since a pipe has none."""
    if not file.peek() and (file.is_pipe or file.suffix in _LINE_SUFFIXES):
        return
    if not file.peek() and file.suffix in (".json", *_TABLE_SUFFIXES):
        raise Unusable("invalid_field", "the file is empty")
    if file.suffix in _TABLE_SUFFIXES:
        yield from read_table(file)
    elif file.suffix in (".json", *_LINE_SUFFIXES) or looks_like_json(file):
        yield from read_json(file)
    elif file.suffix in _SUBTITLE_SUFFIXES or looks_like_subtitles(file):
        yield from read_subtitles(file)
    elif file.suffix not in MARKDOWN_SUFFIXES and looks_like_table(file):
        yield from read_table(file)
    else:
        yield read_plain_text(file)
