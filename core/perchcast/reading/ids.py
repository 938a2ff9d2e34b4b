"""Ids for transcripts that bring none. Stored states hold them, so their form is fixed."""

import hashlib
import os
import re
from pathlib import Path

import msgspec

_MADE = re.compile(r"([^/]+@[0-9a-f]{12})(?:#[0-9]+)*")


def default_id(place: Path | None, transcript: msgspec.Struct, position: tuple[int, ...]) -> str:
    """A file's id follows its place, so that an edit is a correction. A pipe has only its content."""
    name = os.fsencode(place.name).decode(errors="backslashreplace") if place else "stdin"
    identity = os.fsencode(place) if place else msgspec.json.encode(transcript)
    suffix = "".join(f"#{ordinal}" for ordinal in position)
    return f"{name}@{hashlib.blake2b(identity, digest_size=6).hexdigest()}{suffix}"


def is_made(id: str) -> bool:
    """Whether `default_id` made an id. Another programme may be saved under the same path tomorrow."""
    return bool(_MADE.fullmatch(id))


def file_of(id: str) -> str | None:
    """What the ids of one file's rows share: its name and hash or, for row numbers, the empty string."""
    return "" if id.isdigit() else made[1] if (made := _MADE.fullmatch(id)) else None
