"""Which tree a state holds, and which model made it."""

import uuid
from pathlib import Path

import msgspec

from perchcast.errors import PerchcastError
from perchcast.state.database import FILE, Database
from perchcast.text.stopwords import base_language
from perchcast.vectors.model import ModelInfo, default_model

CLUSTER = "cluster"  # the note that binds a state to a deployment, which alone may then grow it


class Identity(msgspec.Struct, frozen=True):
    """Node and topic ids mean something only together with `tree_id`."""

    tree_id: str
    model: ModelInfo


def identity(db: Database) -> Identity:
    """The identity of a state that has one."""
    if (note := db.note("identity")) is None:
        raise PerchcastError(f"{db.folder} holds no state yet")
    return msgspec.convert(note, Identity)


def claim(db: Database, model: ModelInfo) -> Identity:
    """Give a new state its identity, or check that an old one was made by this model."""
    if db.note("identity") is None:
        db.set_note("identity", Identity(uuid.uuid4().hex, model))
    found = identity(db)
    found.model.require(model)
    return found


def choose_model(folder: Path | None, model: str | None, language: str | None) -> tuple[str, str]:
    """The model and language to use: those given, else the state's, else the defaults."""
    if folder and (folder / FILE).exists():
        try:
            with Database(folder) as db:
                stored = identity(db).model
        except PerchcastError:
            pass  # whoever opens the state next reports or repairs it
        else:
            return model or stored.name, base_language(language or stored.language)
    language = base_language(language or "en")
    return model or default_model(language), language
