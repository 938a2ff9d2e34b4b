"""Turn what a person asks into words, nodes and a direction."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from perchcast.codes.tree import Tree
from perchcast.concepts.passages import unit
from perchcast.errors import PerchcastError
from perchcast.search.broadcasts import segments_of
from perchcast.search.filters import By, Missing
from perchcast.state.database import Database
from perchcast.state.identity import identity
from perchcast.text.transcript import Transcript
from perchcast.text.words import content_words, word_keys
from perchcast.vectors.embedder import Embedder

_LONGEST_TEXT = 100_000
_FEW_WORDS = 12  # a longer query brings enough leaves of its own
_WIDENED_LEAVES = 6


@dataclass(frozen=True)
class Query:
    """`leaves` has each word's leaf. `wider` maps leaves near those to the node that joins the two."""

    words: list[str]
    leaves: list[int] = field(default_factory=list)
    mean: NDArray[np.float32] | None = None
    wider: dict[int, tuple[int, str]] = field(default_factory=dict)
    literal: list[str] = field(default_factory=list)
    """Words that are also looked up in the text, since a word alone may not land where it does in speech."""
    phrase: str | None = None
    without: str | None = None


def build(
    db: Database,
    text: str,
    by: By,
    tree: Callable[[], Tree],
    embedder: Callable[[], Embedder],
    at: int | None = None,
) -> Query:
    """Only a query by meaning calls for the tree and the embedder, which take time to load."""
    text = text.encode(errors="replace").decode()  # a command line can hold lone surrogates
    if not text.strip() or len(text) > _LONGEST_TEXT:
        raise PerchcastError(f"give a query of 1 to {_LONGEST_TEXT:,} characters")
    if by == "transcript":
        return like(db, text, at)
    return phrase(text) if by == "phrase" else meaning(db, text, tree(), embedder())


def phrase(text: str) -> Query:
    """An exact name or phrase."""
    return Query(content_words(text, frozenset()).forms, phrase=text.strip())


def like(db: Database, name: str, at: int | None = None) -> Query:
    """Other transcripts like this one, or like its segment that holds character `at`."""
    segments = [each for each in segments_of(db, name) if at is None or each.char_start <= at < each.char_end]
    if not segments:
        raise Missing(f"{name!r} has no words" + ("" if at is None else f" at character {at}"))
    means = unit(np.array([each.mean_vector for each in segments], np.float32))
    return Query(
        [word for each in segments for word in each.words.split()],
        [leaf for each in segments for leaf in each.leaf_nodes.tolist()],
        unit(np.array([len(each.leaf_nodes) for each in segments]) @ means),
        without=name,
    )


def meaning(db: Database, text: str, tree: Tree, embedder: Embedder) -> Query:
    """Passages on the same subject. A text of only numbers and stop words is taken as a phrase."""
    identity(db).model.require(embedder.info)
    (item,) = embedder.embed([Transcript(id="query", text=text)])
    if not item.words or not tree.leaves:
        return phrase(text)
    leaves = tree.nearest(item.vectors, word_keys(item.words)).tolist()
    mean = unit(item.vectors.sum(axis=0, dtype=np.float32))
    if len(item.words) > _FEW_WORDS:
        return Query(item.words, leaves, mean)
    wider = {
        other: (node, word)
        for word, leaf in zip(item.words, leaves, strict=True)
        for other, node in _relatives(tree, leaf).items()
    }
    return Query(item.words, leaves, mean, wider, literal=list(dict.fromkeys(item.words)))


def _relatives(tree: Tree, leaf: int) -> dict[int, int]:
    """The leaves under a leaf's closest ancestors, while they are few, each with the lowest of those."""
    found = {leaf: leaf}
    node = tree.parent(leaf)
    while node is not None and len(under := tree.leaves_under(node, _WIDENED_LEAVES + 1)) <= _WIDENED_LEAVES:
        found = dict.fromkeys(under, node) | found
        node = tree.parent(node)
    return found
