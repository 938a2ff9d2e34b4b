import os
import re
import sqlite3
import tempfile
import time
from pathlib import Path

import msgspec
import numpy as np
import pytest

from harness import invented
from perchcast.codes.arrays import used
from perchcast.engine import offline
from perchcast.errors import PerchcastError
from perchcast.state.copies import copy_state
from perchcast.state.snapshots import snapshots
from perchcast.state.store import FILE, FORMAT, Damaged, InUse, State

ROOT = Path(__file__).parents[3]
SHAPE = ("size", "points", "parent", "children", "boxes")


def arrays(engine, names=None):
    return {name: each.copy() for name, each in used(engine.tree.arrays).items() if name in (names or name)}


def grow(engine, subjects):
    list(offline.discover(engine, invented.stream(subjects, 40)))
    return engine


@pytest.mark.parametrize("seed", range(3))
def test_saving_and_loading_changes_nothing(open_engine, tmp_path, seed):
    engine = grow(open_engine(topics=3), [seed, seed + 1, seed + 2])
    copy_state(engine.state, tmp_path / "copy")
    more = invented.stream([seed, 9], 30, start=100)
    before, expected = arrays(engine), engine.add(more, [1] * 30)
    loaded = open_engine(tmp_path / "copy", topics=3)
    np.testing.assert_equal(arrays(loaded), before)
    assert loaded.add(more, [1] * 30) == expected


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data[: len(data) // 2],
        lambda data: b"",
        lambda data: data[:-9] + bytes([data[-9] ^ 1]) + data[-8:],
    ],
    ids=["torn", "empty", "one bit"],
)
def test_a_damaged_snapshot_gives_way_to_the_one_before(open_engine, caplog, damage):
    engine = grow(grow(open_engine(), [0]), [1])
    expected, (newest, older) = arrays(engine, SHAPE), snapshots(engine.state.folder)
    newest.write_bytes(damage(newest.read_bytes()))
    np.testing.assert_equal(arrays(open_engine(), SHAPE), expected)
    assert newest.name in caplog.text
    assert snapshots(engine.state.folder) == [older]


def test_the_database_alone_gives_the_same_tree(open_engine):
    engine = grow(open_engine(), [0, 1])
    expected = arrays(engine, SHAPE)
    for snapshot in snapshots(engine.state.folder):
        snapshot.unlink()
    np.testing.assert_equal(arrays(open_engine(), SHAPE), expected)


def test_work_that_was_not_committed_is_gone_whole(open_engine):
    engine = grow(open_engine(), [0])
    expected = arrays(engine)
    engine.add(invented.stream([1], 5))
    reopened = open_engine()
    np.testing.assert_equal(arrays(reopened), expected)
    assert reopened.state._db.value("SELECT count(*) FROM transcripts") == 40


def test_the_journal_repeats_every_change_on_a_copy(open_engine, tmp_path):
    engine = grow(open_engine(), [0, 1])
    copy_state(engine.state, tmp_path / "copy")
    engine.add([*invented.stream([2], 9), invented.transcript("0-0", 3)])
    with State(tmp_path / "copy", write=True) as copy:
        copy.replay(engine.state.journal_entry())
        for table in ("notes", "leaves", "transcripts", "segments", "contents", "stories", "totals"):
            sql = f"SELECT * FROM {table}"
            assert copy._db.query(sql).fetchall() == engine.state._db.query(sql).fetchall()


def test_another_model_is_refused_by_name(open_engine):
    grow(open_engine(), [0])
    with pytest.raises(
        PerchcastError, match=r"built with model invented .* not model other .* --model invented"
    ):
        open_engine(model=msgspec.structs.replace(invented.MODEL, name="other", fingerprint="1"))


def test_a_newer_format_is_refused_by_its_number(tmp_path):
    sqlite3.connect(tmp_path / FILE).execute(f"PRAGMA user_version = {FORMAT + 1}").connection.close()
    with pytest.raises(PerchcastError, match=f"has state format {FORMAT + 1}"):
        State(tmp_path, write=True)


