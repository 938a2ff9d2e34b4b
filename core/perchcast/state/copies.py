"""Copy a state, also while it is being written."""

import contextlib
import shutil
from pathlib import Path

from perchcast.state.database import FILE, Database, writer_lock
from perchcast.state.snapshots import snapshots


def copy_state(db: Database, folder: Path) -> None:
    """Make `folder` hold the last commit, in place of any state there. A failed copy replaces nothing."""
    newest = snapshots(db.folder)[:1]  # chosen first, so that it holds no leaf that the copy lacks
    with writer_lock(folder):
        partial = folder / "copy.partial"
        partial.unlink(missing_ok=True)
        try:
            db.copy_to(partial)
            for old in [*folder.glob(f"{FILE}-*"), *snapshots(folder)]:
                old.unlink()
            partial.replace(folder / FILE)
        finally:
            partial.unlink(missing_ok=True)
        for snapshot in newest:
            with contextlib.suppress(FileNotFoundError):  # the writer has moved on; it only saves time
                shutil.copy(snapshot, folder)
