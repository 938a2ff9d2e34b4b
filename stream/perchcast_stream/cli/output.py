"""What commands do around their output: open a state, hold back what they print, and show progress."""

import contextlib
import io
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, SpinnerColumn, TimeElapsedColumn

from perchcast.query.filters import Filter

if TYPE_CHECKING:
    from perchcast.query.reader import Reader


@contextlib.contextmanager
def reading(folder: Path, where: Filter | None = None) -> Iterator["Reader"]:
    from perchcast.query.reader import Reader

    with Reader.open(folder, where or Filter()) as reader:
        yield reader


@contextlib.contextmanager
def held_back() -> Iterator[None]:
    """Print only when the block has ended. A stalled pipe must not keep a snapshot, and so the log, open."""
    with io.TextIOWrapper(tempfile.TemporaryFile(), sys.stdout.encoding, sys.stdout.errors) as spool:
        with contextlib.redirect_stdout(spool):
            yield
        spool.seek(0)
        shutil.copyfileobj(spool.buffer, sys.stdout.buffer)
        sys.stdout.flush()


def progress_line() -> Progress:
    """A count of transcripts that shows on a terminal, and leaves nothing behind."""
    console = Console(stderr=True)
    columns = (SpinnerColumn(), MofNCompleteColumn(), "transcripts", TimeElapsedColumn())
    return Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal, redirect_stdout=False
    )
