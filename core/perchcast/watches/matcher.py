"""Match many queries against a transcript's segments at once. The archive and the stream both use this."""

import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain, islice
from typing import NamedTuple

from perchcast.records import SegmentName
from perchcast.state.segments import SegmentRow
from perchcast.text.highlights import Marks
from perchcast.text.tokens import tokens
from perchcast.watches.expressions import AllOf, AnyOf, Except, Expression, Field, Near, Term, fields, terms
from perchcast.watches.occurrences import Run, Terms, Text

NamesOf = Callable[[Iterable[int]], Mapping[int, list[SegmentName]]]
_Found = tuple[Run, ...]
"""One mention: a run for each term that it needs, in order. A filter that holds has none."""


class Match(NamedTuple):
    """A range of the transcript's characters, and the segments that it touches."""

    char_start: int
    char_end: int
    segments: Sequence[SegmentRow]
    marks: Marks | None = None
    """The ranges of its words, if other words stand among them."""
    lead: str = ""
    """Its first words, if they ended the caption passage before."""


class Matcher:
    """`languages` are the state's. `names_of` gives the names that were tagged in some segments."""

    def __init__(
        self, queries: Mapping[str, Expression], languages: Sequence[str], names_of: NamesOf | None = None
    ) -> None:
        self._queries, self._names_of = queries, names_of
        self._askers: dict[Term, set[str]] = defaultdict(set)
        for name, query in queries.items():
            for term in terms(query):
                self._askers[term].add(name)
        self._terms = Terms(self._askers, languages)
        self._by_spelling: dict[str, list[Term]] = defaultdict(list)
        for term in self._askers:
            for spelling in {each.partition(":")[0] for each in term.spellings}:
                self._by_spelling[spelling].append(term)
        self._of_speakers = {
            n for n, query in queries.items() if any(e.name == "speaker" for e in fields(query))
        }
        self.reach = max(map(self._length, queries.values()), default=1) - 1
        """How many tokens a match can run past the end of its segment."""

    def match(self, segments: Sequence[SegmentRow]) -> dict[str, list[Match]]:
        """For each query that has any, its matches in order. The segments must follow each other.

        A match belongs to the segment in which it starts, and may overlap another.
        """
        if not (segments and self._queries):
            return {}
        text = Text([segment.text for segment in segments])
        present = self._terms.find(text, segments[0].language)
        if self._by_spelling:
            self._add_by_segment(present, text, segments)
        search = _Search(text, present, segments[0].source, segments[0].language)
        matches = {}
        for name in set().union(*map(self._askers.__getitem__, present)):
            searches = _by_speaker(search, segments) if name in self._of_speakers else [search]
            found = {each for own in searches for each in own.find(self._queries[name])}
            matches[name] = [_placed(each, text, segments) for each in sorted(found)]
        return {name: own for name, own in matches.items() if own}

    def _add_by_segment(
        self, present: dict[Term, set[Run]], text: Text, segments: Sequence[SegmentRow]
    ) -> None:
        """The terms that the text alone does not show: tagged names, and mentions that were dismissed."""
        names = self._names_of(each.segment for each in segments) if self._names_of else {}
        for part, segment in enumerate(segments):
            counts = Counter[str]()
            for each in names.get(segment.segment, ()):
                counts[" ".join(tokens(each.name).forms)] += each.mentions
            for spelling in sorted(counts, key=len, reverse=True):
                for term in self._by_spelling.get(spelling, ()):
                    taken = {token for run in present.get(term, ()) for token in range(*run)}
                    free = (run for run in text.named(part, spelling) if run[0] not in taken)
                    present[term].update(islice(free, counts[spelling]))
            for term in self._by_spelling.get(checksum := _checksum(segment), ()):
                for key in (each.split(":") for each in term.spellings if each.startswith(f"{checksum}:")):
                    first, end = text.firsts[part] + text.parts[part].starts.searchsorted(
                        list(map(int, key[1:]))
                    )
                    present[term].add((int(first), int(end)))

    def match_across(self, before: SegmentRow, first: SegmentRow) -> dict[str, list[Match]]:
        """The matches that begin in one caption passage and end in the next. They belong to the next."""
        found = {
            name: crossing
            for name, own in (self.match([before, first]) if self.reach else {}).items()
            if (crossing := [each for each in own if len(each.segments) == 2])
        }
        counted = self.match([before]) if found else {}
        return {
            name: [
                Match(0, each.char_end, [first], lead=before.text[each.char_start - before.char_start :])
                for each in crossing
                if all(other.char_end <= each.char_start for other in counted.get(name, ()))
            ]
            for name, crossing in found.items()
        }

    def _length(self, expression: Expression) -> int:
        """The most tokens of a match that may cross a segment's edge."""
        match expression:
            case Term():
                return self._terms.longest[expression]
            case Near(parts, between):
                return between + sum(map(self._length, parts))
            case AnyOf(options):
                return max(map(self._length, options))
            case AllOf(required, excluded):
                return max(map(self._length, required + excluded))
            case Except(kept, dropped):
                return self._length(kept) + self._length(dropped)
        return 1


