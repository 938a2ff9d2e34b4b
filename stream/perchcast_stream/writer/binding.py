"""Which deployment a state belongs to, and copies that belong to none."""

from pathlib import Path

import msgspec

from perchcast.errors import PerchcastError
from perchcast.state.copies import copy_state
from perchcast.state.identity import CLUSTER
from perchcast.state.store import FILE, State
from perchcast_stream.writer.intake import INPUTS
from perchcast_stream.writer.journal import JOURNAL


class Binding(msgspec.Struct, frozen=True):
    """`history` is new each time a state is adopted, which tells apart deployments that reuse a name."""

    cluster: str
    name: str
    history: str


def binding_of(state: State) -> Binding | None:
    return state.notes.get(CLUSTER, Binding)


def require_vacant(folder: Path) -> None:
    if (folder / FILE).exists():
        raise PerchcastError(f"{folder} already holds a state; give a new folder")


def back_up(folder: Path, target: Path, *, detach: bool) -> None:
    """A detached copy belongs to no deployment."""
    require_vacant(target)
    with State(folder) as state:
        copy_state(state, target, (CLUSTER, INPUTS, JOURNAL) if detach else ())
