"""Gather the segments that share most with a query, from the inverted index."""

from collections import Counter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from perchcast.query.search.queries import Query
from perchcast.query.search.statistics import Statistics
from perchcast.state.index import Numbers
from perchcast.state.selection import Selection
from perchcast.state.store import State
from perchcast.watches.misheard import same_sound

_LEAVES = 64  # on Reuters, 32 cost 0.005 of precision at 10, and 200 gained 0.001
_LEAVES_TRIED = 1000  # a long transcript has many leaves that no other has
_POSTINGS = 200_000  # about 0.2 s; past it, a large state does without the query's commoner leaves
_FEWEST_LEAVES = 8
_ALIKE = 0.7  # a spelling that only sounds like a word counts as much as a close leaf


class Candidates(NamedTuple):
    """Segments with the summed weight of what they share, and the weights of the leaves looked up."""

    scores: dict[int, float]
    weights: dict[int, float]


class _Evidence(NamedTuple):
    segments: Numbers
    weights: NDArray[np.float64]


def gather(state: State, query: Query, usual: Statistics, where: Selection, most: int) -> Candidates:
    """At most `most` segments, all within the filter."""
    weights, evidence = (_by_words if query.literal else _by_code)(state, query, usual)
    if not evidence:
        return Candidates({}, weights)
    segments, places = np.unique(np.concatenate([each.segments for each in evidence]), return_inverse=True)
    scores = np.bincount(places, np.concatenate([each.weights for each in evidence]))
    order = np.lexsort((-segments, -scores))
    kept: dict[int, float] = {}
    first = 0
    while first < len(order) and len(kept) < most:
        part = order[first : 2 * first + most]
        ranked = dict(zip(segments[part].tolist(), scores[part].tolist(), strict=True))
        passing = state.segments.within(ranked, where)
        kept |= {number: score for number, score in ranked.items() if number in passing}
        first += len(part)
    return Candidates(dict(list(kept.items())[:most]), weights)


def _by_code(state: State, query: Query, usual: Statistics) -> tuple[dict[int, float], list[_Evidence]]:
    """Tf-idf over the query's most telling leaves."""
    counts = Counter(query.leaves)
    own = [each.segment for each in state.segments.vectors_of([query.without])] if query.without else []

    def weight(leaf: int, holders: float) -> float:
        return usual.rarity(holders) * counts[leaf] ** 0.5

    likely = sorted(counts, key=lambda leaf: -weight(leaf, usual.shares.get(leaf, 0) * usual.segments))
    weights: dict[int, float] = {}
    evidence, read = [], 0
    for leaf in likely[:_LEAVES_TRIED]:
        if len(weights) == _LEAVES or (read > _POSTINGS and len(weights) >= _FEWEST_LEAVES):
            break
        holders = state.index.with_leaf(leaf)
        read += len(holders)
        # A transcript's segments have consecutive numbers.
        others = holders[(holders < min(own)) | (holders > max(own))] if own else holders
        if len(others):
            weights[leaf] = weight(leaf, len(holders))
            evidence.append(_Evidence(others, np.full(len(others), weights[leaf])))
    return weights, evidence


def _as_written(state: State, query: Query, word: str) -> tuple[Numbers, Numbers]:
    """The segments with a word or a spelling that sounds the same, and those with one that sounds like it."""
    same, alike = [np.empty(0, np.int64)], [np.empty(0, np.int64)]
    for spelling in query.spellings(word):
        (same if same_sound(word, spelling) else alike).append(state.index.with_word(spelling))
    return np.unique(np.concatenate(same)), np.unique(np.concatenate(alike))


def _by_words(state: State, query: Query, usual: Statistics) -> tuple[dict[int, float], list[_Evidence]]:
    """Each word counts once in a segment: fully if it is there, else by the closest leaf that is.

    A segment that has every word scores 1.
    """
    weights, evidence, most = {}, [], 0.0
    for word in query.literal:
        exact, alike = _as_written(state, query, word)
        rarity = usual.rarity(len(exact) + len(alike))
        lists, most = [(rarity, exact), (_ALIKE * rarity, alike)], most + rarity
        for leaf, relative in sorted(query.relatives.items(), key=lambda each: -each[1].cosine):
            if relative.word == word:
                holders = state.index.with_leaf(leaf)
                rarity = min(rarity, usual.rarity(len(holders)))  # a rare leaf does not outweigh a closer one
                weights[leaf] = relative.cosine * rarity
                lists.append((weights[leaf], holders))
        strengths, segments = zip(*lists, strict=True)
        distinct, firsts = np.unique(np.concatenate(segments), return_index=True)
        evidence.append(_Evidence(distinct, np.repeat(strengths, list(map(len, segments)))[firsts]))
    return weights, [_Evidence(each.segments, each.weights / most) for each in evidence]
