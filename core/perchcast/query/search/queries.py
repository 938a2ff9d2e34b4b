"""Turn what a person asks into words, nodes and a direction."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import compress
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from perchcast.concepts.batch import unit
from perchcast.errors import Missing, PerchcastError
from perchcast.query.broadcasts import segments_of
from perchcast.query.filters import By
from perchcast.state.database import storable
from perchcast.state.identity import identity
from perchcast.state.segments import SegmentRow
from perchcast.state.store import State
from perchcast.text.frequencies import zipf_frequencies
from perchcast.text.tokens import folded, tokens
from perchcast.text.transcript import Transcript
from perchcast.text.words import content_words, word_keys
from perchcast.watches.misheard import spellings

if TYPE_CHECKING:
    from perchcast.codes.scanned import ScannedTree
    from perchcast.codes.tree import Tree
    from perchcast.vectors.embedder import Embedder

_LONGEST_TEXT = 100_000  # nearly two hours of speech, and a few seconds of embedding
_FEW_WORDS = 12  # a longer query brings enough leaves of its own
_RELATIVES = 8  # more leaves than this seldom share a meaning
_LEAST_COSINE = 0.35  # in the samples, "ablaze" has 0.40 to "fire"; unrelated words stay under 0.3
_RARE_NAME = 4.0  # in Zipf units; a commoner word that the archive has is taken as it is written


class Relative(NamedTuple):
    """Ties a leaf to a word of the query, by the lowest node above both."""

    node: int
    word: str
    cosine: float


@dataclass(frozen=True)
class Query:
    """A long query has a leaf for each word. A short one has `literal` and `relatives` instead."""

    words: list[str]
    leaves: list[int] = field(default_factory=list)
    mean: NDArray[np.float32] | None = None
    literal: list[str] = field(default_factory=list)
    """Looked up in the text, since a word alone may not land where it does in speech."""
    relatives: dict[int, Relative] = field(default_factory=dict)
    phrase: str | None = None
    without: str | None = None
    whole: bool = False
    """A whole transcript is compared with whole transcripts, as well as with their segments."""
    misheard: dict[str, list[str]] = field(default_factory=dict)
    """For a literal word that may be a name, what the recogniser may have written instead."""
    story: int | None = None
    """The story that most of an example belongs to. Its other segments come first."""

    def spellings(self, word: str) -> list[str]:
        """What to look up in the text for one of the words."""
        return self.misheard.get(word) or [word]


def build(
    state: State,
    text: str,
    by: By,
    tree: Callable[[], "Tree | ScannedTree"],
    embedder: Callable[[], "Embedder"],
    at: int | None = None,
) -> Query:
    """Only a query by meaning calls for the tree and the embedder, which take time to load."""
    text = storable(text)
    if not text.strip() or len(text) > _LONGEST_TEXT:
        raise PerchcastError(f"give a query of 1 to {_LONGEST_TEXT:,} characters")
    if by == "transcript":
        return like(state, text, at)
    if at is not None:
        raise PerchcastError("`at` goes with a search by transcript")
    return phrase(text) if by == "phrase" else meaning(state, text, tree(), embedder())


def phrase(text: str) -> Query:
    """An exact name or phrase."""
    return Query(content_words(text, frozenset()).forms, phrase=text)


def like(state: State, name: str, at: int | None = None) -> Query:
    """Other transcripts like this one, or like its segment that holds character `at`."""
    segments = [
        each for each in segments_of(state, name) if at is None or each.char_start <= at < each.char_end
    ]
    if not segments:
        raise Missing(f"{name!r} has no words" + ("" if at is None else f" at character {at}"))
    means = unit(np.array([each.mean_vector for each in segments], np.float32))
    return Query(
        [word for each in segments for word in each.words.split()],
        [leaf for each in segments for leaf in each.leaf_nodes.tolist()],
        unit(np.array([len(each.leaf_nodes) for each in segments]) @ means),
        without=name,
        whole=at is None,
        story=_main_story(segments),
    )


def _main_story(segments: list[SegmentRow]) -> int | None:
    words: Counter[int | None] = Counter()
    for segment in segments:
        words[segment.story] += len(segment.leaf_nodes)
    ((story, most),) = words.most_common(1)
    return story if 2 * most > words.total() else None


def meaning(state: State, text: str, tree: "Tree | ScannedTree", embedder: "Embedder") -> Query:
    """Passages on the same subject. A text of only numbers and stop words is taken as a phrase."""
    identity(state).model.require(embedder.info)
    (item,) = embedder.embed([Transcript(id="query", text=text)])
    if not item.words or not tree.leaves:
        return phrase(text)
    leaves = tree.nearest(item.vectors, word_keys(item.words))
    vectors = unit(item.vectors.astype(np.float32))
    mean = unit(vectors.sum(axis=0))
    if len(item.words) > _FEW_WORDS:
        near = (_points(tree, leaves) * vectors).sum(axis=1) >= _LEAST_COSINE
        return Query(
            list(compress(item.words, near)), leaves[near].tolist(), mean, whole=len(item.segments) > 1
        )
    relatives: dict[int, Relative] = {}
    for word, leaf, vector in zip(item.words, leaves.tolist(), vectors, strict=True):
        nodes = _family(tree, leaf)
        cosines = _points(tree, np.array(list(nodes))) @ vector
        for (other, node), cosine in zip(nodes.items(), cosines.tolist(), strict=True):
            if cosine >= (relatives[other].cosine if other in relatives else _LEAST_COSINE):
                relatives[other] = Relative(node, word, cosine)
    literal = dict.fromkeys(
        item.words + [form for form in tokens(text).forms if form[0].isdigit()][:_FEW_WORDS]
    )
    misheard = _misheard(state, item.words, item.language or embedder.info.languages[0])
    return Query(item.words, mean=mean, literal=list(literal), relatives=relatives, misheard=misheard)


def _misheard(state: State, words: list[str], language: str) -> dict[str, list[str]]:
    zipf = zipf_frequencies(language)
    names = [
        word
        for word in dict.fromkeys(words)
        if zipf.get(folded(word), 0) < _RARE_NAME or not state.index.newest_with_word(word, 1)
    ]
    vocabulary = state.index.vocabulary() if names else []
    return {word: list(dict.fromkeys([word, *spellings(word, vocabulary, language)])) for word in names}


def _points(tree: "Tree | ScannedTree", leaves: np.ndarray) -> NDArray[np.float32]:
    return unit(tree.points[leaves // 2].astype(np.float32))


def _family(tree: "Tree | ScannedTree", leaf: int) -> dict[int, int]:
    """The leaves under a leaf's closest ancestors, while they are few, each with the lowest of those."""
    found = {leaf: leaf}
    node = tree.parent(leaf)
    while node is not None and len(under := tree.leaves_under(node, _RELATIVES + 1)) <= _RELATIVES:
        found = dict.fromkeys(under, node) | found
        node = tree.parent(node)
    return found
