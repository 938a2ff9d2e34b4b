"""Bring a state of format 3, and its journal entries, to today's. See `migration.py`."""

from collections.abc import Iterable

from perchcast.state import format_2
from perchcast.state.database import Change, Database

TABLES = (*format_2.TABLES, "placements", "mentions", "deletions", "storylines", "edits", "names")


def replay(db: Database, entry: Iterable[Change]) -> None:
    """Repeat a journal entry of format 3."""
    for change in entry:
        if change.table != "rates":  # running counts for alerts, which now come from the archive
            db.change(change)
