"""Copy a state, also while it is being written."""

import shutil
import tempfile
from collections.abc import Iterable
from pathlib import Path

from perchcast.state.database import replace_database
from perchcast.state.permissions import private_file, private_folder
from perchcast.state.snapshots import snapshots
from perchcast.state.store import FILE, State, writer_lock


def copy_state(state: State, folder: Path, without_notes: Iterable[str] = ()) -> None:
    """Make `folder` hold the last commit, in place of any state there: whole and checked, or not at all."""
    newest = snapshots(state.folder)[:1]  # chosen first, so that it holds no leaf that the copy lacks
    private_folder(folder)
    with tempfile.TemporaryDirectory(dir=folder) as name:
        state.copy_to(Path(name, FILE))
        with State(Path(name), write=True) as copy:
            copy.notes.delete(without_notes)
            copy.commit()
        install(Path(name, FILE), folder)
    for old in snapshots(folder):
        old.unlink()
    for snapshot in newest:
        try:
            shutil.copyfile(snapshot, private_file(folder / snapshot.name))
        except OSError:  # the writer has moved on, or there is no room; a snapshot only saves time
            (folder / snapshot.name).unlink(missing_ok=True)


def install(copy: Path, folder: Path) -> None:
    """Make a file that `State.copy_to` wrote the folder's state, in place of any that it holds."""
    with writer_lock(folder):
        replace_database(copy, folder / FILE)
