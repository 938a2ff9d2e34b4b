"""Bring a state of format 3, and its journal entries, to today's. See `migration.py`."""

from collections.abc import Iterable
from typing import Any

import msgspec

from perchcast.state.database import Change, Database
from perchcast.state.groups import Storylines, Wording
from perchcast.state.notes import FIRST_LANGUAGE, Notes

# Stories come before segments, so that the triggers count each segment once.
TABLES = ("notes", "leaves", "topics", "arrays", "stories", "transcripts", "segments", "contents")
TABLES_SINCE_FORMAT_3 = ("placements", "mentions", "deletions", "storylines", "edits", "names")


def replay(db: Database, entry: Iterable[Change]) -> None:
    """Repeat a journal entry of format 3."""
    storylines = set[int]()
    for change in entry:
        if change.table == "rates" or not change.rows:  # running counts, which now come from the archive
            continue
        if change.table in ("stories", "storylines"):
            reshape = story if change.table == "stories" else _storyline
            rows = [reshape(dict(zip(change.fields, row, strict=True))) for row in change.rows]
            change.fields, change.rows = tuple(rows[0]), [list(row.values()) for row in rows]
            storylines.update(row["id"] for row in rows if change.table == "storylines")
        elif "language" in change.fields:  # format 1 served one, and did not write it down
            place, first = change.fields.index("language"), Notes(db).get(FIRST_LANGUAGE, str)
            change.rows = [[*row[:place], row[place] or first, *row[place + 1 :]] for row in change.rows]
        db.change(change)
    totals = Storylines(db).totals(storylines)
    fields = "id", "segments", "airtime", "first_seen", "last_seen"
    db.update("storylines", fields, ((line, *totals[line]) for line in storylines))


def story(row: dict[str, Any]) -> dict[str, Any]:
    """Its whole record was stored, of which only the words and the time of its detection are kept."""
    dropped = "story", "record", "stale_repeats", "last_original"
    new = {"id": row["story"]} | {name: value for name, value in row.items() if name not in dropped}
    if "record" not in row:
        return new
    record = msgspec.json.decode(row["record"] or b"{}")
    own = msgspec.convert(record, Wording)
    own.headline = next((each.headline for each in own.languages.values()), own.headline)
    wording = None if own == Wording() else msgspec.json.encode(own)
    return new | {"sent": bool(record), "detected": record.get("detected", ""), "wording": wording}


def _storyline(row: dict[str, Any]) -> dict[str, Any]:
    new = {"id": row.pop("storyline")}
    if "label" in row:
        own = Wording(row.pop("label"), row.pop("headline"))
        is_kept = own.label and (row["merged_into"] is None or row["pinned"])
        new |= {"published": row.pop("listed"), "wording": msgspec.json.encode(own) if is_kept else None}
    return new | row
