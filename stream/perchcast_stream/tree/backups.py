"""Back a deployment's state up."""

from pathlib import Path

from perchcast.errors import PerchcastError
from perchcast.state.copies import copy_state
from perchcast.state.database import FILE, Database
from perchcast.state.identity import CLUSTER
from perchcast_stream.tree.intake import INPUTS
from perchcast_stream.tree.journal import JOURNAL


def require_vacant(folder: Path) -> None:
    if (folder / FILE).exists():
        raise PerchcastError(f"{folder} already holds a state; give a new folder")


def back_up(folder: Path, target: Path, *, detach: bool) -> None:
    """A detached copy belongs to no deployment."""
    require_vacant(target)
    with Database(folder) as db:
        copy_state(db, target, (CLUSTER, INPUTS, JOURNAL) if detach else ())
