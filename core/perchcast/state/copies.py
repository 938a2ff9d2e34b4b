"""Copy a state, also while it is being written."""

import contextlib
import shutil
import tempfile
from collections.abc import Iterable
from pathlib import Path

from perchcast.state.database import replace_database
from perchcast.state.snapshots import snapshots
from perchcast.state.store import FILE, State, writer_lock


def copy_state(state: State, folder: Path, without_notes: Iterable[str] = ()) -> None:
    """Make `folder` hold the last commit, in place of any state there: whole and checked, or not at all."""
    newest = snapshots(state.folder)[:1]  # chosen first, so that it holds no leaf that the copy lacks
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as name:
        state.copy_to(Path(name, FILE))
        with State(Path(name), write=True) as copy:
            copy.notes.delete(without_notes)
            copy.commit()
        install(Path(name, FILE), folder)
    for old in snapshots(folder):
        old.unlink()
    for snapshot in newest:
        with contextlib.suppress(FileNotFoundError):  # the writer has moved on; it only saves time
            shutil.copyfile(snapshot, folder / snapshot.name)


def install(copy: Path, folder: Path) -> None:
    """Make a file that `State.copy_to` wrote the folder's state, in place of any that it holds."""
    with writer_lock(folder):
        replace_database(copy, folder / FILE)
