"""Values by key: small facts as JSON, and arrays as safetensors."""

from collections.abc import Iterable
from typing import Any, TypeVar

import msgspec
import numpy as np
import safetensors.numpy

from perchcast.state.database import Database

COUNTERS, ZONE, AUDIENCES = "counters", "timezone", "audiences"
FIRST_LANGUAGE = "first language"  # the only one that a state of format 1 served
UPGRADE = "upgrade"  # a migration sets it, and the writer deletes it once it has computed what was missing

UNSCRUBBED = "unscrubbed"  # likewise: the first leaf whose word may be of text that an older format erased

_T = TypeVar("_T")


class Notes:
    """Each note's owner says what type it has."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def get(self, key: str, kind: type[_T]) -> _T | None:
        value = self._db.value("SELECT value FROM notes WHERE key = ?", key)
        return None if value is None else msgspec.json.decode(value, type=kind)

    def with_prefix(self, prefix: str, kind: type[_T]) -> list[_T]:
        """In the order of their keys."""
        values = self._db.column("SELECT value FROM notes WHERE key GLOB ? ORDER BY key", f"{prefix}*")
        return [msgspec.json.decode(value, type=kind) for value in values]

    def set(self, key: str, value: Any) -> None:
        """Setting the value that a note already has writes nothing."""
        encoded = msgspec.json.encode(value)
        if encoded != self._db.value("SELECT value FROM notes WHERE key = ?", key):
            self._db.put("notes", ("key", "value"), [(key, encoded)])

    def delete(self, keys: Iterable[str]) -> None:
        self._db.delete("notes", "key", keys)


class Counters(msgspec.Struct):
    """The last numbers given out, which are never reused, and how many `delete` commands there have been."""

    revision: int = 0
    segment: int = 0
    deletions: int = 0
    deleted_at: float = 0
    """When the last of those came."""
    removed_at: float = 0
    """When text last left the state, for whatever reason."""


def counters(notes: Notes) -> Counters:
    return notes.get(COUNTERS, Counters) or Counters()


class Arrays:
    """Named groups of arrays."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def get(self, key: str) -> dict[str, np.ndarray] | None:
        packed = self._db.value("SELECT value FROM arrays WHERE key = ?", key)
        return None if packed is None else safetensors.numpy.load(packed)

    def set(self, key: str, arrays: dict[str, np.ndarray]) -> None:
        packed = safetensors.numpy.save({name: np.ascontiguousarray(each) for name, each in arrays.items()})
        self._db.put("arrays", ("key", "value"), [(key, packed)])

    def delete(self, key: str) -> None:
        self._db.delete("arrays", "key", [key])
