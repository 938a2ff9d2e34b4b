"""Find every mention in the archive. The index gives candidates, and the stream's matcher decides."""

import dataclasses
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import reduce
from itertools import chain, compress, groupby, starmap
from typing import NamedTuple

import msgspec
import numpy as np

from perchcast.query.filters import Filter
from perchcast.records import Mention
from perchcast.state.identity import identity
from perchcast.state.index import Numbers
from perchcast.state.segments import SegmentRow
from perchcast.state.selection import Selection
from perchcast.state.store import State
from perchcast.text.clock import moment
from perchcast.watches.matcher import Match, Matcher, without_overlaps
from perchcast.watches.meaning import Subject, SubjectMatcher
from perchcast.watches.reporting import event_time, mention
from perchcast.watches.saved import saved_watch
from perchcast.watches.syntax import AllOf, AnyOf, Expression, Term, parse, terms

_SEGMENTS_AT_ONCE = 500  # about 2 MB
_LONGEST_SEGMENT_SECONDS = 3600  # one that starts before `since` may hold mentions after it
_MOST_LOOKUPS = 500  # with more words than this, reading the period is quicker than the index


class _Place(NamedTuple):
    """As little as is needed to sort a mention, and to make its record later."""

    time: float
    first_segment: int
    char_start: int
    char_end: int
    last_segment: int
    id: str
    source: str | None


class SourceCount(msgspec.Struct):
    source: str | None
    mentions: int


class MentionPage(msgspec.Struct):
    """Some of the mentions, with the totals of all. The source with most comes first; days are in UTC."""

    total: int
    transcripts: int
    sources: list[SourceCount]
    days: dict[str, int]
    offset: int
    mentions: list[Mention]


class Mentions:
    """All mentions, in order of time. `len` counts them; records are made from the state when read."""

    def __init__(self, state: State, watch: str | None, places: Iterable[_Place]) -> None:
        self._state, self._watch, self._places = state, watch, sorted(places)

    def __len__(self) -> int:
        return len(self._places)

    def __iter__(self) -> Iterator[Mention]:
        return self.page()

    def with_totals(self, offset: int = 0, limit: int = 100, *, newest_first: bool = False) -> MentionPage:
        """One page, and what all pages add up to."""
        places = self._places
        return MentionPage(
            len(places),
            len({each.id for each in places}),
            list(starmap(SourceCount, Counter(each.source for each in places).most_common())),
            dict(Counter(moment(each.time)[:10] for each in places)),
            offset,
            list(self.page(offset, limit, newest_first=newest_first)),
        )

    def page(
        self, offset: int = 0, limit: int | None = None, *, newest_first: bool = False
    ) -> Iterator[Mention]:
        """Those after the first `offset`."""
        state, tree_id = self._state, identity(self._state).tree_id
        places = self._places[:: -1 if newest_first else 1][offset:][:limit]
        for (first, last), own in groupby(places, lambda each: (each.first_segment, each.last_segment)):
            segments = state.segments.many(range(first, last + 1))
            (transcript,) = state.transcripts.many([segments[0].id])
            routine = state.stories.routine_among([segments[0].story])
            for place in own:
                match = Match(place.char_start, place.char_end, segments)
                yield mention(match, transcript, tree_id, self._watch, routine)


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
    found = places_among(state, {"": wanted}, widened(selection))
    return Mentions(state, watch, (place for _, place in found if in_period(place.time, selection)))


def widened(selection: Selection) -> Selection:
    """With the segments that start before the period, and may reach into it."""
    if selection.since is None:
        return selection
    return dataclasses.replace(selection, since=selection.since - _LONGEST_SEGMENT_SECONDS)


def in_period(time: float, selection: Selection) -> bool:
    since, until = selection.since, selection.until
    return (since is None or since <= time) and (until is None or time < until)


def places_among(
    state: State,
    wanted: Mapping[str, Expression | Subject],
    selection: Selection,
    only: Numbers | None = None,
) -> Iterator[tuple[str, _Place]]:
    """Each mention in the selected segments, or `only` these of them, with its query's or subject's name."""
    subjects = {name: each for name, each in wanted.items() if isinstance(each, Subject)}
    queries = {name: each for name, each in wanted.items() if not isinstance(each, Subject)}
    found = chain(_on_subjects(state, subjects, selection, only), _matching(state, queries, selection, only))
    for transcript_id, own in groupby(found, lambda each: each[1].segments[0].id):
        transcript, by_name = state.transcripts[transcript_id], defaultdict(list)
        for name, match in own:
            by_name[name].append(match)
        for name, matches in by_name.items():
            for match in without_overlaps(matches):
                time = event_time(match, transcript)
                first, last = match.segments[0].segment, match.segments[-1].segment
                yield name, _Place(time, first, *match[:2], last, transcript.id, transcript.source)


def _named(matches: Mapping[str, list[Match]]) -> Iterator[tuple[str, Match]]:
    return ((name, match) for name, own in matches.items() for match in own)


def _on_subjects(
    state: State, wanted: Mapping[str, Subject], selection: Selection, only: Numbers | None
) -> Iterator[tuple[str, Match]]:
    if not wanted:
        return
    subjects = SubjectMatcher(wanted)
    for numbers in _batches(state.index.selected(selection) if only is None else only):
        vectors = state.segments.vectors(numbers)
        near = compress(vectors, subjects.near([each.mean for each in vectors]))
        for run in _runs(state.segments.many(each.segment for each in near)):
            yield from _named(subjects.match(run))


def _matching(
    state: State, queries: Mapping[str, Expression], selection: Selection, only: Numbers | None
) -> Iterator[tuple[str, Match]]:
    if not queries:
        return
    matcher = Matcher(queries, identity(state).model.languages[0])
    forms = {form for query in queries.values() for term in terms(query) for form in term.tokens}
    any_query, candidates = AnyOf(tuple(queries.values())), only
    index_can_tell = _candidates(any_query, dict.fromkeys(forms, np.empty(0, np.int64))) is not None
    few_segments = only is not None and len(only) <= _SEGMENTS_AT_ONCE
    if index_can_tell and not few_segments and (len(queries) == 1 or len(forms) <= _MOST_LOOKUPS):
        candidates = _common([only, _candidates(any_query, state.index.may_hold(forms, selection.since))])
    for numbers in _batches(state.index.selected(selection) if candidates is None else candidates):
        segments = state.segments.many(passing := state.segments.within(numbers, selection))
        for run in _runs(segments):
            found = _named(matcher.match(run + _following(state, run[-1], matcher.reach)))
            yield from (each for each in found if each[1].segments[0].segment in passing)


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
