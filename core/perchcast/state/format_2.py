"""Bring a state of format 2, and its journal entries, to today's. See `migration.py`."""

import ast
from collections.abc import Iterable
from typing import Any

from perchcast.state import format_3
from perchcast.state.database import Change, Database
from perchcast.state.notes import Notes

_FORMER_RETENTION_DAYS = 90


def replay(db: Database, entry: Iterable[Change]) -> None:
    """Repeat a journal entry of format 2."""
    format_3.replay(db, entry)
    upgrade_notes(Notes(db))


def upgrade_notes(notes: Notes) -> None:
    """Only fields are added or changed, so that doing it again after a further entry does no harm."""
    if not (settings := notes.get("settings", dict[str, Any])):
        return
    if settings.get("retention_days") == _FORMER_RETENTION_DAYS:  # the default, stored as if chosen
        notes.set("settings", settings | {"retention_days": None})
    clustering = notes.get("clustering", dict[str, Any]) or {}
    clustering["names"] = _topic_names(settings.get("topic_names", {}), clustering.get("renamed", {}))
    if choices := clustering.get("choices"):
        given = ast.literal_eval(choices)  # the fifth, if it is a list, held the names
        clustering["choices"] = repr(
            given[:4] + tuple(each for each in given[4:] if not isinstance(each, list))
        )
    notes.set("clustering", clustering)


def _topic_names(from_option: dict[str, str], renamed: dict[str, Any]) -> dict[str, str]:
    """A name from `rename` stood until `--topic-name` gave another than the one that it had replaced."""
    standing = {
        topic: each["name"] for topic, each in renamed.items() if each["replaced"] == from_option.get(topic)
    }
    return {topic: name for topic, name in (from_option | standing).items() if name}
