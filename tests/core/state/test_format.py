"""Each fixture was written by the release that introduced its format, and is never written again."""

import json
import sqlite3
import subprocess
import sys
import tarfile
import time
from contextlib import closing
from pathlib import Path

import msgspec
import pytest

from harness import invented
from harness.engines import published_stories
from perchcast import commands
from perchcast.engine import offline, upgrading
from perchcast.query.corrections import list_edits
from perchcast.query.filters import Filter
from perchcast.query.reader import Reader
from perchcast.query.saved_watches import list_watches
from perchcast.query.search import queries
from perchcast.query.search.ranking import Finder
from perchcast.records import Assignment, Code, Topic
from perchcast.state.snapshots import snapshots
from perchcast.state.store import FILE, State
from perchcast.topics.schedule import Action, Flow


def unpacked(number, folder):
    """A format's fixture: a state, the journal entry that follows it, and what both must come to."""
    with tarfile.open(Path(__file__).with_name(f"format-{number}.tar.xz")) as archive:
        for member in archive:
            (folder / member.name).parent.mkdir(exist_ok=True)
            (folder / member.name).write_bytes(archive.extractfile(member).read())
    return folder / "state"


def replayed(folder):
    """Replay an unpacked fixture's journal entry, and return what is expected then."""
    with State(folder, write=True) as state:
        state.replay(folder.with_name("journal-entry").read_bytes())
        state.commit()
    return json.loads(folder.with_name("expected.json").read_text())


@pytest.fixture
def released(tmp_path):
    return unpacked(1, tmp_path)


def assert_whole(engine, stored):
    assert len(snapshots(engine.state.folder)) == 1  # a writer deletes one that it cannot read
    assert engine.tree_id == stored["tree_id"]
    assert [engine.tree.parent(node) for node in range(engine.tree.nodes)] == stored["parents"]
    for kind, records in (
        ("topics", engine.state.topics.live()),
        ("stories", published_stories(engine.state)),
    ):
        for found, expected in zip(records, stored[kind], strict=True):
            now = json.loads(msgspec.json.encode(found))
            if kind == "stories":  # these follow from the segments, and no longer from a stored record
                expected = expected | {
                    "transcripts": expected["transcripts"][-20:],
                    "first_seen": expected["first_seen"][:19] + "Z",
                }
                if expected.get("merged_into") is not None:
                    expected["topic"] = None
            assert {name: now[name] for name in expected} == expected
    hits = Finder().find(engine.state, queries.like(engine.state, "0-0"), limit=5)
    assert [hit.id[:2] for hit in hits] == ["0-"] * 5


def assert_goes_on_as_before(records, stored):
    """Each id starts with its subject, and the fixtures' categories are named after some of the subjects."""
    assigned = [each for each in records if isinstance(each, Assignment)]
    assert [[each.topic, each.story] for each in assigned] == [each[:2] for each in stored["assigned"]]
    subjects = [each.id.partition("-")[0] for each in assigned]
    listed = [subject if subject in stored["categories"] else None for subject in subjects]
    assert [each.category for each in assigned] == listed


def layout(folder):
    """Each table's columns, and each index and trigger."""
    with closing(sqlite3.connect(folder / FILE)) as sql:
        names = sql.execute("SELECT type, name, tbl_name FROM sqlite_master").fetchall()
        return {
            (kind, name, table): sql.execute(
                f"PRAGMA {'index' if kind == 'index' else 'table'}_info({name})"
            ).fetchall()
            for kind, name, table in names
        }


def edit_note(folder, key, **changes):
    with closing(sqlite3.connect(folder / FILE)) as sql, sql:
        (note,) = sql.execute("SELECT value FROM notes WHERE key = ?", [key]).fetchone()
        note = json.dumps(json.loads(note) | changes).encode()
        sql.execute("UPDATE notes SET value = ? WHERE key = ?", [note, key])


