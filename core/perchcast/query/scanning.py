"""Read the archive for mentions. The index gives candidates, and the stream's scanner decides."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, reduce
from itertools import chain
from typing import NamedTuple

import numpy as np

from perchcast.errors import PerchcastError
from perchcast.state.identity import identity
from perchcast.state.index import Numbers
from perchcast.state.segments import SegmentRow
from perchcast.state.selection import LONGEST_SEGMENT_SECONDS, Selection
from perchcast.state.store import State
from perchcast.text.highlights import Marks
from perchcast.watches.expressions import AllOf, AnyOf, Except, Expression, Near, Term, terms
from perchcast.watches.matcher import Match
from perchcast.watches.meaning import Subject
from perchcast.watches.occurrences import Spelling, spellings
from perchcast.watches.reporting import event_time, words
from perchcast.watches.scanner import Scanner

_SEGMENTS_AT_ONCE = 500  # about 2 MB
_MOST_LOOKUPS = 500  # with more terms than this, reading the period is quicker than the index


class Place(NamedTuple):
    """As little as is needed to sort and count a mention, and to make its record later."""

    time: float
    first_segment: int
    char_start: int
    char_end: int
    last_segment: int
    id: str
    source: str | None
    words: str
    marks: Marks | None
    lead: str
    shares: tuple[float, float]
    """How far through its first segment it starts and ends."""
    watch: str | None = None


def in_period(time: float, selection: Selection) -> bool:
    since, until = selection.since, selection.until
    return (since is None or since <= time) and (until is None or time < until)


def places(
    state: State, wanted: Mapping[str, Expression | Subject], selection: Selection
) -> Iterator[tuple[str, Place]]:
    """Each mention that aired within the selection, with its query's or subject's name."""
    return (
        each
        for each in places_among(state, wanted, selection.from_earlier())
        if in_period(each[1].time, selection)
    )


def places_among(
    state: State,
    wanted: Mapping[str, Expression | Subject],
    selection: Selection,
    only: Numbers | None = None,
) -> Iterator[tuple[str, Place]]:
    """Each mention in the selected segments, or in `only` these of them."""
    queries = {name: each for name, each in wanted.items() if not isinstance(each, Subject)}
    scanner = Scanner(queries, identity(state).model.languages, state.segments.get, state.names.of)
    for segments in _in_parts(state, _worth_reading(state, queries, selection, only), selection):
        for run in _runs(segments):
            yield from _places(state, list(scanner.scan(run)))
    for name, subject in wanted.items():
        if isinstance(subject, Subject):
            for segments in _in_parts(state, _common([members(state, subject), only]), selection):
                yield from (
                    place for each in segments for place in _places(state, [(name, subject.match(each))])
                )


def members(state: State, subject: Subject) -> Numbers:
    """The segments that count for a watch by meaning."""
    if not subject.number:
        raise PerchcastError(
            "this state's watches by meaning have yet to read the archive; start `serve`, or make any edit"
        )
    return np.array(state.chances.members(subject.number), np.int64)


def _places(state: State, found: list[tuple[str, Match]]) -> Iterator[tuple[str, Place]]:
    """Of one transcript's matches."""
    if found:
        row = state.transcripts[found[0][1].segments[0].id]
    for name, match in found:
        first, last = match.segments[0].segment, match.segments[-1].segment
        own = match.segments[0]
        start, end = ((char - own.char_start) / (own.char_end - own.char_start) for char in match[:2])
        about = row.id, row.source, words(match), match.marks, match.lead, (start, end)
        yield name, Place(event_time(match, row), first, match.char_start, match.char_end, last, *about)


def _worth_reading(
    state: State, queries: Mapping[str, Expression], selection: Selection, only: Numbers | None
) -> Numbers | None:
    any_query, is_few = AnyOf(tuple(queries.values())), only is not None and len(only) <= _SEGMENTS_AT_ONCE
    if not queries or (state.index.is_current and not is_few and len(set(terms(any_query))) <= _MOST_LOOKUPS):
        return _common([only, _Candidates(state, selection.since).of(any_query)])
    return only


def _in_parts(state: State, numbers: Numbers | None, selection: Selection) -> Iterator[list[SegmentRow]]:
    numbers = state.index.selected(selection) if numbers is None else numbers
    for first in range(0, len(numbers), _SEGMENTS_AT_ONCE):
        part = state.segments.within(numbers[first : first + _SEGMENTS_AT_ONCE].tolist(), selection)
        yield state.segments.many(part)


class _Candidates:
    """Tells from the index in which segments a match may start. None stands for all."""

    def __init__(self, state: State, since: float | None) -> None:
        self._state, self._languages = state, identity(state).model.languages
        first = 0 if since is None else max(0, state.index.first_since(since - LONGEST_SEGMENT_SECONDS) - 1)
        self._holders = cache(lambda form, prefix: state.index.with_form(form, prefix=prefix, first=first))

    def of(self, query: Expression) -> Numbers | None:
        """With the caption passages that go on from them, since those hold the matches that cross over."""
        if (found := self._starts(query)) is None:
            return None
        return _either([found, np.array(self._state.segments.following(found.tolist()), np.int64)])

    def _starts(self, query: Expression) -> Numbers | None:
        match query:
            case Term(kind="name"):
                words = {word for each in query.spellings for word in each.split()}
                return _either(self._holders(word, False) for word in words)
            case Term(kind="exact" | "prefix" | "unsure"):
                own = spellings(query, self._languages)
                return _either(self._spelt(each, is_prefix=query.kind == "prefix") for each in own)
            case AllOf(required):
                return _common(map(self._starts, required))
            case AnyOf(parts) | Near(parts):
                return _either(map(self._starts, parts))
            case Except(kept):
                return self._starts(kept)
        return None

    def _spelt(self, spelling: Spelling, *, is_prefix: bool) -> Numbers | None:
        """A phrase's word at place n stands at most n segments after its first, or opens the next passage."""
        held = [self._holders(form, is_prefix and n == len(spelling)) for n, form in enumerate(spelling, 1)]
        within = _common(np.unique(own[:, None] - np.arange(place + 1)) for place, own in enumerate(held))
        if len(held) == 1:
            return within
        before = np.array(self._state.segments.preceding(held[-1].tolist()), np.int64)
        return _either([within, np.intersect1d(held[0], before)])


def _common(parts: Iterable[Numbers | None]) -> Numbers | None:
    known = [part for part in parts if part is not None]
    return reduce(np.intersect1d, known) if known else None


def _either(parts: Iterable[Numbers | None]) -> Numbers | None:
    known = []
    for part in chain([np.empty(0, np.int64)], parts):
        if part is None:
            return None
        known.append(part)
    return np.unique(np.concatenate(known))


def _runs(segments: list[SegmentRow]) -> Iterable[list[SegmentRow]]:
    """Group those that follow each other in a transcript."""
    runs = defaultdict(list)
    for place, segment in enumerate(segments):
        runs[segment.id, segment.segment - place].append(segment)
    return runs.values()
