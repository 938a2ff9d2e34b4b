"""Say what a node stands for."""

from collections import Counter
from collections.abc import Iterator

import msgspec

from perchcast.codes.tree import Tree
from perchcast.search import postings
from perchcast.search.filters import Missing, as_list, one_of, storable
from perchcast.search.marking import folded
from perchcast.state.database import Database
from perchcast.state.segments import select_segments

# A node is described from a sample, so that the root costs no more than a twig.
_LEAVES_SAMPLED, _SEGMENTS_SAMPLED = 200, 50
_WORDS = 12


class Named(msgspec.Struct):
    """A node, and the words that go to it most."""

    node: int
    words: list[str]


class Explanation(Named):
    """A node in its place. A leaf has no children, and the root no parent."""

    depth: int
    parent: Named | None
    children: list[Named]


def explain(db: Database, tree: Tree, wanted: int | str | None = None) -> Explanation:
    """Explain a node by its id, or the leaf that a word mostly goes to, or else the root."""
    if not tree.leaves:
        raise Missing("the tree is still empty")
    node = tree.root if wanted is None else _resolve(db, storable(str(wanted)).replace("\0", " ").strip())
    if node >= tree.nodes:
        raise Missing(f"there is no node {node}; the ids run from 0 to {tree.nodes - 1}")
    parent = tree.parent(node)
    return Explanation(
        node,
        _named(db, tree, node).words,
        tree.depth(node),
        None if parent is None else _named(db, tree, parent),
        [_named(db, tree, child) for child in tree.children(node)],
    )


def _leaves_of_word(db: Database, word: str) -> list[int]:
    """Where a word has lately gone, the most usual leaf first. Each of its senses has its own."""
    met = Counter(leaf for form, leaf in _sample(db, postings.quoted(word)) if folded(form) == folded(word))
    return [leaf for leaf, _ in met.most_common()]


def _resolve(db: Database, wanted: str) -> int:
    if wanted.isdecimal() and len(wanted) < 20:
        return int(wanted)
    word = wanted.lower()
    if leaves := _leaves_of_word(db, word):
        return leaves[0]
    if (founded := db.value("SELECT 2 * leaf FROM leaves WHERE word = ?", word)) is None:
        raise Missing(f"{wanted!r} is neither a node id nor a word in the tree")
    return founded


def _named(db: Database, tree: Tree, node: int) -> Named:
    """The words that founded the leaves outlast retention, so a node is never without words."""
    leaves = set(tree.leaves_under(node, _LEAVES_SAMPLED))
    words = Counter(form for form, leaf in _sample(db, postings.any_leaf(leaves)) if leaf in leaves)
    founders = db.query(f"SELECT word FROM leaves WHERE {one_of('leaf')}", as_list([n // 2 for n in leaves]))
    words.update(word for (word,) in founders)
    return Named(node, [word for word, _ in words.most_common(_WORDS)])


def _sample(db: Database, expression: str) -> Iterator[tuple[str, int]]:
    numbers = as_list(postings.newest(db, expression, _SEGMENTS_SAMPLED))
    for segment in select_segments(db, f"WHERE {one_of('segment')}", numbers):
        yield from zip(segment.words.split(), segment.leaf_nodes.tolist(), strict=True)
