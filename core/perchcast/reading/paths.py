"""Find the files under some paths, and hand each to the reader of its format."""

import io
import math
import mimetypes
import os
import re
import zlib
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import suppress
from functools import cache
from itertools import islice
from pathlib import Path

from msgspec.structs import replace

from perchcast.errors import PerchcastError, Unusable
from perchcast.reading.broadcast_formats import FORMATS, broadcast_format, read_broadcast_format
from perchcast.reading.dates import DateOrder, iso_date
from perchcast.reading.fields import Columns
from perchcast.reading.file_names import order_in_names, source_in_folder, time_in_name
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
from perchcast.text.timing import with_plain_times
from perchcast.text.transcript import MAX_NAME_CHARACTERS, Transcript, epoch_seconds

_LINE_SUFFIXES = (".jsonl", ".ndjson")
_TABLE_SUFFIXES = (".csv", ".tsv")
_SUBTITLE_SUFFIXES = (".srt", ".vtt")
_SUFFIXES = (
    ".txt",
    ".json",
    *_LINE_SUFFIXES,
    *_TABLE_SUFFIXES,
    *_SUBTITLE_SUFFIXES,
    *MARKDOWN_SUFFIXES,
    *(suffix for each in FORMATS for suffix in each.suffixes),
)
_FOREIGN = {
    "HTML": rb"(?is)(?:<[?!].*)?<(?:!doctype html|html|head|body)\b",
    "XML": rb"<\?xml|<[\w:]+ [^<>]*xmlns",
    "RTF": rb"\{\\rtf",
    "PDF": rb"%PDF-",
    "a zip archive, such as a Word or Excel file": rb"PK\x03\x04",
    "a NewsScape caption file": rb"TOP\|\d{14}\|",
    "a script": rb"#!/|<\?php",
}
_UNDATED = (
    "no date, so it is charted at the time of import. To mend that, import it again with --time, or with the "
    "date in its name. Further undated files are not named."
)


def read_paths(
    paths: Sequence[str],
    *,
    encoding: str = "utf-8",
    text_column: str | None = None,
    time_column: str | None = None,
    source_column: str | None = None,
    date_order: DateOrder | None = None,
    time: str | None = None,
    source: str | None = None,
    source_from_folder: bool = False,
    warn: Callable[[Problem], None] = lambda _: None,
    tell: Callable[[str], None] = lambda _: None,
) -> Iterator[Transcript | Problem]:
    """Read files, folders and `-` lazily. A bad file or line gives a `Problem`, and reading goes on.

    `warn` hears of each file that has no words, and of the first that has no date. `tell` hears once
    which columns were taken.

    >>> from perchcast.samples import NEWSCASTS
    >>> next(read_paths([str(NEWSCASTS)])).language
    'en'
    """
    try:
        io.TextIOWrapper(io.BytesIO(), encoding)
    except LookupError:
        raise PerchcastError(f"--encoding {encoding} is unknown; try utf-8, cp1252 or utf-16") from None
    if len(source or "") > MAX_NAME_CHARACTERS:
        raise PerchcastError(f"--source has more than {MAX_NAME_CHARACTERS} characters")
    columns = Columns(text_column, time_column, source_column)
    options = Options(encoding, columns, date_order and DateOrder(date_order), cache(tell))
    if time:
        try:
            epoch_seconds(time := iso_date(time, options.date_order))
        except Unusable as error:
            raise PerchcastError(f"--time: {error}") from None
    files = []
    for path in map(os.fspath, paths):
        is_folder = path != STDIN and os.path.isdir(path)  # noqa: PTH112, as Path("") is a folder
        files += (yield from _files_in(path)) if is_folder else [path]
    order = options.date_order or order_in_names(files)
    told_of_undated = False
    for path in _in_order_of_time(files, order, options):
        name, is_stored, is_silent = display_name(path), _is_stored(path), True
        file_source = (source_from_folder and is_stored and source_in_folder(path)) or source or None
        for item in _with_airing(_read_file(path, options), path, time, order, file_source):
            is_silent = is_silent and isinstance(item, Transcript) and not re.search(r"\w", item.full_text)
            # What comes through a pipe is usually live, and then the time of import is right.
            if is_stored and isinstance(item, Transcript) and item.time is None and not told_of_undated:
                told_of_undated = True
                warn(Problem(name, None, _UNDATED))
            yield item
        if is_silent:
            warn(Problem(name, None, "no words were found"))


