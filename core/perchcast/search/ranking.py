"""Rank the candidates by what they share with the query, and by their mean vectors."""

import numpy as np
from numpy.typing import NDArray

from perchcast.concepts.batch import unit
from perchcast.search.background import Background, background, directions
from perchcast.search.candidates import gather
from perchcast.search.filters import Filter, Lineage
from perchcast.search.hits import Hit, describe
from perchcast.search.queries import Query
from perchcast.state.store import State

# Tuned by precision at 10 on Reuters' training articles.
_CANDIDATES = 200
_CODE_WEIGHT = 0.2
_FEEDBACK_HITS, _FEEDBACK_WEIGHT = 10, 2
_TRANSCRIPT_WEIGHT = 0.7  # 1 scored best, but the rest picks the transcript's passage
_WORDS_WEIGHT = 0.6  # the least that put a passage with the word first for each of 100 rare words
_CANDIDATES_A_HIT = 5  # a transcript gives one hit, however many of its segments match
_LENGTH_DAMPING = 0.75  # BM25's b


class Finder:
    """Keep one for many queries: it remembers what is usual in the state."""

    def __init__(self) -> None:
        self._usual: Background | None = None

    def find(self, state: State, query: Query, where: Filter | None = None, limit: int = 10) -> list[Hit]:
        """The best segment of each of the best transcripts, best first."""
        selection = (where or Filter()).selection(
            state
        )  # a wrong filter is refused even where nothing matches
        self._usual = usual = background(state, self._usual)
        if usual is None:
            return []
        scores, weights = gather(state, query, usual, selection, max(_CANDIDATES, _CANDIDATES_A_HIT * limit))
        chosen = dict(_ranked(state, query, usual, scores)[:limit])
        segments = state.segments.many(chosen)
        lineage = Lineage(state)
        hits = {
            each.segment: describe(each, chosen[each.segment], query, weights, lineage) for each in segments
        }
        return [hits[number] for number in chosen if number in hits]


def _ranked(
    state: State, query: Query, usual: Background, scores: dict[int, float]
) -> list[tuple[int, float]]:
    if not (rows := state.segments.vectors(scores)):
        return []
    numbers, names, means, lengths = zip(*rows, strict=True)
    shared = np.array([scores[number] for number in numbers])
    if query.mean is None:
        final = shared / shared.max()
    else:
        vectors, direction = usual.centred(directions(means)), usual.centred(query.mean)
        if query.literal:
            final = _mixed(_WORDS_WEIGHT, shared, vectors @ direction)
        else:
            if query.whole:
                wholes = usual.centred(_transcript_means(state, names))
                vectors = unit(_TRANSCRIPT_WEIGHT * wholes + (1 - _TRANSCRIPT_WEIGHT) * vectors)
            shared /= np.sqrt(1 + _LENGTH_DAMPING * (np.array(lengths) / usual.words_a_segment - 1))
            final = _with_feedback(shared, vectors, direction)
    best: dict[str, int] = {}
    for row in np.argsort(-final, kind="stable"):
        best.setdefault(names[row], row)
    return [(numbers[row], float(final[row])) for row in best.values()]


def _mixed(weight: float, shared: np.ndarray, cosines: np.ndarray) -> np.ndarray:
    return weight * shared / shared.max() + (1 - weight) * cosines


def _with_feedback(shared: np.ndarray, vectors: np.ndarray, direction: np.ndarray) -> np.ndarray:
    """Turn the query towards its first hits, which share its subject but not its asides, and rank again."""
    first = _mixed(_CODE_WEIGHT, shared, vectors @ direction)
    top = np.argsort(-first)[:_FEEDBACK_HITS]
    trust = np.maximum(first[top], 1e-6)
    turned = unit(direction + _FEEDBACK_WEIGHT * np.average(vectors[top], axis=0, weights=trust))
    return _mixed(_CODE_WEIGHT, shared, vectors @ turned)


def _transcript_means(state: State, names: tuple[str, ...]) -> NDArray[np.float32]:
    """For each name, the direction of all its transcript's words."""
    _, owners, means, lengths = zip(*state.segments.vectors_of(names), strict=True)
    firsts = [row for row, owner in enumerate(owners) if row == 0 or owner != owners[row - 1]]
    sums = np.add.reduceat(directions(means) * np.array(lengths, np.float32)[:, None], firsts)
    places = {owners[row]: place for place, row in enumerate(firsts)}
    return unit(sums)[[places[name] for name in names]]