def test_format_2_opens_whole_and_goes_on(tmp_path, open_engine):
    stored = replayed(unpacked(2, tmp_path))
    engine = open_engine(given=frozenset())
    assert_whole(engine, stored)
    assert not [each for _, records in offline.feed(engine, []) for each in records]
    assert len(engine.state.transcripts) == stored["transcripts"]
    assert engine.stats().categories == stored["categories"]
    assert msgspec.to_builtins(list_watches(engine.state)) == stored["watches"]
    records = engine.add(invented.stream([0, 1, 2], 3, start=1000))
    assert_goes_on_as_before(records, stored)
    assert min(each.revision for each in records if isinstance(each, Code)) > stored["revision"]


def test_format_3_opens_whole_and_goes_on(tmp_path, open_engine):
    stored = replayed(unpacked(3, tmp_path))
    engine = open_engine(given=frozenset())
    assert_whole(engine, stored)
    reader = Reader(engine.state)
    (hidden,) = [each for each in stored["storylines"] if each["storyline"] == 8]  # its one story is muted
    stored["storylines"].remove(hidden)
    for kind, found in {
        "segments": reader.segment_table().rows,
        "storylines": reader.groups("storyline", everything=True),
        "edits": list_edits(engine.state),
        "mentions": Reader(engine.state, Filter(watch="w")).mentions(),
        "watches": list_watches(engine.state),
    }.items():
        for row, expected in zip(found, stored[kind], strict=True):
            if isinstance(row, dict):
                row = {name: row[name] for name in expected}
            now = json.loads(msgspec.json.encode(row))
            if kind == "storylines":  # sources with equal airtime have no order
                now["sources"], expected["sources"] = set(now["sources"]), set(expected["sources"])
            assert {name: now[name] for name in expected} == expected
    assert engine.state.zone.name == "Europe/Berlin"
    list(offline.feed(engine, []))
    records = engine.add(invented.stream([0, 1, 2], 3, start=1000))
    assert_goes_on_as_before(records, stored)
    assert min(each.revision for each in records if isinstance(each, Code)) > stored["revision"]
    for edit in reversed([each["edit"] for each in stored["edits"] if not each["final"]]):
        assert engine.apply(commands.Undo(edit))[-1].applied
    (shown,) = [each for each in reader.groups("storyline", everything=True) if each.storyline == 8]
    assert (shown.airtime, shown.sources) == (hidden["airtime"], hidden["sources"])


def test_the_words_of_what_format_3_had_erased_leave_at_the_upgrade(tmp_path, open_engine):
    unpacked(3, tmp_path)
    engine, erased = open_engine(given=frozenset()), set(invented.vocabulary("gone")[0].tolist())
    assert erased & {row.word for row in engine.state.leaves.between(0, engine.tree.leaves)}
    list(offline.feed(engine, []))
    engine.state.copy_to(tmp_path / "backup")
    assert not [word for word in erased if word.encode() in (tmp_path / "backup").read_bytes()]


def test_format_1_opens_whole_and_goes_on(released, open_engine):
    stored = replayed(released)
    engine = open_engine(topics=3, retention_days=36_500)
    assert_whole(engine, stored)

    list(offline.feed(engine, []))
    assert all(each.story is not None for each in engine.state.segments.latest(100))
    now = {story.story: story for story in published_stories(engine.state)}
    for story in stored["stories"]:
        assert now[story["story"]].headline
        assert set(story["transcripts"]) <= set(now[story["story"]].transcripts)
    assert engine.add(invented.stream([0], 1)) == []
    records = engine.add(invented.stream([0, 1, 2], 3, start=1000))
    assert [each.topic for each in records if isinstance(each, Assignment)] == stored["assigned"]
    assert min(each.revision for each in records if isinstance(each, Code)) > stored["revision"]
    assert {each.topic for each in offline.renew(engine)} == set(stored["assigned"])


@pytest.mark.parametrize("number", [1, 2, 3])
def test_a_migrated_state_is_laid_out_as_a_new_one(number, tmp_path):
    replayed(released := unpacked(number, tmp_path))
    State(tmp_path / "new", write=True).close()
    assert layout(released) == layout(tmp_path / "new")


