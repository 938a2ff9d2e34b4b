import shutil

from perchcast.query.search import queries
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


def test_a_scan_of_the_stored_leaves_answers_as_the_tree_does(news):
    tree, scanned = news.engine.tree, news.state.leaves.scanned_tree()
    for node in range(tree.nodes):
        assert scanned.parent(node) == tree.parent(node)
        if len(under := tree.leaves_under(node, 9)) < 9:
            assert sorted(scanned.leaves_under(node, 9)) == sorted(under)
    for text in ("physician", "a ship ablaze in the harbour"):
        query = queries.meaning(news.state, text, scanned, news.embedder)
        assert news.finder.find(news.state, query) == news.search(text) != []


def test_a_scan_of_an_empty_state_has_no_leaves(archive):
    assert archive.state.leaves.scanned_tree().leaves == 0
