"""Open a state for a command's question."""

import contextlib
import io
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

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
