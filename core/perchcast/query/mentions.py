"""Every mention of a query or a watch in the archive, with the spellings behind the count."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby, starmap

import msgspec
import regex
from msgspec.structs import replace

from perchcast.errors import PerchcastError
from perchcast.query.filters import Filter, parse_known
from perchcast.query.saved_watches import saved_watch
from perchcast.query.scanning import Place, places
from perchcast.records import Mention
from perchcast.state.database import as_list
from perchcast.state.identity import identity
from perchcast.state.selection import Selection
from perchcast.state.store import State
from perchcast.watches.expressions import AnyOf, Expression, Term, in_words, terms
from perchcast.watches.matcher import Match
from perchcast.watches.meaning import Subject
from perchcast.watches.misheard import POSSIBLE, spellings
from perchcast.watches.reporting import mention
from perchcast.watches.syntax import with_spelling

_SPELLINGS_SHOWN, _TERMS_RESPELT, _MOST_HOLDERS = 12, 8, 5000


class SourceCount(msgspec.Struct):
    source: str | None
    mentions: int


class SpellingCount(msgspec.Struct):
    words: str
    mentions: int
    unsure: bool = False
    """Whether these are an acronym's matches where case cannot tell it from the common word."""
    query: str | None = None
    """The query that drops this spelling if it is counted, and takes it if it is not."""

    def __str__(self) -> str:
        return f"{self.words}{' where case cannot tell' * self.unsure} ({self.mentions:,})"


class MentionPage(msgspec.Struct):
    """Some of the mentions, with the totals of all. The source with most comes first."""

    total: int
    transcripts: int
    sources: list[SourceCount]
    days: dict[str, int]
    offset: int
    mentions: list[Mention]
    reading: str
    """How the query was read, in plain words."""
    spellings: list[SpellingCount]
    """The commonest of the matching words."""
    routine: int = 0
    """How many of the total are in adverts and other routine."""
    news_transcripts: int = 0
    """The transcripts of the others."""


