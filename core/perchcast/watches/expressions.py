"""A parsed query, and the same in plain words."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Literal

from perchcast.text.frequencies import zipf_frequencies
from perchcast.text.tokens import tokens

Kind = Literal["exact", "prefix", "misheard", "name", "unsure", "dismissed"]
_MOST_ACRONYM_LETTERS = 5


@dataclass(frozen=True)
class Term:
    """A word or a phrase, as it was typed. Of a prefix, only the last token may go on.

    A name finds where the tagger has found any of its folded `spellings`. An unsure term finds an acronym
    only where case cannot tell it from the common word. A dismissed one has the keys of some mentions.
    """

    text: str
    kind: Kind = "exact"
    spellings: frozenset[str] = frozenset()

    @property
    def forms(self) -> tuple[str, ...]:
        return tuple(tokens(self.text).forms)

    def acronyms(self, language: str) -> list[int]:
        """The tokens that are typed in capitals, and may be a common word without them, as US is.

        A whole phrase in capitals has none.
        """
        found = tokens(self.text)
        if self.kind in ("prefix", "name") or (self.text.isupper() and len(found.forms) > 1):
            return []
        return [
            place
            for place, (word, form) in enumerate(zip(found.written, found.forms, strict=True))
            if word.isupper()
            and 1 < len(form) <= _MOST_ACRONYM_LETTERS
            and form in zipf_frequencies(language)
        ]


@dataclass(frozen=True)
class AnyOf:
    """`a OR b`."""

    options: tuple["Expression", ...]


@dataclass(frozen=True)
class Field:
    """`source:north`, `language:en` or `speaker:Quill`. It is no mention by itself."""

    name: Literal["source", "language", "speaker"]
    value: str


@dataclass(frozen=True)
class AllOf:
    """`a AND b NOT c`, within one segment."""

    required: tuple["Expression", ...]
    excluded: tuple["Expression", ...] = ()


@dataclass(frozen=True)
class Near:
    """`a NEAR/5 b`, in any order. `between` is the most other words among the parts."""

    parts: tuple["Expression", ...]
    between: int


@dataclass(frozen=True)
class Except:
    """`a EXCEPT b`: the matches of `a` that are no part of a match of `b`."""

    kept: "Expression"
    dropped: "Expression"


Expression = Term | AnyOf | AllOf | Near | Except | Field


def terms(expression: Expression, *, wanted_only: bool = False) -> Iterator[Term]:
    """Every term. `wanted_only` leaves out those after NOT and EXCEPT."""
    return (each for each in _leaves(expression, wanted_only) if isinstance(each, Term))


def fields(expression: Expression) -> Iterator[Field]:
    return (each for each in _leaves(expression, False) if isinstance(each, Field))


def _leaves(expression: Expression, wanted_only: bool) -> Iterator[Term | Field]:
    wanted: tuple[Expression, ...] = ()
    unwanted: tuple[Expression, ...] = ()
    match expression:
        case Term() | Field():
            yield expression
        case AnyOf(options) | Near(options):
            wanted = options
        case AllOf(required, excluded):
            wanted, unwanted = required, excluded
        case Except(kept, dropped):
            wanted, unwanted = (kept,), (dropped,)
    parts = wanted if wanted_only else wanted + unwanted
    yield from chain.from_iterable(_leaves(part, wanted_only) for part in parts)


def in_words(expression: Expression, language: str = "en") -> str:
    """How a query was read.

    >>> in_words(AllOf((Term("Gulf"), Term("US")), (Term("oil", "prefix"),)))
    '“Gulf” and “US” as an acronym in one passage, without words that start with “oil”'
    """

    def listed(parts: tuple[Expression, ...], joint: str) -> str:
        texts = ((in_words(part, language), isinstance(part, Term | Field)) for part in parts)
        return f" {joint} ".join(text if is_simple else f"({text})" for text, is_simple in texts)

    match expression:
        case Term(text, "prefix"):
            return f"words that start with “{text}”"
        case Term(text, "name"):
            return f"the name “{text}”"
        case Except(kept, Term(kind="dismissed") as dismissed):
            return f"{in_words(kept, language)}, less {len(dismissed.spellings)} dismissed"
        case Term(text, "unsure"):
            return f"“{text}” where case cannot tell"
        case Term(text, kind):
            case = " as an acronym" * bool(expression.acronyms(language))
            return f"“{text}”{case}" + " or what sounds like it" * (kind == "misheard")
        case Field(name, value):
            return f"the {name} “{value}”"
        case AnyOf(options):
            return listed(options, "or")
        case AllOf(required, excluded):
            wanted = listed(required, "and") + " in one passage" * (len(required) > 1)
            return wanted + (f", without {listed(excluded, 'or')}" if excluded else "")
        case Near(parts, between):
            return f"{listed(parts, 'and')} with at most {between} words between"
        case Except(kept, dropped):
            return f"{listed((kept,), '')}, except in {listed((dropped,), '')}"
