"""Find where many terms stand among a text's tokens."""

import contextlib
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property
from itertools import accumulate, chain, product

import regex

from perchcast.text.frequencies import RARE, zipf_frequencies
from perchcast.text.tokens import tokens
from perchcast.watches.expressions import Term
from perchcast.watches.misheard import EXTRA_TOKENS, Heard, Names

Run = tuple[int, int]
"""A first token, and the one after the last."""
Spelling = tuple[str, ...]

_MOST_SPELLINGS, _LONGEST_NUMBER, _CASE_CONTEXT = 16, 9, 4
# In Zipf units. "Ice" at a sentence's start is the common word, and "Nato" is not; "Us" is never the country.
_COMMON, _VERY_COMMON = 4.6, 5.8
_LETTERS_OR_DIGITS = regex.compile(r"\d+|\D+")


class Text:
    """The tokens of texts that follow each other."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._texts = texts
        self.parts = [tokens(text) for text in texts]
        self.firsts = list(accumulate((len(part.forms) for part in self.parts), initial=0))
        self.forms = list(chain.from_iterable(part.forms for part in self.parts))
        self.variants = {
            first + place: _of_words(own)
            for first, part in zip(self.firsts, self.parts, strict=False)
            for place, own in part.variants.items()
        }

    def part_of(self, token: int) -> int:
        return bisect_right(self.firsts, token) - 1

    def readings(self, token: int) -> list[tuple[str, int]]:
        """Each form that starts at a token, with the token that follows it."""
        if token >= len(self.forms):
            return []
        return [(self.forms[token], token + 1), *((f, token + n) for f, n in self.variants.get(token, ()))]

    @cached_property
    def heard(self) -> Heard:
        return Heard.joined(map(Heard.of, self._texts, self.parts))

    def is_surely_acronym(self, token: int) -> bool:
        """Whether it is in capitals among words that are not."""
        part = self.part_of(token)
        written, place = self.parts[part].written, token - self.firsts[part]
        around = "".join(written[max(0, place - _CASE_CONTEXT) : place + _CASE_CONTEXT + 1])
        return written[place].isupper() and (not around.isupper() or "." in written[place])

    def named(self, part: int, name: str) -> list[Run]:
        """The places in one text of a tagged name, or of its first or last word, the likeliest first."""
        wanted, found, first = tokens(name).forms, self.parts[part], self.firsts[part]
        runs, free = [], 0
        for place, form in enumerate(found.forms):
            if place >= free and wanted and form in (wanted[0], wanted[-1]):
                free = place + (len(wanted) if found.forms[place : place + len(wanted)] == wanted else 1)
                is_another = (
                    place > 0
                    and found.written[place - 1].istitle()
                    and found.starts[place] - found.ends[place - 1] == 1
                )
                runs.append(
                    (place - free, found.written[place].islower(), is_another, first + place, first + free)
                )
        return [run[-2:] for run in sorted(runs)]

    def may_be_acronym(self, token: int, language: str) -> bool:
        """False only where the text's case shows that a token is the common word."""
        part = self.part_of(token)
        text, found, place = self._texts[part], self.parts[part], token - self.firsts[part]
        word, zipf = found.written[place], zipf_frequencies(language).get(found.forms[place], RARE)
        if word.isupper() or text.islower() or word.upper() == word.lower():
            return True
        opens_sentence = not place or not {*'.!?:>"“'}.isdisjoint(
            text[found.ends[place - 1] : found.starts[place]]
        )
        return not word.islower() and zipf < (_COMMON if opens_sentence else _VERY_COMMON)


