"""Estimate how much of all speech a query would match."""

from perchcast.text.frequencies import RARE, zipf_frequencies
from perchcast.watches.expressions import AllOf, AnyOf, Except, Expression, Near, Term

MAX_SHARE = 1 / 400
"""Of all words: a mention in every third minute of every channel. About fifty English words are commoner."""


def share_of_words(expression: Expression, language: str) -> float:
    """By the language's word frequencies, and so the same for every state."""
    match expression:
        case Term():
            return _share_of_term(expression, language)
        case AnyOf(options):
            return sum(share_of_words(option, language) for option in options)
        case AllOf(parts) | Near(parts):
            return min(share_of_words(part, language) for part in parts)
        case Except(kept):
            return share_of_words(kept, language)
    return 1


def _share_of_term(term: Term, language: str) -> float:
    zipf, (*others, last) = zipf_frequencies(language), term.forms
    if term.acronyms(language):
        return 10 ** (RARE - 9)
    starting = (
        [value for form, value in zipf.items() if form.startswith(last)] if term.kind == "prefix" else []
    )
    shares = [sum(10 ** (value - 9) for value in starting or [zipf.get(last, RARE)])]
    return min(shares + [10 ** (zipf.get(form, RARE) - 9) for form in others])