def test_a_damaged_database_is_named(tmp_path):
    (tmp_path / FILE).write_bytes(b"not a database" * 100)
    with pytest.raises(Damaged, match=FILE):
        State(tmp_path, write=True)


def test_a_state_that_is_being_written_takes_no_second_writer_and_no_copy(open_engine):
    engine = grow(open_engine(), [0])
    with pytest.raises(InUse):
        State(engine.state.folder, write=True)
    with State(engine.state.folder) as reader, pytest.raises(InUse):
        copy_state(reader, engine.state.folder)


def test_a_budget_below_the_trees_size_names_one_that_fits(open_engine):
    engine = open_engine()
    points = np.random.default_rng(0).integers(-25, 25, (4000, 64), np.int8)
    engine.plant(points, ["word"] * len(points))
    engine.state.commit()
    with pytest.raises(PerchcastError, match="give --tree-mb 2 or more"):
        open_engine(tree_mb=1)
    assert open_engine(tree_mb=2).tree.leaves == engine.tree.leaves


def test_a_journal_entry_replays_after_its_table_has_gained_a_column(open_engine, tmp_path):
    engine = grow(open_engine(), [0])
    copy_state(engine.state, tmp_path / "copy")
    engine.add([invented.transcript("new", 1)])
    with State(tmp_path / "copy", write=True) as copy:
        copy._db.script("ALTER TABLE segments ADD mood TEXT")
        copy.replay(engine.state.journal_entry())
        assert copy.segments.of("new") == engine.state.segments.of("new")


def test_only_the_state_package_speaks_sql():
    sources = [*ROOT.glob("core/**/*.py"), *ROOT.glob("stream/**/*.py")]
    speaking = {
        file.parent.name for file in sources if re.search(r"\b(SELECT|PRAGMA) ", file.read_text("utf-8"))
    }
    assert speaking == {"state"}


def test_a_read_only_backup_can_be_read_and_copied(open_engine):
    engine = grow(open_engine(), [0])
    with tempfile.TemporaryDirectory() as name:
        copy_state(engine.state, backup := Path(name, "backup"))
        for path in (*backup.iterdir(), backup):
            path.chmod(0o555)
        Path(name).chmod(0o777)
        user = os.geteuid()
        os.seteuid(user or 65_534)  # root may write anywhere
        try:
            with State(backup) as state:
                assert len(state.transcripts) == 40
                copy_state(state, Path(name, "again"))
        finally:
            os.seteuid(user)
        assert len(open_engine(Path(name, "again")).state.transcripts) == 40


def test_an_sqlite_that_is_too_old_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 26, 0))
    with pytest.raises(PerchcastError, match=r"SQLite 3\.27 or later"):
        State(tmp_path, write=True)


def test_expiry_keeps_up_with_a_burst_and_gives_its_room_back(open_engine, monkeypatch):
    monkeypatch.setattr("perchcast.state.database._PAGES_AT_ONCE", 4)
    engine = open_engine(retention_days=1)
    engine.add(
        [invented.transcript(f"old-{n}", n % 3, meta=msgspec.Raw(b'"%5000d"' % n)) for n in range(400)]
    )
    offline.renew(engine)
    engine.state.compact()
    full, later = (engine.state.folder / FILE).stat().st_size, time.time() + 2 * 86_400
    engine.run_background_step()
    monkeypatch.setattr(time, "time", lambda: later)
    engine.add(invented.stream([0], 300))
    engine.run_background_step()
    assert len(engine.state.transcripts) == 300
    list(offline.feed(engine, []))
    assert len(engine.state.index.with_word(invented.vocabulary(1)[0][0])) == 0
    assert (open_engine().state.folder / FILE).stat().st_size < 0.6 * full
