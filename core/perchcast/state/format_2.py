"""Bring a state of format 2, and its journal entries, to format 3. See `migration.py`."""

from collections.abc import Iterable
from typing import Any

from perchcast.state.database import Change, Database
from perchcast.state.notes import Notes

# Stories come before segments, so that the triggers count each segment once.
TABLES = ("notes", "leaves", "topics", "arrays", "stories", "transcripts", "segments", "contents")
_DROPPED_COLUMN = "last_original"
_FORMER_RETENTION_DAYS = 90


def replay(db: Database, entry: Iterable[Change]) -> None:
    """Repeat a journal entry of format 2."""
    for change in entry:
        if _DROPPED_COLUMN in change.fields:
            place = change.fields.index(_DROPPED_COLUMN)
            change.fields = change.fields[:place] + change.fields[place + 1 :]
            change.rows = [[*row[:place], *row[place + 1 :]] for row in change.rows]
        db.change(change)
    upgrade_notes(Notes(db))


def upgrade_notes(notes: Notes) -> None:
    """Format 2 stored the default retention as if it had been chosen, and nothing is deleted on a guess."""
    settings = notes.get("settings", dict[str, Any])
    if settings and settings.get("retention_days") == _FORMER_RETENTION_DAYS:
        notes.set("settings", settings | {"retention_days": None})
