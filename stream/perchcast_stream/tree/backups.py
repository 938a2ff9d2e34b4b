"""Copy a state, also while it is being written."""

import tempfile
from pathlib import Path

from perchcast.errors import PerchcastError
from perchcast.state.database import FILE, Database, install
from perchcast_stream.tree.binding import CLUSTER
from perchcast_stream.tree.intake import INPUTS
from perchcast_stream.tree.journal import JOURNAL


def require_vacant(folder: Path) -> None:
    if (folder / FILE).exists():
        raise PerchcastError(f"{folder} already holds a state; give a new folder")


def back_up(folder: Path, target: Path, *, detach: bool) -> None:
    """The copy appears whole and checked, or not at all. A detached one belongs to no deployment."""
    require_vacant(target)
    with Database(folder) as db:
        target.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=target) as name:
            db.copy_to(Path(name, FILE))
            with Database(Path(name), write=True) as copy:
                if detach:
                    copy.write("forget_note", [(CLUSTER,), (INPUTS,), (JOURNAL,)])
                    copy.commit()
            install(Path(name, FILE), target)
