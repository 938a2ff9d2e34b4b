"""Say what a node stands for."""

from collections import Counter
from collections.abc import Iterator

import msgspec

from perchcast.codes.tree import Tree
from perchcast.errors import Missing
from perchcast.state.database import storable
from perchcast.state.store import State
from perchcast.text.tokens import folded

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


def explain(state: State, tree: Tree, wanted: int | str | None = None) -> Explanation:
    """Explain a node by its id, or the leaf that a word mostly goes to, or else the root."""
    if not tree.leaves:
        raise Missing("the tree is still empty")
    node = tree.root if wanted is None else _resolve(state, storable(str(wanted)).replace("\0", " ").strip())
    if node >= tree.nodes:
        raise Missing(f"there is no node {node}; the ids run from 0 to {tree.nodes - 1}")
    parent = tree.parent(node)
    return Explanation(
        node,
        _named(state, tree, node).words,
        tree.depth(node),
        None if parent is None else _named(state, tree, parent),
        [_named(state, tree, child) for child in tree.children(node)],
    )


def _leaves_of_word(state: State, word: str) -> list[int]:
    """Where a word has lately gone, the most usual leaf first. Each of its senses has its own."""
    sample = _words(state, state.index.newest_with_word(word, _SEGMENTS_SAMPLED))
    met = Counter(leaf for form, leaf in sample if folded(form) == folded(word))
    return [leaf for leaf, _ in met.most_common()]


def _resolve(state: State, wanted: str) -> int:
    if wanted.isdecimal() and len(wanted) < 20:
        return int(wanted)
    word = wanted.lower()
    if leaves := _leaves_of_word(state, word):
        return leaves[0]
    if (founded := state.leaves.founded_by(word)) is None:
        raise Missing(f"{wanted!r} is neither a node id nor a word in the tree")
    return 2 * founded


def _named(state: State, tree: Tree, node: int) -> Named:
    """A node has no words once all text that had them is erased or has expired."""
    leaves = set(tree.leaves_under(node, _LEAVES_SAMPLED))
    sample = _words(state, state.index.newest_with_leaves(leaves, _SEGMENTS_SAMPLED))
    words = Counter(form for form, leaf in sample if leaf in leaves)
    words.update(row.word for row in state.leaves.many(leaf // 2 for leaf in leaves) if row.word)
    return Named(node, [word for word, _ in words.most_common(_WORDS)])


def _words(state: State, numbers: list[int]) -> Iterator[tuple[str, int]]:
    """Each word of these segments, with its leaf."""
    for segment in state.segments.many(numbers):
        yield from zip(segment.words.split(), segment.leaf_nodes.tolist(), strict=True)
