"""What every command that takes PATH… shares, and the `read` command."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Annotated

import msgspec
import typer

from perchcast import reading
from perchcast.text.transcript import Transcript
from perchcast_stream.cli.options import group

Paths = Annotated[
    list[str],
    typer.Argument(metavar="PATH…", help="Files, folders, or - for standard input.", show_default=False),
]
Encoding = Annotated[
    str,
    typer.Option("--encoding", envvar="PERCHCAST_ENCODING", help="The files' encoding, such as cp1252."),
]
TextColumn = Annotated[
    str | None,
    typer.Option(
        "--text-column",
        envvar="PERCHCAST_TEXT_COLUMN",
        help="The column or JSON field that holds the text, if it has an unusual name.",
    ),
]
DateOrder = Annotated[
    reading.DateOrder | None,
    typer.Option(
        "--date-order",
        envvar="PERCHCAST_DATE_ORDER",
        case_sensitive=False,
        help="Whether 01/02/2026 starts with the day or the month.",
    ),
]
_AlwaysJson = Annotated[
    bool, typer.Option("--json", envvar="PERCHCAST_JSON", help="The output is JSON Lines in any case.")
]


@dataclass(frozen=True, kw_only=True)
class FileOptions:
    """How to read files."""

    encoding: Encoding = "utf-8"
    text_column: TextColumn = None
    date_order: DateOrder = None


with_file_options = group(FileOptions, "file_options")


class Inputs:
    """The transcripts under some paths. What is bad is named on standard error, and the rest go through."""

    def __init__(self, paths: Sequence[str], file_options: FileOptions) -> None:
        self._items = reading.read_paths(paths, **asdict(file_options))
        self.exit_status = 0
        """1 once anything was bad."""

    def __iter__(self) -> Iterator[Transcript]:
        for item in self._items:
            if isinstance(item, reading.Problem):
                self._tell(item)
            else:
                yield item

    def report(self, name: str, message: str) -> None:
        """Name a transcript that was read but failed later."""
        self._tell(reading.Problem(name, None, message))

    def _tell(self, problem: reading.Problem) -> None:
        self.exit_status = 1
        print(problem, file=sys.stderr)


@with_file_options
def read(
    paths: Paths,
    file_options: FileOptions,
    as_json: _AlwaysJson = False,
) -> None:
    """Print the input messages that `publish` would send, as JSON Lines."""
    inputs = Inputs(paths, file_options)
    for transcript in inputs:
        sys.stdout.buffer.write(msgspec.json.encode(transcript) + b"\n")
        sys.stdout.buffer.flush()  # the input may be a live pipe
    raise typer.Exit(inputs.exit_status)
