"""Parse the query language, with the spellings that other search tools give its operators.

any   = all ("OR" all)*
all   = ["NOT"] near (["AND"] ["NOT"] near)*
near  = unit (("NEAR/n" | "EXCEPT") unit)*
unit  = "(" any ")" | field ":" value | (word | '"' phrase '"') ["*" | "~"]
"""

import contextlib
from collections.abc import Callable, Iterable
from typing import NoReturn

import regex

from perchcast.errors import PerchcastError
from perchcast.text.language_tags import base_language
from perchcast.text.tokens import tokens
from perchcast.watches.expressions import AllOf, AnyOf, Except, Expression, Field, Kind, Near, Term, terms

MAX_CHARACTERS, MAX_TERMS, MAX_DEPTH, MAX_PHRASE_TOKENS, MAX_BETWEEN = 2000, 64, 8, 32, 50

_KINDS: dict[str, Kind] = {"": "exact", "*": "prefix", "~": "misheard"}
_QUOTES = '"“”„«»'  # word processors and phones replace the plain one
_DOUBLE_QUOTED = rf"[{_QUOTES}][^{_QUOTES}]*(?:[{_QUOTES}]|$)"
_SINGLE_QUOTED = r"['‘‚].+?(?<!\s)['’‘](?!\w)"
_LEXEME = regex.compile(
    rf"[(),;，]|\|\|?|&&|[-–—−!](?=[^\s)])|(?:\+|\w+:)?(?:{_DOUBLE_QUOTED}|{_SINGLE_QUOTED})(?:[*~^][*~0-9]*)?"
    rf"|(?i:near|around)\(|(?:[^\s(),;，|{_QUOTES}]|(?<=\d),(?=\d{{3}}))+"
)
_QUOTED = regex.compile(rf"(?:[{_QUOTES}](.*)[{_QUOTES}]|['‘‚](.+)['’‘])(.*)", regex.DOTALL)
_SPELLINGS = {
    "OR": "OR or , ; ， | ||",
    "AND": "AND and &&",
    "NOT": "NOT not ANDNOT - – — − !",
    "EXCEPT": "EXCEPT",
}
_OPERATORS = {spelling: name for name, spellings in _SPELLINGS.items() for spelling in spellings.split()}
_NEAR = regex.compile(r"(?i:near|w|n)?/([0-9]{1,9})")
_OTHER_NEAR = regex.compile(
    r"NEAR\S*|ADJ[0-9]*|WITHIN|SAME|(?i:(?:near|around)\(|(?:o?near|pre|w|n)/\S*)|/[sp]"
)
_FIELD = regex.compile(r"([a-zA-Z_]+):(\S.*)", regex.DOTALL)
_FIELDS = {"language": "language", "lang": "language", "source": "source", "channel": "source"}
_FIELDS |= {name: name for name in ("name", "speaker", "unsure")}
_FORMER_LEXEME = regex.compile(rf"[()]|{_DOUBLE_QUOTED}[*~]*|[^\s(){_QUOTES}]+")


SpellingsOf = Callable[[str], Iterable[str]]
"""Gives the folded spellings that count for a name."""


def parse(query: str, spellings_of: SpellingsOf | None = None) -> Expression:
    """Raises a `PerchcastError` that names what is wrong, and shows how to write it.

    >>> parse("ferry !timetable") == parse("ferry NOT timetable")
    True
    """
    if not query.strip() or len(query) > MAX_CHARACTERS:
        raise PerchcastError(f"give a query of 1 to {MAX_CHARACTERS:,} characters")
    return _Parser(query, spellings_of).whole()


def with_spelling(query: str, term: Term, words: str) -> str:
    """The query with these words allowed wherever it has the term, so that its other conditions stay."""

    plain = regex.sub(f"[{_QUOTES}*~]", " ", words)

    def widened(lexeme: regex.Match[str]) -> str:
        with contextlib.suppress(PerchcastError):
            if not _FIELD.fullmatch(lexeme[0]) and _term(lexeme[0].removeprefix("+")) == term:
                return f'({lexeme[0]} OR "{plain}")'
        return lexeme[0]

    return _LEXEME.sub(widened, query)


