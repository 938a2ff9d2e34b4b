"""Find every mention in the archive. The index gives candidates, and the stream's matcher decides."""

import dataclasses
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import reduce
from itertools import compress, groupby
from typing import NamedTuple

import numpy as np

from perchcast.mentions.matcher import Match, Matcher, without_overlaps
from perchcast.mentions.reporting import event_time, mention
from perchcast.mentions.subjects import Subject, Subjects
from perchcast.mentions.syntax import AllOf, AnyOf, Expression, Term, parse, terms
from perchcast.mentions.watches import saved_watch
from perchcast.records import Mention
from perchcast.search.filters import Filter
from perchcast.state.identity import identity
from perchcast.state.index import Numbers
from perchcast.state.segments import SegmentRow
from perchcast.state.selection import Selection
from perchcast.state.store import State

_SEGMENTS_AT_ONCE = 500  # about 2 MB
_LONGEST_SEGMENT_SECONDS = 3600  # one that starts before `since` may hold mentions after it


class _Place(NamedTuple):
    """As little as is needed to sort a mention, and to make its record later."""

    time: float
    first_segment: int
    char_start: int
    char_end: int
    last_segment: int


class Mentions:
    """All mentions, in order of time. `len` counts them; records are made from the state when read."""

    def __init__(self, state: State, watch: str | None, places: Iterable[_Place]) -> None:
        self._state, self._watch, self._places = state, watch, sorted(places)

    def __len__(self) -> int:
        return len(self._places)

    def __iter__(self) -> Iterator[Mention]:
        return self.page()

    def page(self, offset: int = 0, limit: int | None = None) -> Iterator[Mention]:
        """Those after the first `offset`."""
        state, tree_id = self._state, identity(self._state).tree_id
        places = self._places[offset:][:limit]
        for (first, last), own in groupby(places, lambda each: (each.first_segment, each.last_segment)):
            segments = state.segments.many(range(first, last + 1))
            (transcript,) = state.transcripts.many([segments[0].id])
            for place in own:
                match = Match(place.char_start, place.char_end, segments)
                yield mention(match, transcript, tree_id, self._watch)


def query_mentions(state: State, query: str, where: Filter | None = None) -> Mentions:
    """The mentions of a query. Freeze the state first if it is being written."""
    return _mentions(state, None, parse(query), where)


def watch_mentions(state: State, name: str, where: Filter | None = None) -> Mentions:
    """The mentions of a saved watch, also in transcripts that came before it."""
    watch = saved_watch(state, name)
    return _mentions(state, watch.name, watch.subject or parse(watch.query), where)


def _mentions(
    state: State, watch: str | None, wanted: Expression | Subject, where: Filter | None
) -> Mentions:
    selection = (where or Filter()).selection(state)
    since = -math.inf if selection.since is None else selection.since
    until = math.inf if selection.until is None else selection.until
    if selection.since is not None:
        selection = dataclasses.replace(selection, since=since - _LONGEST_SEGMENT_SECONDS)
    found = (
        _on_subject(state, wanted, selection)
        if isinstance(wanted, Subject)
        else _matching(state, wanted, selection)
    )
    return Mentions(state, watch, (each for each in _places(state, found) if since <= each.time < until))


def _places(state: State, found: Iterable[Match]) -> Iterator[_Place]:
    for name, matches in groupby(found, lambda match: match.segments[0].id):
        (transcript,) = state.transcripts.many([name])
        for match in without_overlaps(list(matches)):
            first, last = match.segments[0].segment, match.segments[-1].segment
            yield _Place(event_time(match, transcript), first, match.char_start, match.char_end, last)


def _on_subject(state: State, subject: Subject, selection: Selection) -> Iterator[Match]:
    subjects = Subjects({"": subject})
    for numbers in _batches(state.index.selected(selection)):
        vectors = state.segments.vectors(numbers)
        near = compress(vectors, subjects.near([each.mean for each in vectors]))
        yield from subjects.match(state.segments.many(each.segment for each in near)).get("", [])


def _matching(state: State, query: Expression, selection: Selection) -> Iterator[Match]:
    matcher = Matcher({"": query}, identity(state).model.languages[0])
    holders = state.index.may_hold(form for term in terms(query) for form in term.tokens)
    candidates = _candidates(query, holders)
    for numbers in _batches(state.index.selected(selection) if candidates is None else candidates):
        segments = state.segments.many(passing := state.segments.within(numbers, selection))
        for run in _runs(segments):
            matches = matcher.match(run + _following(state, run[-1], matcher.reach)).get("", [])
            yield from (match for match in matches if match.segments[0].segment in passing)


def _candidates(query: Expression, holders: dict[str, Numbers | None]) -> Numbers | None:
    """In order, every segment in which a match may start. None stands for all."""
    match query:
        case Term(kind="misheard"):
            return None
        case Term(forms):
            # A phrase's word at place n stands at most n segments after its first.
            return _common(
                np.unique(held[:, None] - np.arange(place + 1))
                for place, form in enumerate(forms)
                if (held := holders[form]) is not None
            )
        case AllOf(required):
            return _common(_candidates(part, holders) for part in required)
        case AnyOf(options):
            parts = [_candidates(option, holders) for option in options]
            known = [part for part in parts if part is not None]
            return np.unique(np.concatenate(known)) if len(known) == len(parts) else None


def _common(parts: Iterable[Numbers | None]) -> Numbers | None:
    known = [part for part in parts if part is not None]
    return reduce(np.intersect1d, known) if known else None


def _batches(numbers: Numbers) -> Iterator[list[int]]:
    for first in range(0, len(numbers), _SEGMENTS_AT_ONCE):
        yield numbers[first : first + _SEGMENTS_AT_ONCE].tolist()


def _runs(segments: list[SegmentRow]) -> Iterable[list[SegmentRow]]:
    """Group those that follow each other in a transcript."""
    runs = defaultdict(list)
    for place, segment in enumerate(segments):
        runs[segment.id, segment.segment - place].append(segment)
    return runs.values()


def _following(state: State, segment: SegmentRow, tokens: int) -> list[SegmentRow]:
    """Enough of the transcript's next segments to hold this many tokens. A content word is one or more."""
    found: list[SegmentRow] = []
    while sum(len(each.leaf_nodes) for each in found) < tokens:
        after = state.segments.get(segment.segment + len(found) + 1)
        if after is None or after.id != segment.id:
            break
        found.append(after)
    return found
