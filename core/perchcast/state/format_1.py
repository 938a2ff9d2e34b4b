"""Bring a state of format 1, and its journal entries, to today's. See `migration.py`."""

import ast
from typing import Any

import msgspec
import numpy as np
from msgspec.structs import replace

from perchcast.state import format_2, format_3
from perchcast.state.database import Database, Row
from perchcast.state.notes import FIRST_LANGUAGE, Notes
from perchcast.state.segments import SegmentRow, Segments
from perchcast.text.transcript import epoch_seconds

# Each table, and the kind of journal entry that wrote its rows.
TABLES = {
    "notes": "note",
    "leaves": "leaf",
    "transcripts": "transcript",
    "pending": "pending",
    "segments": "segment",
    "topics": "topic",
    "stories": "story",
    "arrays": "arrays",
}
_CHOICES = "choices of format 1"  # all that it stored of --stop-word and --topic-name
_TRANSCRIPT = "id revision digest stamp arrived time source event_time language"
# The entries that only need their fields named: how each writes, to which table, and those fields.
_PLAIN = {
    "note": (Database.put, "notes", "key value"),
    "leaf": (Database.put, "leaves", "leaf sibling word point"),
    "restamp": (Database.update, "transcripts", "id stamp"),
    "segment_topic": (Database.update, "segments", "segment topic"),
    "topic": (Database.put, "topics", "topic record"),
    "arrays": (Database.put, "arrays", "key value"),
}


def restore_event_times(old: Database, new: Database) -> None:
    """A duplicate has moved its transcript's stamp, but not its segments' times."""
    sql = """SELECT id, 1000 * (segments.time - coalesce(start, 0)), min(segment)
        FROM transcripts CROSS JOIN segments USING (id) WHERE NOT coalesce(length(transcripts.time), 0)
        GROUP BY id"""
    times = ((name, _event_time(None, round(stamp))) for name, stamp, _ in old.query(sql))
    new.update("transcripts", ("id", "event_time"), times)


def replay(db: Database, entry: list[tuple[str, list[Row]]]) -> None:
    """Repeat a journal entry of format 1, whose rows are positional."""
    language = Notes(db).get(FIRST_LANGUAGE, str)
    for statement, rows in entry:
        keys = [row[0] for row in rows]
        match statement:
            case "forget_note":
                db.delete("notes", "key", keys)
            case "forget":
                db.delete("transcripts", "id", keys)
            case "transcript":
                timed = ([*row, _event_time(sent=row[5], stamp=row[3]), language] for row in rows)
                db.put("transcripts", _TRANSCRIPT.split(), timed)
            case "segment":  # it had the first fields of today's row
                Segments(db).put(replace(SegmentRow(*row), language=language) for row in rows)
            case "pending":
                db.update("transcripts", ("id", "meta", "pending"), ([*row, True] for row in rows))
            case "settled":
                db.update("transcripts", ("id", "meta", "pending"), ((key, None, False) for key in keys))
            case "story":
                for row in rows:
                    _put_story(db, *row)
            case "forget_stories":
                expired = db.column("SELECT id FROM stories WHERE updated < ?", max(keys))
                db.update("segments", ("story", "story"), ((story, None) for story in expired))
                db.delete("stories", "id", expired)
            case _:
                write, table, fields = _PLAIN[statement]
                write(db, table, fields.split(), rows)
    _upgrade_notes(Notes(db))
    format_2.upgrade_notes(Notes(db))


def _event_time(sent: str | None, stamp: int) -> float:
    return epoch_seconds(sent) if sent else stamp / 1000


def _put_story(db: Database, story: int, updated: float, record: bytes, members: bytes) -> None:
    began = epoch_seconds(msgspec.json.decode(record)["first_seen"])
    times = {"updated": updated, "first_seen": began, "last_seen": began}
    row = format_3.story({"story": story, "record": record, "published": True} | times)
    db.put("stories", list(row), [list(row.values())])
    db.update("segments", ("story", "story"), [(story, None)])
    db.update(
        "segments", ("segment", "story"), ((each, story) for each in np.frombuffer(members, "<i8").tolist())
    )


def _upgrade_notes(notes: Notes) -> None:
    """`progress` becomes a note for each owner, and `settings` gains what can still be told."""
    if progress := notes.get("progress", dict[str, Any]):
        notes.set("counters", {name: progress.pop(name) for name in ("revision", "segment")})
        notes.set("stories", {"story": progress.pop("stories")["story"]})
        notes.set("clustering", progress)
        notes.set(_CHOICES, progress.get("choices", ""))
        notes.delete(["progress"])
    if identity := notes.get("identity", dict[str, Any]):
        notes.set(FIRST_LANGUAGE, identity["model"]["language"])
    if settings := notes.get("settings", dict[str, Any]):
        settings["retention_days"] = None  # it was not stored, and nothing may be deleted on a guess
        if choices := notes.get(_CHOICES, str):
            *_, settings["stop_words"], names = ast.literal_eval(choices)
            settings["topic_names"] = dict(names)
        notes.set("settings", msgspec.to_builtins(settings))