def migrated(query: str) -> str:
    """A query that formats 1 and 2 saved.

    One that is now refused has its words quoted, and finds the same.
    """

    def quoted(lexeme: regex.Match[str]) -> str:
        if lexeme[0] in ("(", ")", "AND", "OR", "NOT"):
            return lexeme[0]
        text = regex.sub(f"[{_QUOTES}]", "", lexeme[0]).strip()
        sign = text[-1:] if text.endswith(("*", "~")) else ""
        return f'"{text.removesuffix(sign)}"{sign}'

    try:
        parse_saved(query)
    except PerchcastError:
        return _FORMER_LEXEME.sub(quoted, query)
    return query


def parse_saved(query: str, spellings_of: SpellingsOf | None = None) -> Expression:
    """As `parse`, with no limit on the length, which `migrated` may have passed."""
    return _Parser(query, spellings_of).whole()


def _operator(lexeme: regex.Match[str]) -> str:
    """Our own spelling of an operator. A dash is one only right before a word."""
    stands_alone = lexeme[0] in "-–—−!" and not lexeme.string[lexeme.end() :][:1].strip()
    return lexeme[0] if stands_alone else _OPERATORS.get(lexeme[0], lexeme[0])


class _Parser:
    def __init__(self, query: str, spellings_of: SpellingsOf | None) -> None:
        self._spellings_of = spellings_of
        self._left = [_operator(each) for each in _LEXEME.finditer(query)][::-1]
        self._terms = 0

    def whole(self) -> Expression:
        expression = self._any(0)
        if self._left:
            _refuse("has a `)` with no `(` before it")
        if not _finds_words(expression):
            _refuse("has a filter with nothing to find beside it; write `(ferry OR ship) language:en`")
        return expression

    def _take(self, lexeme: str) -> bool:
        if found := self._left[-1:] == [lexeme]:
            self._left.pop()
        return found

    def _any(self, depth: int) -> Expression:
        options = [self._all(depth)]
        while self._take("OR"):
            self._take("OR")  # as in "a, b, or c"
            options.append(self._all(depth))
        return options[0] if len(options) == 1 else AnyOf(tuple(options))

    def _all(self, depth: int) -> Expression:
        required: list[Expression] = []
        excluded: list[Expression] = []
        while True:
            (excluded if self._take("NOT") else required).append(self._near(depth))
            if not self._left or self._left[-1] in ("OR", ")"):
                break
            self._take("AND")
        if not required:
            _refuse(
                'has a NOT with nothing to find beside it; write `bank NOT river`, or "a phrase" in quotes'
            )
        return AllOf(tuple(required), tuple(excluded)) if excluded or required[1:] else required[0]

    def _near(self, depth: int) -> Expression:
        found = self._unit(depth)
        while self._left:
            if self._take("EXCEPT"):
                found = Except(found, self._unit(depth))
            elif near := _NEAR.fullmatch(self._left[-1]):
                self._left.pop()
                found = _near((found, self._unit(depth)), int(near[1]))
            else:
                break
        return found

    def _unit(self, depth: int) -> Expression:
        if not self._left:
            _refuse('ends where a word must follow; to find "and", "or" or "not", put it in quotes')
        if (lexeme := self._left.pop()) in (*_SPELLINGS, ")") or _NEAR.fullmatch(lexeme):
            _refuse(f"has `{lexeme}` where a word must stand")
        if lexeme != "(":
            self._terms += 1
            if self._terms > MAX_TERMS:
                _refuse(f"has more than {MAX_TERMS} words and phrases")
            return _field(lexeme, self._spellings_of) or _term(lexeme.removeprefix("+") or lexeme)
        if depth == MAX_DEPTH:
            _refuse(f"has brackets more than {MAX_DEPTH} deep")
        inner = self._any(depth + 1)
        if not self._take(")"):
            _refuse("has a `(` that is never closed")
        return inner


