"""One file or pipe as lines of text, within limits that also hold after gunzip."""

import codecs
import gzip
import io
import os
import re
import sys
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import cast

import msgspec
import webencodings

from perchcast.errors import Unusable
from perchcast.reading.dates import DateOrder
from perchcast.reading.fields import ANY_COLUMNS, Columns
from perchcast.reading.ids import default_id
from perchcast.text.transcript import MAX_DEPTH, MAX_MESSAGE_BYTES, Transcript, checked, json_depth

STDIN = "-"
# AWS Transcribe, the wordiest format, takes 600 bytes a word: 120 MB for a whole day.
MAX_FILE_CHARACTERS = 128 * 2**20
MAX_BLANK_LINES = 100_000
_CONTROLS = re.compile(r"\0+|\x1b\[[0-9;]{0,20}m")  # padding, and the colours of a captured terminal
_HEAD_BYTES = 4096
_UNDECODED = re.compile("[\udc80-\udcff]")
_GZIP_FIRST_BYTE = b"\x1f"  # a pipe may show only one byte, and no text starts with this one


@dataclass(frozen=True)
class Problem:
    """A file, or a line of one, that gave no transcript."""

    name: str
    line: int | None
    message: str

    def __str__(self) -> str:
        return f"{self.name}{'' if self.line is None else f':{self.line}'}: {self.message}"


@dataclass(frozen=True)
class Options:
    """What a file cannot say about itself."""

    encoding: str = "utf-8"
    columns: Columns = ANY_COLUMNS
    date_order: DateOrder | None = None
    tell: Callable[[str], None] = lambda _: None
    """It hears which of a table's columns were taken."""


class InputFile:
    """An open file. Readers look ahead with `peek`, then take either its `lines` or its `whole` text."""

    def __init__(self, path: str, stream: io.TextIOWrapper, options: Options) -> None:
        self.name = display_name(path)
        self.suffix = format_suffix(Path(path))
        self.options = options
        self.is_pipe = path == STDIN or not Path(path).is_file()
        self._place = None if self.is_pipe else Path(path).resolve()
        start = cast(io.BufferedReader, stream.buffer).peek(_HEAD_BYTES)[:_HEAD_BYTES]
        self.head = start.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")
        """The first bytes, in which an ASCII signature shows whatever the encoding."""
        self._stream = stream
        self._ahead: deque[tuple[int, str]] = deque()
        self._number = 0

    def peek(self, index: int = 0) -> str:
        """The line at this index among those that are not blank, or "" past the end."""
        while len(self._ahead) <= index and (line := self._next_line()):
            self._ahead.append(line)
            if sum(len(text) for _, text in self._ahead) > MAX_FILE_CHARACTERS:
                raise _too_long(MAX_FILE_CHARACTERS)
        return self._ahead[index][1] if index < len(self._ahead) else ""

    def lines(self) -> Iterator[tuple[int, str]]:
        """Each line that is not blank, with its number, as it arrives. See `require_text`."""
        while line := self._ahead.popleft() if self._ahead else self._next_line():
            yield line

    def whole(self, limit: int = MAX_FILE_CHARACTERS) -> str:
        """All the text, with every line at its own number."""
        pieces, previous = [], 0
        for number, line in self._ahead:
            pieces.append("\n" * (number - previous - 1) + line)
            previous = number
        text = "".join(pieces) + self._stream.read(limit + 1)
        if len(text) > limit:
            raise _too_long(limit)
        return self.require_text(text)

    def whole_bytes(self, limit: int) -> bytes:
        """All of a file that declares its own encoding. No line may have been read."""
        data = cast(bytes, self._stream.buffer.read(limit + 1))
        if len(data) > limit:
            raise _too_long(limit)
        return data

    def require_text(self, text: str) -> str:
        """Refuse bytes that did not decode, which are kept until now so that they spoil only their line."""
        if text.count("\0") > text.count(" ") + 1 or (not text.isascii() and _UNDECODED.search(text)):
            raise wrong_encoding(self._stream.encoding)
        return _CONTROLS.sub("", text) if "\0" in text or "\x1b" in text else text

    def finished(self, transcript: Transcript, position: tuple[int, ...] = ()) -> Transcript:
        """Give a transcript an id if it has none, and hold it to every limit that the service will.

        The position counts bad rows too, so that mending one does not change the ids after it.
        """
        transcript.weak_id |= any(transcript.id in (str(row), str(row - 1)) for row in position[-1:])
        transcript.id = transcript.id or default_id(self._place, transcript, position)
        message = msgspec.json.encode(checked(transcript))
        if len(message) > MAX_MESSAGE_BYTES:
            raise Unusable("too_large", f"{len(message):,} bytes as JSON; the limit is {MAX_MESSAGE_BYTES:,}")
        require_shallow(message)
        return transcript

    def problem(self, line: int | None, error: Unusable, item: int | None = None) -> Problem:
        """Say where an error belongs: on a line, or else at an array's item."""
        return Problem(self.name, line, f"item {item}: {error}" if item and line is None else str(error))

    def _next_line(self) -> tuple[int, str] | None:
        for _ in range(MAX_BLANK_LINES):
            line = self._stream.readline(MAX_FILE_CHARACTERS + 1)
            if not line:
                return None
            self._number += 1
            if len(line) > MAX_FILE_CHARACTERS:
                limit = MAX_FILE_CHARACTERS // 2**20
                raise Unusable("too_large", f"line {self._number} is over {limit} MiB; reading stopped there")
            line = line.lstrip("\ufeff")  # on any line, since files get joined with `cat`
            if line.strip():
                return self._number, line
        raise Unusable("too_large", f"{MAX_BLANK_LINES:,} blank lines in a row; reading stopped there")


