"""Parse the query language.

any   = all ("OR" all)*
all   = ["NOT"] unit (["AND"] ["NOT"] unit)*
unit  = "(" any ")" | (word | '"' phrase '"') ["*" | "~"]
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Literal, NoReturn

import regex

from perchcast.errors import PerchcastError
from perchcast.text.tokens import tokens

MAX_CHARACTERS, MAX_TERMS, MAX_DEPTH, MAX_PHRASE_TOKENS = 2000, 64, 8, 32

Kind = Literal["exact", "prefix", "misheard"]

_KINDS: dict[str, Kind] = {"": "exact", "*": "prefix", "~": "misheard"}
_QUOTES = '"“”„«»'  # word processors and phones replace the plain one
_LEXEME = regex.compile(rf"[()]|[{_QUOTES}][^{_QUOTES}]*(?:[{_QUOTES}][*~]*)?|[^\s(){_QUOTES}]+")
_QUOTE = regex.compile(f"[{_QUOTES}]")


@dataclass(frozen=True)
class Term:
    """A word or a phrase, as folded tokens. Of a prefix, only the last token may go on."""

    tokens: tuple[str, ...]
    kind: Kind = "exact"


@dataclass(frozen=True)
class AnyOf:
    """`a OR b`."""

    options: tuple["Expression", ...]


@dataclass(frozen=True)
class AllOf:
    """`a AND b NOT c`, within one segment."""

    required: tuple["Expression", ...]
    excluded: tuple["Expression", ...] = ()


Expression = Term | AnyOf | AllOf


def parse(query: str) -> Expression:
    """Raises a `PerchcastError` that names what is wrong.

    >>> parse("Weiß*")
    Term(tokens=('weiss',), kind='prefix')
    """
    if not query.strip() or len(query) > MAX_CHARACTERS:
        raise PerchcastError(f"give a query of 1 to {MAX_CHARACTERS:,} characters")
    return _Parser(query).whole()


def terms(expression: Expression) -> Iterator[Term]:
    """Every term, also those after NOT."""
    match expression:
        case Term():
            yield expression
        case AnyOf(options):
            yield from chain.from_iterable(map(terms, options))
        case AllOf(required, excluded):
            yield from chain.from_iterable(map(terms, required + excluded))


class _Parser:
    def __init__(self, query: str) -> None:
        self._left = _LEXEME.findall(query)[::-1]
        self._terms = 0

    def whole(self) -> Expression:
        expression = self._any(0)
        if self._left:
            _refuse("has a `)` with no `(` before it")
        return expression

    def _take(self, lexeme: str) -> bool:
        if found := self._left[-1:] == [lexeme]:
            self._left.pop()
        return found

    def _any(self, depth: int) -> Expression:
        options = [self._all(depth)]
        while self._take("OR"):
            options.append(self._all(depth))
        return options[0] if len(options) == 1 else AnyOf(tuple(options))

    def _all(self, depth: int) -> Expression:
        required: list[Expression] = []
        excluded: list[Expression] = []
        while True:
            (excluded if self._take("NOT") else required).append(self._unit(depth))
            if not self._left or self._left[-1] in ("OR", ")"):
                break
            self._take("AND")
        if not required:
            _refuse("has a NOT with nothing to find beside it; write `bank NOT river`")
        return AllOf(tuple(required), tuple(excluded)) if excluded or required[1:] else required[0]

    def _unit(self, depth: int) -> Expression:
        if not self._left:
            _refuse("ends where a word must follow")
        if (lexeme := self._left.pop()) in ("AND", "OR", "NOT", ")"):
            _refuse(f"has `{lexeme}` where a word must stand")
        if lexeme != "(":
            self._terms += 1
            if self._terms > MAX_TERMS:
                _refuse(f"has more than {MAX_TERMS} words and phrases")
            return _term(lexeme)
        if depth == MAX_DEPTH:
            _refuse(f"has brackets more than {MAX_DEPTH} deep")
        inner = self._any(depth + 1)
        if not self._take(")"):
            _refuse("has a `(` that is never closed")
        return inner


def _term(lexeme: str) -> Term:
    text, quotes = _QUOTE.subn("", lexeme)
    if quotes == 1:
        _refuse("has a quotation mark that is never closed")
    if lexeme.startswith("-") and lexeme[1:2].isalpha():
        _refuse(f"has {lexeme!r}; to leave a word out, write NOT before it")
    text = text.strip()
    sign = text[-1] if text.endswith(("*", "~")) else ""
    if {"*", "~"}.intersection(text.removesuffix(sign)):
        _refuse(f"has {lexeme!r}; one `*` or `~` may stand at the end of a word or phrase")
    if not (forms := tokens(text).forms):
        _refuse(f"has {lexeme!r}, which holds no letter or digit")
    if len(forms) > MAX_PHRASE_TOKENS:
        _refuse(f"has a phrase of more than {MAX_PHRASE_TOKENS} words")
    return Term(tuple(forms), _KINDS[sign])


def _refuse(fault: str) -> NoReturn:
    raise PerchcastError(f"the query {fault}")
