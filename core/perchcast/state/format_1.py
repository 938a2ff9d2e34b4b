"""Bring a state of format 1, and its journal entries, to format 2.

Migrating and then replaying an entry gives the same state as replaying it first. So a folder, a backup or a
checkpoint can be migrated wherever in the journal it stands, and the migration itself is not journalled.
"""

import ast
from typing import Any

import msgspec
import numpy as np

from perchcast.state.database import Database, Row
from perchcast.state.notes import Notes
from perchcast.text.transcript import epoch_seconds

# Only columns and indexes are added to `segments`, so the archive's text is not written again.
_STRUCTURE = """
ALTER TABLE transcripts ADD event_time REAL NOT NULL DEFAULT 0;
ALTER TABLE transcripts ADD details BLOB;
ALTER TABLE transcripts ADD meta BLOB;
ALTER TABLE transcripts ADD language TEXT;
ALTER TABLE transcripts ADD pending INTEGER NOT NULL DEFAULT 0;
ALTER TABLE transcripts ADD assignment_revision INTEGER;
CREATE INDEX transcripts_by_text ON transcripts (digest, time);
CREATE INDEX successor_transcripts ON transcripts (id) WHERE instr(id, '~');
CREATE INDEX pending_transcripts ON transcripts (revision) WHERE pending;
ALTER TABLE segments ADD generation INTEGER;
ALTER TABLE segments ADD story INTEGER;
ALTER TABLE segments ADD repeat INTEGER NOT NULL DEFAULT 0;
ALTER TABLE segments ADD category TEXT;
ALTER TABLE segments ADD language TEXT;
ALTER TABLE segments ADD cues BLOB;
ALTER TABLE segments ADD report INTEGER;
CREATE INDEX segments_by_story ON segments (story, segment);
ALTER TABLE stories RENAME TO old_stories;
CREATE TABLE stories (
    story INTEGER PRIMARY KEY,
    updated REAL NOT NULL,
    record BLOB,
    published INTEGER NOT NULL DEFAULT 0,
    merged_into INTEGER,
    routine TEXT,
    muted INTEGER NOT NULL DEFAULT 0,
    name TEXT,
    first_seen REAL NOT NULL DEFAULT 0,
    last_seen REAL NOT NULL DEFAULT 0,
    last_original REAL NOT NULL DEFAULT 0,
    last_segment INTEGER NOT NULL DEFAULT 0,
    segments INTEGER NOT NULL DEFAULT 0,
    repeats INTEGER NOT NULL DEFAULT 0,
    stale_repeats INTEGER NOT NULL DEFAULT 0,
    airtime REAL NOT NULL DEFAULT 0,
    direction BLOB
);
CREATE INDEX active_stories ON stories (last_segment) WHERE direction IS NOT NULL;
CREATE INDEX merged_stories ON stories (merged_into) WHERE merged_into IS NOT NULL;
CREATE INDEX empty_stories ON stories (updated) WHERE segments = 0;
"""
_SEGMENT = "segment id time source topic char_start char_end start end airtime mean leaves words text"
_TRANSCRIPT = "id revision digest stamp arrived time source event_time"
# The entries that only need their fields named: how each writes, to which table, and those fields.
_PLAIN = {
    "note": (Database.put, "notes", "key value"),
    "leaf": (Database.put, "leaves", "leaf sibling word point"),
    "restamp": (Database.update, "transcripts", "id stamp"),
    "segment": (Database.put, "segments", _SEGMENT),
    "segment_topic": (Database.update, "segments", "segment topic"),
    "topic": (Database.put, "topics", "topic record"),
    "arrays": (Database.put, "arrays", "key value"),
}


def migrate(db: Database) -> None:
    """In one transaction, so a migration that is killed leaves format 1 whole."""
    db.script(f"BEGIN; {_STRUCTURE}")
    sql = """SELECT id, time, coalesce(
        (SELECT 1000 * (time - coalesce(start, 0)) FROM segments WHERE id = transcripts.id ORDER BY segment),
        stamp) FROM transcripts"""
    times = [(name, _event_time(time, round(stamp))) for name, time, stamp in db.query(sql)]
    db.update("transcripts", ("id", "event_time"), times)
    old = [("pending", "SELECT * FROM pending"), ("story", "SELECT * FROM old_stories ORDER BY story")]
    replay(db, [(statement, db.query(sql).fetchall()) for statement, sql in old])
    for statement in ("DROP TABLE pending", "DROP TABLE old_stories", "PRAGMA user_version = 2"):
        db.query(statement)
    db.commit()


def replay(db: Database, entry: list[tuple[str, list[Row]]]) -> None:
    """Repeat a journal entry of format 1, whose rows are positional."""
    for statement, rows in entry:
        keys = [row[0] for row in rows]
        match statement:
            case "forget_note":
                db.delete("notes", "key", keys)
            case "forget":
                db.delete("transcripts", "id", keys)
            case "transcript":
                timed = ([*row, _event_time(time=row[5], stamp=row[3])] for row in rows)
                db.put("transcripts", _TRANSCRIPT.split(), timed)
            case "pending":
                db.update("transcripts", ("id", "meta", "pending"), ([*row, True] for row in rows))
            case "settled":
                db.update("transcripts", ("id", "meta", "pending"), ((key, None, False) for key in keys))
            case "story":
                for row in rows:
                    _put_story(db, *row)
            case "forget_stories":
                expired = db.column("SELECT story FROM stories WHERE updated < ?", max(keys))
                db.update("segments", ("story", "story"), ((story, None) for story in expired))
                db.delete("stories", "story", expired)
            case _:
                write, table, fields = _PLAIN[statement]
                write(db, table, fields.split(), rows)
    _upgrade_notes(Notes(db))


def _event_time(time: str | None, stamp: int) -> float:
    return epoch_seconds(time) if time else stamp / 1000


def _put_story(db: Database, story: int, updated: float, record: bytes, members: bytes) -> None:
    db.put("stories", ("story", "updated", "record", "published"), [(story, updated, record, True)])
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
        notes.delete(["progress"])
    if identity := notes.get("identity", dict[str, Any]):
        notes.set("first language", identity["model"]["language"])
    if settings := notes.get("settings", dict[str, Any]):
        settings["retention_days"] = None  # it was not stored, and nothing may be deleted on a guess
        if choices := (notes.get("clustering", dict[str, Any]) or {}).get("choices"):
            *_, settings["stop_words"], names = ast.literal_eval(choices)
            settings["topic_names"] = dict(names)
        notes.set("settings", msgspec.to_builtins(settings))
