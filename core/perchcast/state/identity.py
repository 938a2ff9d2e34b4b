"""Which tree a state holds, and the model and settings that made it."""

import uuid
from pathlib import Path
from typing import Any

import msgspec

from perchcast.errors import PerchcastError
from perchcast.settings import Settings
from perchcast.state.store import FILE, State
from perchcast.text.stopwords import served_languages
from perchcast.vectors.model import ModelInfo, default_model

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
    pinned = {"tokenizer": model.tokenizer, "revision": found.model.revision or model.revision}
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


def choose_model(folder: Path | None, model: str | None, language: str | None) -> tuple[str, str]:
    """The model and language to use: those given, else the state's, else the defaults."""
    if folder and (folder / FILE).exists():
        try:
            with State(folder, upgrade=False) as state:
                stored = identity(state).model
        except PerchcastError:
            pass  # whoever opens the state next reports or repairs it
        else:
            return model or stored.pinned_name, ",".join(served_languages(language or stored.language))
    language = ",".join(served_languages(language or "en"))
    return model or default_model(language), language
