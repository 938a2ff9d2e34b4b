"""One file or pipe as lines of text, within limits that also hold after gunzip."""

import gzip
import hashlib
import io
import os
import sys
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO, cast

from perchcast.errors import Unusable
from perchcast.reading.dates import DateOrder

STDIN = "-"
# AWS Transcribe, the wordiest format, takes 600 bytes a word: 60 MB at the limit on words.
MAX_FILE_CHARACTERS = 64 * 2**20
MAX_BLANK_LINES = 100_000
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
    text_column: str | None = None
    date_order: DateOrder | None = None


class Source:
    """An open file. Readers look ahead with `peek`, then take either its `lines` or its `whole` text."""

    def __init__(self, path: str, stream: TextIO, options: Options) -> None:
        self.name = display_name(path)
        self.suffix = format_suffix(Path(path))
        self.options = options
        self._place = None if path == STDIN or not Path(path).is_file() else Path(path).resolve()
        self._stream = stream
        self._ahead: deque[tuple[int, str]] = deque()
        self._number = 0

    def peek(self, index: int = 0) -> str:
        """The line at this index among those that are not blank, or "" past the end."""
        while len(self._ahead) <= index and (line := self._next_line()):
            self._ahead.append(line)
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
            raise Unusable("too_large", f"more than {limit // 2**20} MiB of text; split the file")
        return self.require_text(text)

    def require_text(self, text: str) -> str:
        """Refuse bytes that did not decode, which are kept until now so that they spoil only their line."""
        try:
            if b"\0" not in text.encode():
                return text
        except UnicodeEncodeError:
            pass
        raise wrong_encoding(self.options.encoding)

    def default_id(self, ordinal: int | None, content: bytes) -> str:
        """An id that follows the file's place, so that an edit is a correction. A pipe has only content."""
        name = display_name(self._place.name) if self._place else "stdin"
        digest = hashlib.blake2b(os.fsencode(self._place) if self._place else content, digest_size=6)
        return f"{name}@{digest.hexdigest()}" + ("" if ordinal is None else f"#{ordinal}")

    def problem(self, line: int | None, error: Unusable) -> Problem:
        """Say where an error belongs."""
        return Problem(self.name, line, str(error))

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
def open_source(path: str, options: Options) -> Iterator[Source]:
    """Open a file or standard input, gzipped or not."""
    with ExitStack() as stack:
        raw = sys.stdin.buffer if path == STDIN else stack.enter_context(Path(path).open("rb"))
        buffered = io.BufferedReader(cast(io.RawIOBase, raw)) if not hasattr(raw, "peek") else raw
        zipped = cast(io.BufferedReader, buffered).peek(1).startswith(_GZIP_FIRST_BYTE)
        binary = stack.enter_context(gzip.GzipFile(fileobj=buffered)) if zipped else buffered
        stream = io.TextIOWrapper(binary, options.encoding, errors="surrogateescape")
        stack.callback(stream.detach)  # or it would close standard input
        yield Source(path, stream, options)


def wrong_encoding(encoding: str) -> Unusable:
    """The error for bytes that are not text in the chosen encoding."""
    advice = "name its encoding with --encoding, such as cp1252 or utf-16"
    return Unusable("not_utf8", f"not {encoding.upper()} text; {advice}")


def format_suffix(path: Path) -> str:
    """The suffix that names the format: `.srt` for `NEWS.SRT.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def display_name(path: str) -> str:
    """A path that can be printed, whatever bytes it is made of."""
    return "stdin" if path == STDIN else os.fsencode(path).decode(errors="backslashreplace")
