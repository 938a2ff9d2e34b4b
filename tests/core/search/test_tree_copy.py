import shutil

from perchcast.state.snapshots import TreeCopy
from perchcast.state.store import FILE


def test_a_reader_follows_a_state_back_to_its_backup(archive, tmp_path_factory):
    backup, served = tmp_path_factory.mktemp("backup"), tmp_path_factory.mktemp("served")
    archive.add("first", "volcano")
    archive.state.copy_to(backup / FILE)
    archive.add("second", "chess")
    archive.state.copy_to(served / FILE)
    tree = TreeCopy(served)
    assert tree().leaves == 2
    shutil.copy(backup / FILE, served / FILE)
    assert tree().leaves == 1