class Terms:
    """Time is linear in the text and the matches, and nearly independent of the number of terms."""

    def __init__(self, terms: Iterable[Term], languages: Sequence[str]) -> None:
        self._language = languages[0]
        self._by_first_form: dict[str, list[tuple[Term, Spelling]]] = defaultdict(list)
        self._by_prefix: dict[str, list[tuple[Term, Spelling]]] = defaultdict(list)
        self._acronyms = {term: term.acronyms(self._language) for term in terms}
        self.longest: dict[Term, int] = {}
        """The most tokens that a match of each term can have."""
        for term in self._acronyms:
            own = spellings(term, languages)
            self.longest[term] = max(map(len, own)) + EXTRA_TOKENS * (term.kind == "misheard")
            for spelling in own if term.kind not in ("name", "dismissed") else ():
                is_prefix = term.kind == "prefix" and len(spelling) == 1
                (self._by_prefix if is_prefix else self._by_first_form)[spelling[0]].append((term, spelling))
        self._prefix_lengths = sorted(set(map(len, self._by_prefix)))
        self._misheard = [term for term in self._acronyms if term.kind == "misheard"]
        self._names = Names([term.text for term in self._misheard])

    def find(self, text: Text, language: str) -> dict[Term, set[Run]]:
        """The runs of each term that has any. They may overlap."""
        found: dict[Term, set[Run]] = defaultdict(set)
        for term, run in chain(self._as_spelt(text), self._as_heard(text, language)):
            if self._has_its_capitals(term, run, text):
                found[term].add(run)
        return found

    def _as_spelt(self, text: Text) -> Iterator[tuple[Term, Run]]:
        starting = {form for form in set(text.forms) if self._starting_with(form)}
        for first in {
            place for place, form in enumerate(text.forms) if form in starting
        } | text.variants.keys():
            for form, after in text.readings(first):
                for term, spelling in self._starting_with(form):
                    for end in _ends(text, after, spelling[1:], is_prefix=term.kind == "prefix")[:1]:
                        is_longer_prefix = term.kind == "prefix" and not spelling[1:] and after > first + 1
                        if not (is_longer_prefix and text.forms[first].startswith(spelling[0])):
                            yield term, (first, end)

    def _as_heard(self, text: Text, language: str) -> Iterator[tuple[Term, Run]]:
        if self._misheard:
            for number, first, end in self._names.find(text.heard, language):
                yield self._misheard[number], (first, end)

    def _has_its_capitals(self, term: Term, run: Run, text: Text) -> bool:
        own = [
            token
            for place in self._acronyms[term]
            if (token := run[0] + place) < run[1] and text.forms[token] == term.forms[place]
        ]
        is_wanted = term.kind != "unsure" or not all(map(text.is_surely_acronym, own))
        return is_wanted and all(text.may_be_acronym(token, self._language) for token in own)

    def _starting_with(self, form: str) -> list[tuple[Term, Spelling]]:
        found = self._by_first_form.get(form, [])
        for length in self._prefix_lengths:
            if length > len(form):
                break
            if form[:length] in self._by_prefix:
                found = found + self._by_prefix[form[:length]]
        return found


def _of_words(variants: list[tuple[str, int]]) -> list[tuple[str, int]]:
    """Numbers keep their hyphens, or 9-1-1 would be 9/11."""
    return [each for each in variants if not each[0].isdecimal()]


def _ends(text: Text, token: int, rest: Spelling, *, is_prefix: bool) -> list[int]:
    """Where the rest of a spelling can end, if it starts at this token."""
    ends = {token}
    for left, wanted in zip(range(len(rest), 0, -1), rest, strict=True):
        length = len(wanted) if is_prefix and left == 1 else None
        ends = {after for start in ends for form, after in text.readings(start) if form[:length] == wanted}
    return sorted(ends)


def spellings(term: Term, languages: Sequence[str]) -> list[Spelling]:
    """The sequences of forms that write a term: with or without hyphens, and for `name~` with numbers in
    words.

    >>> spellings(Term("K-35"), ["en"]), spellings(Term("G7", "misheard"), ["en"])
    ([('k', '35'), ('k35',)], [('g7',), ('g', '7'), ('g', 'seven')])
    """
    found = tokens(term.text)
    from_token: dict[int, list[Spelling]] = {len(found.forms): [()]}
    for place in reversed(range(len(found.forms))):
        ways = [
            (*start, *rest)
            for form, count in [(found.forms[place], 1), *_of_words(found.variants.get(place, []))]
            for start in _ways_to_write(form, languages if term.kind == "misheard" else ())
            for rest in from_token[place + count]
        ]
        from_token[place] = list(dict.fromkeys(ways))[:_MOST_SPELLINGS]
    return from_token[0]


def _ways_to_write(form: str, spoken_in: Sequence[str]) -> Iterator[Spelling]:
    pieces = _LETTERS_OR_DIGITS.findall(form)
    yield from ((form,), tuple(pieces))
    for language in spoken_in if len(pieces) <= _LONGEST_NUMBER else ():
        for way in product(*(_spoken(each, language) for each in pieces)):
            yield tuple(chain.from_iterable(way))


@cache
def _spoken(piece: str, language: str) -> list[Spelling]:
    """A number in words, by Unicode's rules for the language. Letters stay as they are."""
    if not (piece.isdecimal() and len(piece) <= _LONGEST_NUMBER):
        return [(piece,)]
    from unicode_rbnf import FormatPurpose, RbnfEngine

    if language not in RbnfEngine.get_supported_languages():
        return []
    said = []
    for purpose in (FormatPurpose.CARDINAL, FormatPurpose.YEAR):
        with contextlib.suppress(Exception):  # the rules of some languages, such as Zulu's, are incomplete
            said.append(RbnfEngine.for_language(language).format_number(int(piece), purpose).text)
    return list(dict.fromkeys(tuple(tokens(text).forms) for text in said))
