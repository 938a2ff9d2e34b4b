import pytest

from perchcast.errors import Missing
from perchcast.query.nodes import explain


def test_a_walk_from_the_root_reaches_a_leaf_and_leads_back(news):
    node = explain(news.state, news.engine.tree)
    assert (node.parent, node.depth) == (None, 0)
    while node.children:
        child = explain(news.state, news.engine.tree, node.children[0].node)
        assert (child.parent.node, child.parent.words, child.depth) == (node.node, node.words, node.depth + 1)
        assert child.words == node.children[0].words != []
        node = child
    assert node.node % 2 == 0


def test_every_node_has_words(archive):
    archive.add("eruption", "The volcano erupted, and lava and ash fell on the villages.")
    tree = archive.engine.tree
    assert tree.nodes > 3
    for node in range(tree.nodes):
        assert {"volcano", "erupted", "lava", "ash", "fell", "villages"} & set(
            explain(archive.state, tree, node).words
        )


@pytest.mark.parametrize("word", ["élection", "Election"])
def test_a_word_leads_to_its_leaf(archive, word):
    archive.add("paris", "Le résultat de l'élection est connu.")
    leaf = explain(archive.state, archive.engine.tree, word)
    assert ("élection" in leaf.words, leaf.children) == (True, [])


def test_a_published_node_keeps_its_id_but_no_word_after_its_text_has_gone(archive):
    archive.add("bulletin", "volcano")
    archive.add("bulletin", "chess")
    assert explain(archive.state, archive.engine.tree, 0).words == []
    with pytest.raises(Missing):
        explain(archive.state, archive.engine.tree, "volcano")


@pytest.mark.parametrize("wanted", [-1, "9" * 30, "1.5", "volcano", '"', "\0", ""])
def test_what_is_no_node_is_refused(news, wanted):
    with pytest.raises(Missing, match="neither a node id nor a word"):
        explain(news.state, news.engine.tree, wanted)


def test_an_id_past_the_last_is_refused_with_the_range(news):
    tree = news.engine.tree
    with pytest.raises(Missing, match=f"from 0 to {tree.nodes - 1}"):
        explain(news.state, tree, tree.nodes)


def test_an_empty_tree_says_so(archive):
    with pytest.raises(Missing, match="still empty"):
        explain(archive.state, archive.engine.tree)
