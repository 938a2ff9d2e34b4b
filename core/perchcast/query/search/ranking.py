"""Rank the candidates by what they share with the query, and by their mean vectors."""

import dataclasses
from collections import defaultdict
from typing import NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from perchcast.concepts.batch import unit
from perchcast.query.filters import Filter, TopicHeirs
from perchcast.query.scanning import Place, places
from perchcast.query.search.candidates import gather
from perchcast.query.search.hits import Hit, describe
from perchcast.query.search.queries import Query
from perchcast.query.search.statistics import Statistics, current_statistics, directions
from perchcast.state.selection import Selection
from perchcast.state.store import State
from perchcast.watches.expressions import Term

_CANDIDATES = 500  # segments; the same for every page, so that pages neither overlap nor leave gaps
# Tuned by precision at 10 on Reuters' training articles.
_CODE_WEIGHT = 0.2
_FEEDBACK_HITS, _FEEDBACK_WEIGHT = 10, 2
_TRANSCRIPT_WEIGHT = 0.7  # 1 scored best, but the rest picks the transcript's passage
_WORDS_WEIGHT = 0.6  # the least that put a passage with the word first for each of 100 rare words
_LENGTH_DAMPING = 0.75  # BM25's b
# Below these, a hit is weak. They come from January's TV, and from reading Tagesschau hits.
# For a long query, by its content words: long texts are all more alike.
_LEAST_COSINE = (30, 200), (0.45, 0.68)
_SAME_STORY = 0.12  # a segment of the example's story needs this much less
_LEAST_EVIDENCE = 0.55  # for a short one: its cosine, plus half the share of the query's words that it has


class Results(msgspec.Struct):
    """A page of hits. `total` counts the good ones of all pages, and `weak` those that follow them."""

    total: int
    weak: int
    complete: bool
    """False if more segments matched than were ranked, so that the counts are lower bounds."""
    offset: int
    hits: list[Hit]


class _Ranked(NamedTuple):
    segment: int
    score: float
    weak: bool


class Finder:
    """Keep one for many queries: it remembers what is usual in the state."""

    def __init__(self) -> None:
        self._usual: Statistics | None = None

    def find(self, state: State, query: Query, where: Filter | None = None, limit: int = 10) -> list[Hit]:
        """The hits of the first page."""
        return self.page(state, query, where, 0, limit).hits

    def page(
        self, state: State, query: Query, where: Filter | None = None, offset: int = 0, limit: int = 10
    ) -> Results:
        """Each transcript's best segment, by score. Weak hits come last, and an example's story first."""
        selection = (where or Filter()).selection(state)  # refuses a wrong filter, even for an empty state
        if query.phrase is not None:
            return _with_phrase(state, query, selection, offset, limit)
        self._usual = usual = current_statistics(state, self._usual)
        if usual is None:
            return Results(0, 0, True, offset, [])
        scores, weights = gather(state, query, usual, selection, _CANDIDATES)
        same_story = _same_story(state, query, selection)
        ranked = _ranked(state, query, usual, dict.fromkeys(same_story, 0.0) | scores, same_story)
        chosen, heirs = ranked[offset:][:limit], TopicHeirs(state)
        segments = {each.segment: each for each in state.segments.many(each.segment for each in chosen)}
        hits = [
            describe(state, segments[number], score, query, weights, heirs, weak)
            for number, score, weak in chosen
            if number in segments
        ]
        weak = sum(each.weak for each in ranked)
        return Results(len(ranked) - weak, weak, len(scores) < _CANDIDATES, offset, hits)


def _with_phrase(state: State, query: Query, selection: Selection, offset: int, limit: int) -> Results:
    """Every transcript that has the phrase, by its segment that has it most often; the latest first among
    equals.
    """
    term, by_segment = Term(query.phrase or ""), defaultdict(list)
    for _, place in places(state, {"": term}, selection) if term.forms else ():
        by_segment[place.first_segment].append(place)
    best: dict[str, list[Place]] = {}
    for own in sorted(by_segment.values(), key=lambda own: (-len(own), -own[0].time, -own[0].first_segment)):
        best.setdefault(own[0].id, own)
    ranked, heirs, hits = list(best.values()), TopicHeirs(state), []
    for own in ranked[offset:][:limit]:
        segment = state.segments[own[0].first_segment]
        marks = [(each.char_start - segment.char_start, each.char_end - segment.char_start) for each in own]
        hits.append(describe(state, segment, len(own) / len(ranked[0]), query, {}, heirs, marks=marks))
    return Results(len(ranked), 0, True, offset, hits)


def _same_story(state: State, query: Query, selection: Selection) -> set[int]:
    if query.story is None:
        return set()
    own = {each.segment for each in state.segments.vectors_of([query.without or ""])}
    numbers = state.index.selected(dataclasses.replace(selection, story=query.story))
    return set(numbers[-_CANDIDATES:].tolist()) - own


def _ranked(
    state: State, query: Query, usual: Statistics, scores: dict[int, float], same_story: set[int]
) -> list[_Ranked]:
    if not (rows := state.segments.vectors(scores)):
        return []
    numbers, names, means, lengths = zip(*rows, strict=True)
    shared = np.array([scores[number] for number in numbers])
    assert query.mean is not None
    vectors, direction = usual.centred(directions(means)), usual.centred(query.mean)
    told = np.isin(numbers, list(same_story))
    if query.literal:
        final = _mixed(_WORDS_WEIGHT, shared, vectors @ direction)
        strong = np.isclose(shared, 1) | (vectors @ direction + shared / 2 >= _LEAST_EVIDENCE)
    else:
        if query.whole:
            wholes = usual.centred(_transcript_means(state, names))
            vectors = unit(_TRANSCRIPT_WEIGHT * wholes + (1 - _TRANSCRIPT_WEIGHT) * vectors)
        shared /= np.sqrt(1 + _LENGTH_DAMPING * (np.array(lengths) / usual.words_a_segment - 1))
        final = _with_feedback(shared, vectors, direction)
        least = np.interp(len(query.words), *_LEAST_COSINE) - _SAME_STORY * told
        strong = vectors @ direction >= least
    weak = ~strong
    best: dict[str, int] = {}
    for row in np.lexsort((-final, ~told, weak)):
        best.setdefault(names[row], row)
    return [_Ranked(numbers[row], float(final[row]), bool(weak[row])) for row in best.values()]


def _mixed(weight: float, shared: np.ndarray, cosines: np.ndarray) -> np.ndarray:
    return weight * shared / (shared.max() or 1) + (1 - weight) * cosines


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