def _with_airing(
    items: Iterator[Transcript | Problem],
    path: str,
    time: str | None,
    order: DateOrder | None,
    source: str | None,
) -> Iterator[Transcript | Problem]:
    """Fill in what a transcript does not say, once it has its id, which must not depend on these."""
    try:
        named, doubt = time or (time_in_name(path, order) if _is_stored(path) else None), None
    except Unusable as error:
        named, doubt = None, Problem(display_name(path), None, str(error))
    is_told, is_message = False, path == STDIN or format_suffix(Path(path)) in _LINE_SUFFIXES
    for item in items:
        if isinstance(item, Problem):
            yield item
        elif item.time or not doubt:
            item = replace(item, time=item.time or named, source=item.source or source)
            yield with_plain_times(item, is_file=not is_message)
        elif not is_told:
            is_told = True
            yield doubt


def _is_stored(path: str) -> bool:
    return path != STDIN and os.path.isfile(path)  # noqa: PTH113, as Path raises for a name that is too long


def _files_in(folder: str) -> Generator[Problem, None, list[str]]:
    """Recordings and pictures are passed over. Any other file that is not read is named."""
    errors: list[OSError] = []
    files, seen = [], set()
    for parent, folders, names in os.walk(folder, onerror=errors.append, followlinks=True):
        if (real := Path(parent).resolve()) in seen:
            folders[:] = names[:] = []
        seen.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for path in (Path(parent, name) for name in sorted(names) if not name.startswith(".")):
            if format_suffix(path) in _SUFFIXES:
                files.append(str(path))
            elif not (mimetypes.guess_type(path.name)[0] or "").startswith(("audio/", "video/", "image/")):
                yield Problem(display_name(str(path)), None, "skipped; save it as text or subtitles")
    for error in errors:
        yield Problem(display_name(error.filename), None, error.strerror or str(error))
    if not files and not errors:
        yield Problem(display_name(folder), None, f"no file here ends in {', '.join(_SUFFIXES)}")
    return files


def _in_order_of_time(files: list[str], order: DateOrder | None, options: Options) -> list[str]:
    """Dated files by time, then undated ones. A list of transcripts may hold corrections, so it stays put."""
    times = [_sorting_time(path, order, options) for path in files] if len(files) > 1 else [None] * len(files)
    movable = [(time, index) for index, time in enumerate(times) if time is not None]
    by_time = (files[index] for _, index in sorted(movable))
    return [path if time is None else next(by_time) for path, time in zip(files, times, strict=True)]


def _sorting_time(path: str, order: DateOrder | None, options: Options) -> float | None:
    """When a file aired; infinity if it does not say; None for a pipe or an undated list of transcripts."""
    if not _is_stored(path):
        return None
    with suppress(Unusable):  # which is reported when the file's turn comes
        if time := time_in_name(path, order):
            return epoch_seconds(time)
    if (suffix := format_suffix(Path(path))) != ".json":
        return None if suffix in (*_LINE_SUFFIXES, *_TABLE_SUFFIXES) else math.inf
    match list(islice(_read_file(path, options), 2)):
        case [Transcript(time=time)]:
            return epoch_seconds(time) if time else math.inf
    return None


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
    if format := broadcast_format(file):
        yield from read_broadcast_format(file, format)
        return
    if foreign := next(
        (name for name, signature in _FOREIGN.items() if re.match(signature, file.head)), None
    ):
        raise Unusable("invalid_field", f"this is {foreign}, which is not read; save it as text or subtitles")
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