class Mentions:
    """All mentions, in order of time. `len` counts them; records are made from the state when read."""

    def __init__(
        self,
        state: State,
        wanted: Mapping[str, Expression | Subject],
        selection: Selection,
        text: str | None = None,
    ) -> None:
        """`wanted` is by the name of each watch, or under "" for a query. `text` is that of a lone query."""
        self._text = text
        self._state, self._wanted = state, list(wanted.values())
        self._queries = [each for each in self._wanted if not isinstance(each, Subject)]
        self._selection, self._language = selection, identity(state).model.languages[0]
        found = (place._replace(watch=name or None) for name, place in places(state, wanted, selection))
        self.places = sorted(found, key=lambda each: each[:4])

    def __len__(self) -> int:
        return len(self.places)

    def __iter__(self) -> Iterator[Mention]:
        return self.page()

    def with_totals(self, offset: int = 0, limit: int = 100, *, newest_first: bool = False) -> MentionPage:
        """One page, and what all pages add up to."""
        found, language = self.places, self._language
        return MentionPage(
            len(found),
            len({each.id for each in found}),
            list(starmap(SourceCount, Counter(each.source for each in found).most_common())),
            dict(Counter(self._state.zone.date(each.time) for each in found)),
            offset,
            list(self.page(offset, limit, newest_first=newest_first)),
            "; or ".join(
                "passages on this subject" if isinstance(each, Subject) else in_words(each, language)
                for each in self._wanted
            ),
            self._counted() if self._queries == self._wanted else [],
            len(found) - len(news := self.in_news()),
            len({each.id for each in news}),
        )

    def _counted(self) -> list[SpellingCount]:
        left, counts = self.places, []
        for term in (each for each in self._terms() if each.acronyms(self._language)):
            found = places(self._state, {"": Term(term.text, "unsure")}, self._selection)
            starts = {(place.id, place.char_start) for _, place in found}
            unsure = {
                (each.id, each.char_start)
                for each in left
                if any((each.id, start) in starts for start, _ in each.marks or [(each.char_start, 0)])
            }
            left = [each for each in left if (each.id, each.char_start) not in unsure]
            counts += [SpellingCount(term.text, len(unsure), True)] * bool(unsure)
        counts = [*_spelling_counts(left), *counts]
        for each in counts if self._text and counts[1:] else ():
            if "…" not in each.words:
                words = regex.sub('["“”„«»*~]', " ", each.words)
                each.query = f'({self._text}) EXCEPT {"unsure:" * each.unsure}"{words}"'
        return counts

    def _terms(self) -> list[Term]:
        return list(dict.fromkeys(terms(AnyOf(tuple(self._queries)), wanted_only=True)))[:_TERMS_RESPELT]

    def in_news(self) -> list[Place]:
        routine = self._state.segments.routine_among({each.first_segment for each in self.places})
        return [each for each in self.places if each.first_segment not in routine]

    def left_out(self) -> list[SpellingCount]:
        """Other spellings in the archive that may be the query's names, and that it does not count."""
        if not self._queries:
            return []
        state, language, others = self._state, self._language, dict[str, Term]()
        vocabulary = state.index.vocabulary()
        for term in (each for each in self._terms() if each.kind in ("exact", "misheard")):
            others |= {term.text.lower(): term} if term.acronyms(language) else {}
            for at, form in enumerate(term.forms):
                for other in set(spellings(form, vocabulary, language, POSSIBLE)) - {form}:
                    others[" ".join([*term.forms[:at], other, *term.forms[at + 1 :]])] = term
        rare = {each: Term(each) for each in others if len(state.index.with_word(each)) <= _MOST_HOLDERS}
        counted, missed, meant = defaultdict(list), [], {}
        for each in self.places:
            counted[each.id].append(each)
        for name, place in places(state, rare, self._selection):
            if all(
                e.char_end <= place.char_start or place.char_end <= e.char_start for e in counted[place.id]
            ):
                missed.append(place)
                meant[place.words] = others[name]
        counts = _spelling_counts(missed)
        for count in counts:
            count.query = self._text and with_spelling(self._text, meant[count.words], count.words)
        return counts

    def page(
        self, offset: int = 0, limit: int | None = None, *, newest_first: bool = False
    ) -> Iterator[Mention]:
        """Those after the first `offset`."""
        state, tree_id = self._state, identity(self._state).tree_id
        chosen = self.places[:: -1 if newest_first else 1][offset:][:limit]
        for (first, last), own in groupby(chosen, lambda each: (each.first_segment, each.last_segment)):
            segments = state.segments.many(range(first, last + 1))
            (transcript,) = state.transcripts.many([segments[0].id])
            standing = state.stories.standings([segments[0].story])[segments[0].story]
            for place in own:
                match = Match(place.char_start, place.char_end, segments, place.marks, place.lead)
                yield mention(match, transcript, tree_id, place.watch, standing)


def find_mentions(state: State, query: str | None, where: Filter | None = None) -> Mentions:
    """Those of a query within the filter, or else of the filter's watches, also from before they were saved.

    Freeze the state first if it is being written.
    """
    where = where or Filter()
    if query is not None:
        return Mentions(state, {"": parse_known(state, query, where)}, where.selection(state), query)
    if not (watches := where.watches(state)):
        raise PerchcastError("give either a query or the name of a watch")
    text = saved_watch(state, min(watches)).query if len(watches) == 1 else None
    return Mentions(state, watches, replace(where, watch=None).selection(state), text)


def missed_spellings(state: State, name: str) -> str:
    """What to add to the answer that a watch is saved. Only the latest segments are read."""
    watch, latest = saved_watch(state, name), as_list(state.segments.latest_numbers(_MOST_HOLDERS))
    if not (
        missed := Mentions(state, {name: watch.wanted}, Selection(numbers=latest), watch.query).left_out()
    ):
        return ""
    return f"; it misses {', '.join(map(str, missed))}. To take the first, save it as: {missed[0].query}"


def _spelling_counts(found: Iterable[Place]) -> list[SpellingCount]:
    """Spellings that differ only in case count together, under the commonest."""
    by_spelling: dict[str, Counter[str]] = defaultdict(Counter)
    for each in found:
        by_spelling[each.words.casefold()][each.words] += 1
    counts = [SpellingCount(own.most_common(1)[0][0], own.total()) for own in by_spelling.values()]
    return sorted(counts, key=lambda each: (-each.mentions, each.words))[:_SPELLINGS_SHOWN]