def _field(lexeme: str, spellings_of: SpellingsOf | None) -> Field | Term | None:
    if not (field := _FIELD.fullmatch(lexeme)):
        return None
    value = _unquoted(field[2])[0]
    match _FIELDS.get(field[1].lower()):
        case "language":
            return Field("language", base_language(value))
        case "source":
            return Field("source", value)
        case "speaker" if tokens(value).forms:
            return Field("speaker", value)
        case "name" if forms := tokens(value).forms:
            return Term(value, "name", frozenset(spellings_of(value) if spellings_of else [" ".join(forms)]))
        case "unsure" if tokens(value).forms:
            return Term(value, "unsure")
    _refuse(f"has {lexeme!r}; the filters are name:, speaker:, source: and language:; quote a phrase")


def _unquoted(lexeme: str) -> tuple[str, str | None]:
    """The text, and what follows its closing quotation mark, if it has one."""
    if quoted := _QUOTED.fullmatch(lexeme):
        return (quoted[1] or quoted[2] or "").strip(), quoted[3]
    if lexeme[0] in _QUOTES:
        _refuse("has a quotation mark that is never closed")
    return lexeme, None


def _term(lexeme: str) -> Expression:
    text, after = _unquoted(lexeme)
    if after is None:
        _refuse_if_ambiguous(text)
    elif after[:1] == "~" and after[1:].isdigit():
        return _near(tuple(map(_term, (f'"{word}"' for word in text.split()))), int(after[1:10]))
    elif after.strip("*~"):
        _refuse(f"has {lexeme!r}; after a phrase may stand `*`, `~`, or `~5` for five words between")
    text += after or ""
    sign = text[-1] if text.endswith(("*", "~")) else ""
    if {"*", "~"}.intersection(text := text.removesuffix(sign)):
        _refuse(f"has {lexeme!r}; one `*` or `~` may stand at the end of a word or phrase")
    if not any(map(str.isalnum, "".join((found := tokens(text)).written))):
        _refuse(f"has {lexeme!r}, which holds no letter or digit")
    if sum(map(str.isalnum, (word[0] for word in found.written))) > MAX_PHRASE_TOKENS:
        _refuse(f"has a phrase of more than {MAX_PHRASE_TOKENS} words")
    return Term(text, _KINDS[sign])


def _refuse_if_ambiguous(word: str) -> None:
    if _OTHER_NEAR.fullmatch(word):
        _refuse(f"has {word!r}; for words near each other, write `ferry NEAR/5 fire`")
    if word in ("&", "+", "/", "Or", "Not", *"-–—−"):
        _refuse(f'has {word!r}; write AND, OR or NOT in capitals, or put a name in quotes: "Marks & Spencer"')
    if regex.search(r"\?\w|\w\^\d|^[\[{/]|[\]}]$", word):
        _refuse(
            f"has {word!r}; write `ferr*` for a word's start, `name~` for its spellings, and ( ) to group"
        )


def _near(parts: tuple[Expression, ...], between: int) -> Expression:
    if between > MAX_BETWEEN:
        _refuse(f"allows more than {MAX_BETWEEN} words between; for a whole passage, write AND")
    if not parts or not all(map(_finds_words, parts)):
        _refuse("needs words on both sides of NEAR")
    return Near(parts, between) if parts[1:] else parts[0]


def _finds_words(expression: Expression) -> bool:
    """Whether each way to satisfy it has a term."""
    match expression:
        case AnyOf(options):
            return all(map(_finds_words, options))
        case AllOf(required):
            return any(map(_finds_words, required))
    return any(terms(expression, wanted_only=True))


def _refuse(fault: str) -> NoReturn:
    raise PerchcastError(f"the query {fault}")