@contextmanager
def open_file(path: str, options: Options) -> Iterator[InputFile]:
    """Open a file or standard input, gzipped or not."""
    with ExitStack() as stack:
        raw = sys.stdin.buffer if path == STDIN else stack.enter_context(Path(path).open("rb"))
        buffered = io.BufferedReader(cast(io.RawIOBase, raw)) if not hasattr(raw, "peek") else raw
        zipped = cast(io.BufferedReader, buffered).peek(1).startswith(_GZIP_FIRST_BYTE)
        binary = stack.enter_context(gzip.GzipFile(fileobj=buffered)) if zipped else buffered
        given = webencodings.Encoding(options.encoding, codecs.lookup(options.encoding))
        _, encoding = webencodings.decode(cast(io.BufferedReader, binary).peek(3)[:3], given)  # a BOM wins
        stream = io.TextIOWrapper(binary, encoding.name, errors="surrogateescape")
        stack.callback(stream.detach)  # or it would close standard input
        yield InputFile(path, stream, options)


def require_shallow(document: bytes) -> None:
    """Refuse JSON that nests too deeply, before any parser recurses into it."""
    if document.count(b"{") + document.count(b"[") > MAX_DEPTH and json_depth(document) > MAX_DEPTH:
        raise Unusable("too_deep", f"JSON is nested more than {MAX_DEPTH} deep")


def wrong_encoding(encoding: str) -> Unusable:
    """The error for bytes that are not text in the chosen encoding."""
    return Unusable(
        "not_utf8", f"not {encoding.upper()} text; name its encoding with --encoding, such as cp1252"
    )


def _too_long(limit: int) -> Unusable:
    return Unusable("too_large", f"more than {limit // 2**20} MiB; split the file")


def format_suffix(path: Path) -> str:
    """The suffix that names the format: `.srt` for `NEWS.SRT.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def display_name(path: str) -> str:
    """A path that can be printed, whatever bytes it is made of."""
    return "stdin" if path == STDIN else os.fsencode(path).decode(errors="backslashreplace")
