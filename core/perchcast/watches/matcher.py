"""Match many queries against a transcript's segments at once. The archive and the stream both use this."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate, chain
from typing import NamedTuple

from perchcast.state.segments import SegmentRow
from perchcast.text.tokens import tokens
from perchcast.watches.misheard import EXTRA_TOKENS, Names
from perchcast.watches.syntax import AllOf, AnyOf, Expression, Term, terms

_Run = tuple[int, int]  # a first token, and the one after the last


class Match(NamedTuple):
    """A range of the transcript's characters, and the segments that it touches."""

    char_start: int
    char_end: int
    segments: Sequence[SegmentRow]


class Matcher:
    """Its work follows the text and the matches, and hardly the number of queries."""

    def __init__(self, queries: Mapping[str, Expression], language: str) -> None:
        """`language` stands for that of segments which name none."""
        self._queries, self._language = queries, language
        self._askers: dict[Term, set[str]] = defaultdict(set)
        for name, query in queries.items():
            for term in terms(query):
                self._askers[term].add(name)
        self._by_first_token: dict[str, list[Term]] = defaultdict(list)
        self._by_prefix: dict[str, list[Term]] = defaultdict(list)
        for term in self._askers:
            one_prefix = term.kind == "prefix" and len(term.tokens) == 1
            (self._by_prefix if one_prefix else self._by_first_token)[term.tokens[0]].append(term)
        self._prefix_lengths = sorted(set(map(len, self._by_prefix)))
        self._misheard = [term for term in self._askers if term.kind == "misheard"]
        self._names = Names([term.tokens for term in self._misheard])
        self.reach = max(
            (len(term.tokens) - 1 + EXTRA_TOKENS * (term.kind == "misheard") for term in self._askers),
            default=0,
        )
        """How many tokens a match can run past the end of its segment."""

    def match(self, segments: Sequence[SegmentRow]) -> dict[str, list[Match]]:
        """For each query that has any, its matches in order. The segments must follow each other.

        A match belongs to the segment in which it starts, and may overlap another.
        """
        parts = [tokens(segment.text) for segment in segments]
        firsts = list(accumulate((len(part.forms) for part in parts), initial=0))
        found: dict[int, dict[Term, list[_Run]]] = defaultdict(lambda: defaultdict(list))
        forms = list(chain.from_iterable(part.forms for part in parts))
        language = (segments and segments[0].language) or self._language
        for term, run in self._occurrences(forms, language):
            found[bisect_right(firsts, run[0]) - 1][term].append(run)
        matches = defaultdict(list)
        for place, present in sorted(found.items()):
            for name in set().union(*map(self._askers.__getitem__, present)):
                for first, end in sorted(set(_evaluate(self._queries[name], present))):
                    last = bisect_right(firsts, end - 1) - 1
                    char_start = segments[place].char_start + parts[place].starts[first - firsts[place]]
                    char_end = segments[last].char_start + parts[last].ends[end - 1 - firsts[last]]
                    matches[name].append(Match(int(char_start), int(char_end), segments[place : last + 1]))
        return matches

    def _occurrences(self, forms: list[str], language: str) -> Iterator[tuple[Term, _Run]]:
        starting = {form: found for form in set(forms) if (found := self._starting_with(form))}
        for first in [place for place, form in enumerate(forms) if form in starting]:
            for term in starting[forms[first]]:
                end = first + len(term.tokens)
                if end == first + 1 or (end <= len(forms) and _spells(term, forms[first:end])):
                    yield term, (first, end)
        if self._misheard:
            for number, first, end in self._names.find(forms, language):
                yield self._misheard[number], (first, end)

    def _starting_with(self, form: str) -> list[Term]:
        found = self._by_first_token.get(form, [])
        for length in self._prefix_lengths:
            if length > len(form):
                break
            if form[:length] in self._by_prefix:
                found = found + self._by_prefix[form[:length]]
        return found


def without_overlaps(matches: Sequence[Match]) -> list[Match]:
    """Of one transcript's matches that overlap, keep the earliest, and of those the longest."""
    kept: list[Match] = []
    for match in sorted(matches, key=lambda each: (each.char_start, -each.char_end)):
        if not kept or kept[-1].char_end <= match.char_start:
            kept.append(match)
    return kept


def _spells(term: Term, forms: list[str]) -> bool:
    if term.kind == "prefix":
        forms[-1] = forms[-1][: len(term.tokens[-1])]
    return tuple(forms) == term.tokens


def _evaluate(expression: Expression, present: Mapping[Term, list[_Run]]) -> list[_Run]:
    """The runs that make an expression true in one segment; none if it is false."""
    match expression:
        case Term():
            return present.get(expression, [])
        case AnyOf(options):
            return [run for option in options for run in _evaluate(option, present)]
        case AllOf(required, excluded):
            runs = [_evaluate(part, present) for part in required]
            holds = all(runs) and not any(_evaluate(part, present) for part in excluded)
            return list(chain.from_iterable(runs)) if holds else []
