"""Which tree a state holds, and the model and settings that made it."""

import contextlib
import uuid
from pathlib import Path
from typing import Any

import msgspec

from perchcast.errors import PerchcastError
from perchcast.settings import Settings
from perchcast.state.store import FILE, State
from perchcast.vectors.model import ModelInfo

IDENTITY, SETTINGS = "identity", "settings"
CLUSTER = "cluster"  # the note that binds a state to a deployment, which alone may then grow it


class Identity(msgspec.Struct, frozen=True):
    """Node and topic ids mean something only together with `tree_id`."""

    tree_id: str
    model: ModelInfo


def identity(state: State) -> Identity:
    """The identity of a state that has one."""
    if (found := state.notes.get(IDENTITY, Identity)) is None:
        raise PerchcastError(f"{state.folder} holds no state yet")
    return found


def claim(state: State, model: ModelInfo) -> Identity:
    """Give a new state its identity, or check that an old one was made by this model."""
    if state.notes.get(IDENTITY, Identity) is None:
        state.notes.set(IDENTITY, Identity(uuid.uuid4().hex, model))
    found = identity(state)
    found.model.require(model)
    # A state may gain languages, and one of format 1 learns its model's tokenizer and revision.
    pinned: dict[str, Any] = {
        "tokenizer": model.tokenizer,
        "revision": found.model.revision or model.revision,
    }
    pinned["stop_lists"] = found.model.stop_lists | model.stop_lists
    found = Identity(found.tree_id, msgspec.structs.replace(found.model, language=model.language, **pinned))
    state.notes.set(IDENTITY, found)
    return found


def require_unbound(state: State) -> None:
    """Refuse to change a deployment's state behind its back."""
    if state.notes.get(CLUSTER, object) is not None:
        raise PerchcastError(
            f"{state.folder} belongs to a Kafka deployment, and only `serve` may change it; "
            "publish instead, or give --brokers"
        )


def remembered_settings(state: State) -> Settings:
    """The settings that the state was last written with."""
    return Settings.from_note(state.notes.get(SETTINGS, dict[str, Any]) or {})


def stored_model(folder: Path | None) -> ModelInfo | None:
    """The model of the state in a folder, if it holds one."""
    if folder and (folder / FILE).exists():
        with contextlib.suppress(PerchcastError), State(folder, upgrade=False) as state:
            return identity(state).model  # whoever opens the state next reports or repairs any fault
    return None