def dismissal_key(match: Match) -> str:
    """It outlasts a correction that leaves the segment's text as it is, and holds none of that."""
    segment = match.segments[0]
    return (
        f"{_checksum(segment)}:{match.char_start - segment.char_start}:{match.char_end - segment.char_start}"
    )


def _checksum(segment: SegmentRow) -> str:
    return f"#{zlib.crc32(f'{segment.id} {segment.text}'.encode()):08x}"


def without_overlaps(matches: Iterable[Match]) -> list[Match]:
    """Of one transcript's matches that overlap, keep the earliest, and of those the longest."""
    kept: list[Match] = []
    for match in sorted(matches, key=lambda each: (each.char_start - len(each.lead), -each.char_end)):
        if not kept or kept[-1].char_end <= match.char_start:
            kept.append(match)
    return kept


class _Search(NamedTuple):
    """Evaluates expressions on one text."""

    text: Text
    present: Mapping[Term, set[Run]]
    source: str | None
    language: str
    speaker: str = ""

    def find(self, expression: Expression) -> list[_Found]:
        match expression:
            case Term():
                return [(run,) for run in self.present.get(expression, ())]
            case Field("speaker", value):
                return [()] * ({*tokens(value).forms} <= {*tokens(self.speaker).forms})
            case Field(name, value):
                own = self.language if name == "language" else self.source or ""
                return [()] * (own.casefold() == value.casefold())
            case AnyOf(options):
                return [each for option in options for each in self.find(option)]
            case Except(kept, dropped):
                taken = {token for each in self.find(dropped) for run in each for token in range(*run)}
                return [
                    each for each in self.find(kept) if not all(taken.issuperset(range(*r)) for r in each)
                ]
            case Near(parts, between):
                return _stretches([self.find(part) for part in parts], between)
            case AllOf(required, excluded):
                return self._in_one_segment(list(map(self.find, required)), self.find(AnyOf(excluded)))

    def _in_one_segment(self, required: list[list[_Found]], excluded: list[_Found]) -> list[_Found]:
        if not all(required) or () in excluded:
            return []
        if not (worded := [own for own in required if () not in own]):
            return [()]
        by_segment: dict[int, list[list[_Found]]] = defaultdict(lambda: [[] for _ in worded])
        for number, own in enumerate(worded):
            for each in own:
                by_segment[self.text.part_of(each[0][0])][number].append(each)
        barred = {self.text.part_of(each[0][0]) for each in excluded}
        return [each for part, own in by_segment.items() if part not in barred for each in _stretches(own)]


def _by_speaker(search: _Search, segments: Sequence[SegmentRow]) -> list[_Search]:
    """A search of each speaker's own words."""
    found: dict[str, dict[Term, set[Run]]] = defaultdict(lambda: defaultdict(set))
    for term, runs in search.present.items():
        for run in runs:
            match = _placed((run,), search.text, segments)
            found[match.segments[0].speaker_at(match.char_start) or ""][term].add(run)
    return [search._replace(present=present, speaker=speaker) for speaker, present in found.items()]


def _stretches(parts: list[list[_Found]], most_between: int | None = None) -> list[_Found]:
    """The stretches that hold a match of every part, the tightest first, and none within another."""
    if len(parts) == 1 or not all(parts):
        return parts[0] if all(parts) else []
    latest: dict[int, _Found] = {}
    candidates = []
    for each, number in sorted((each, number) for number, own in enumerate(parts) for each in own):
        latest[number] = each
        if len(latest) == len(parts):
            runs = tuple(sorted(set(chain.from_iterable(latest.values()))))
            length = max(end for _, end in runs) - runs[0][0]
            if most_between is None or length - sum(end - first for first, end in runs) <= most_between:
                candidates.append((length, runs))
    kept, taken = [], set[int]()
    for length, runs in sorted(candidates):
        if taken.isdisjoint(own := range(runs[0][0], runs[0][0] + length)):
            kept.append(runs)
            taken.update(own)
    return kept


def _placed(found: _Found, text: Text, segments: Sequence[SegmentRow]) -> Match:
    def character(token: int, *, end: bool) -> int:
        part = text.part_of(token)
        edges = text.parts[part].ends if end else text.parts[part].starts
        return segments[part].char_start + int(edges[token - text.firsts[part]])

    runs = [list(found[0])]
    for first, end in found[1:]:
        if first <= runs[-1][1]:
            runs[-1][1] = max(end, runs[-1][1])
        else:
            runs.append([first, end])
    marks = [(character(first, end=False), character(end - 1, end=True)) for first, end in runs]
    touched = segments[text.part_of(runs[0][0]) : text.part_of(runs[-1][1] - 1) + 1]
    return Match(marks[0][0], marks[-1][1], touched, marks if marks[1:] else None)
