"""What every command that takes PATH… shares, and the `read` command."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from itertools import chain
from typing import Annotated

import msgspec
import typer

from perchcast import reading
from perchcast.text.transcript import Transcript
from perchcast_stream.cli.options import group, option

_CHARACTERS_READ_AHEAD = 10_000_000  # about 200 hours of speech

Paths = Annotated[
    list[str],
    typer.Argument(metavar="PATH…", help="Files, folders, or - for standard input.", show_default=False),
]
Encoding = Annotated[str, option("encoding", "The files' encoding, such as cp1252.")]
TextColumn = Annotated[
    str | None,
    option("text-column", "The column or JSON field that holds the text, if it has an unusual name."),
]
TimeColumn = Annotated[str | None, option("time-column", "The one that says when it aired.")]
SourceColumn = Annotated[str | None, option("source-column", "The one that names the channel.")]
DateOrder = Annotated[
    reading.DateOrder | None,
    option("date-order", "Whether 01/02/2026 starts with the day or the month.", case_sensitive=False),
]


def _tell_of_variable(
    context: typer.Context, parameter: typer.CallbackParam, source: str | None
) -> str | None:
    origin = context.get_parameter_source(parameter.name or "")
    if source and origin and origin.name == "ENVIRONMENT":  # where it may have been set for `search`
        print(f"PERCHCAST_SOURCE is set: transcripts that name no source get {source!r}.", file=sys.stderr)
    return source


Source = Annotated[
    str | None, option("source", "The channel, for files that name none.", callback=_tell_of_variable)
]
SourceFromFolder = Annotated[bool, option("source-from-folder", "Take the channel from each file's folder.")]
Time = Annotated[
    str | None,
    option("time", "When it aired, for files that do not say.", show_default="the date in the file's name"),
]
_AlwaysJson = Annotated[bool, option("json", "The output is JSON Lines in any case.")]


@dataclass(frozen=True, kw_only=True)
class FileOptions:
    """How to read files."""

    encoding: Encoding = "utf-8"
    text_column: TextColumn = None
    time_column: TimeColumn = None
    source_column: SourceColumn = None
    date_order: DateOrder = None
    source: Source = None
    source_from_folder: SourceFromFolder = False
    time: Time = None


with_file_options = group(FileOptions, "file_options")


class Inputs:
    """The transcripts under some paths. What is bad is named on standard error, and the rest go through."""

    def __init__(
        self, paths: Sequence[str], file_options: FileOptions, *, tells_columns: bool = False
    ) -> None:
        tell = _print if tells_columns else lambda _: None
        self._items = reading.read_paths(paths, **asdict(file_options), warn=_print, tell=tell)
        self.exit_status = 0
        """1 once anything was bad."""

    def __iter__(self) -> Iterator[Transcript]:
        for item in self._items:
            if isinstance(item, reading.Problem):
                self._tell(item)
            else:
                yield item

    def languages(self) -> str:
        """The languages that the input is in. What is read to tell them is kept, and given out later."""
        from perchcast.text.languages import languages_of

        ahead, characters = [], 0
        for transcript in self:
            ahead.append(transcript)
            if (characters := characters + len(transcript.full_text)) >= _CHARACTERS_READ_AHEAD:
                break
        self._items = chain(ahead, self._items)
        return languages_of(ahead)

    def report(self, name: str, message: str) -> None:
        """Name a transcript that was read but failed later."""
        self._tell(reading.Problem(name, None, message))

    def _tell(self, problem: reading.Problem) -> None:
        self.exit_status = 1
        _print(problem)


def _print(problem: reading.Problem | str) -> None:
    print(problem, file=sys.stderr)


@with_file_options
def read(paths: Paths, file_options: FileOptions, as_json: _AlwaysJson = False) -> None:
    """Print the input messages that `publish` would send, as JSON Lines."""
    inputs = Inputs(paths, file_options)
    for transcript in inputs:
        sys.stdout.buffer.write(msgspec.json.encode(transcript) + b"\n")
        sys.stdout.buffer.flush()  # the input may be a live pipe
    raise typer.Exit(inputs.exit_status)
