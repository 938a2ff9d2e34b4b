import errno
import os
import shutil
import stat

import pytest

from harness import invented
from perchcast.state.copies import copy_state
from perchcast.state.store import FILE, State


@pytest.fixture
def engine(open_engine):
    before = os.umask(0o022)
    (engine := open_engine()).add(invented.stream([0], 3))
    engine.state.commit()
    engine.snapshot()
    yield engine
    os.umask(before)


def open_to_others(folder):
    return [each.name for each in folder.iterdir() if each.stat().st_mode & 0o077 and each.stat().st_size]


def test_a_state_and_its_copy_are_private_even_in_a_folder_that_is_not(engine, tmp_path):
    (shared := tmp_path / "shared").mkdir()
    for folder in shared, tmp_path / "new":
        copy_state(engine.state, folder)
    assert (
        stat.S_IMODE(engine.state.folder.stat().st_mode)
        == stat.S_IMODE((tmp_path / "new").stat().st_mode)
        == 0o700
    )
    assert len(list(shared.glob("tree-*"))) == 1
    assert open_to_others(engine.state.folder) == open_to_others(shared) == []


@pytest.mark.parametrize(("before", "after"), [(0o644, 0o600), (0o640, 0o640), (0o600, 0o600)])
def test_a_state_that_is_replaced_keeps_only_the_access_that_was_chosen(engine, tmp_path, before, after):
    copy_state(engine.state, tmp_path / "copy")
    (file := tmp_path / "copy" / FILE).chmod(before)
    copy_state(engine.state, tmp_path / "copy")
    assert stat.S_IMODE(file.stat().st_mode) == after


def test_a_copy_with_no_room_for_its_snapshot_is_whole_without_it(engine, tmp_path, monkeypatch):
    def full(source, target):
        target.write_bytes(b"half")
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(shutil, "copyfile", full)
    copy_state(engine.state, tmp_path / "copy")
    with State(tmp_path / "copy") as copy:
        assert len(copy.transcripts) == 3 and not list(copy.folder.glob("tree-*"))
