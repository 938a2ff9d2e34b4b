"""Bring a state of format 3, and its journal entries, to today's. See `migration.py`."""

from collections.abc import Iterable

from perchcast.state import format_2
from perchcast.state.database import Change, Database

TABLES = (*format_2.TABLES, "placements", "mentions", "deletions", "storylines", "edits", "names", "rates")


def replay(db: Database, entry: Iterable[Change]) -> None:
    """Repeat a journal entry of format 3."""
    for change in entry:
        db.change(change)