def test_a_migration_that_is_killed_leaves_format_1_and_runs_again(released):
    before = layout(released)
    code = f"""
import os, pathlib
from perchcast.state import format_1, store
format_1._upgrade_notes = lambda notes: os.kill(os.getpid(), 9)
store.State(pathlib.Path({str(released)!r}), write=True)
"""
    assert subprocess.run([sys.executable, "-c", code]).returncode == -9
    assert layout(released) == before
    with State(released, write=True) as state:
        assert all(row.event_time for row in state.transcripts.many(["0-0", "1-1"]))
        assert len(state.segments) == 64


def test_a_reader_leaves_format_1_as_it_is(released):
    before = (released / FILE).read_bytes()
    with State(released) as state:
        assert Finder().find(state, queries.like(state, "0-0"))
    assert (released / FILE).read_bytes() == before


def test_format_1_keeps_its_names_and_expires_nothing_until_retention_is_given(
    released, open_engine, monkeypatch
):
    edit_note(released, "progress", choices=repr((3, "joint", 50, ["um"], [(1, "Weather")])))
    later = time.time() + 1000 * 86_400
    monkeypatch.setattr(time, "time", lambda: later)
    engine = open_engine(given=frozenset())
    assert (engine._topics.progress.names, engine.settings.stop_words) == ({1: "Weather"}, {"um"})
    held = len(engine.state.transcripts)
    list(offline.feed(engine, []))
    assert len(engine.state.transcripts) == held
    engine = open_engine(retention_days=90)
    list(offline.feed(engine, []))
    assert len(engine.state.transcripts) == 0


@pytest.mark.parametrize(("stored", "kept"), [(90, None), (30, 30)])
def test_format_2_keeps_a_retention_only_if_it_was_surely_chosen(tmp_path, open_engine, stored, kept):
    edit_note(unpacked(2, tmp_path), "settings", retention_days=stored)
    assert open_engine(given=frozenset()).settings.retention_days == kept


def test_format_2_keeps_the_later_of_a_topics_option_and_its_rename(tmp_path, open_engine):
    edit_note(folder := unpacked(2, tmp_path), "settings", topic_names={0: "Option", 1: "Old", 2: "Newer"})
    renamed = {1: {"name": "Renamed", "replaced": "Old"}, 2: {"name": "Overruled", "replaced": None}}
    edit_note(folder, "clustering", renamed=renamed)
    open_engine(given=frozenset()).state.commit()
    assert open_engine(given=frozenset())._topics.progress.names == {0: "Option", 1: "Renamed", 2: "Newer"}


def test_the_upgrade_finds_lost_stories_and_mends_airtime_though_it_is_interrupted(
    tmp_path, open_engine, monkeypatch
):
    with closing(sqlite3.connect(unpacked(2, tmp_path) / FILE)) as sql, sql:
        lost = [
            story for (story,) in sql.execute("SELECT story FROM stories WHERE record NOT NULL AND segments")
        ]
        sql.execute("UPDATE segments SET report = NULL")  # as when all came late
        sql.execute("UPDATE stories SET published = 0, record = NULL")
        sql.execute("UPDATE segments SET airtime = 360000 WHERE id = '0-0'")
    monkeypatch.setattr(upgrading, "_ROWS_A_STEP", 20)
    records, steps = [], 0
    while (engine := open_engine(given=frozenset())).next_action(Flow.FINITE) is Action.WAIT:
        records += engine.run_background_step()[0]
        engine.state.commit()
        steps += 1
    assert steps > 3 and lost == [story.story for story in published_stories(engine.state) if story.airtime]
    assert [each.id for each in records if isinstance(each, Assignment)] == ["0-0"]
    assert [each.airtime for each in engine.state.segments.of("0-0")] == [7.5]


def test_a_state_that_was_stuck_behind_emptied_transcripts_is_freed(released, open_engine):
    edit_note(released, "progress", segment=10_000)  # numbers that no segment has any more
    engine = open_engine(given=frozenset())
    assert [each for _, records in offline.feed(engine, []) for each in records if isinstance(each, Topic)]
    assert engine.next_action(Flow.LIVE) is Action.TAKE
