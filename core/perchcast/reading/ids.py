"""Ids for transcripts that bring none. Stored states hold them, so their form is fixed."""

import hashlib
import os
import re
from pathlib import Path

import msgspec

_PATH_MADE = re.compile(r"(?!stdin@)([^/]+@[0-9a-f]{12})(?:#[0-9]+)*")


def default_id(place: Path | None, transcript: msgspec.Struct, position: tuple[int, ...]) -> str:
    """A file's id follows its place, so that an edit is a correction. A pipe has only its content."""
    name = os.fsencode(place.name).decode(errors="backslashreplace") if place else "stdin"
    identity = os.fsencode(place) if place else msgspec.json.encode(transcript)
    suffix = "".join(f"#{ordinal}" for ordinal in position)
    return f"{name}@{hashlib.blake2b(identity, digest_size=6).hexdigest()}{suffix}"


def is_path_made(id: str) -> bool:
    """Whether an id came from a file's path, which another programme may be saved under tomorrow.

    >>> is_path_made("today.srt@3710f1ce133b"), is_path_made("bulletin-7")
    (True, False)
    """
    return bool(_PATH_MADE.fullmatch(id))


def file_of(id: str) -> str:
    """What the path-made ids of one file's rows share."""
    return _PATH_MADE.sub(r"\1", id)
