"""How the inverted index may hold a folded token. It folds less: it keeps "ß" and Greek accents."""

import unicodedata
from collections import defaultdict
from functools import cache
from itertools import chain

from perchcast.text.tokens import folded

_MOST_SPELLINGS = 64  # past this, shorter beginnings stand for them
# Letters with other cases, accents or ligatures. Full-width forms are found by their range instead.
_ALPHABETS = [
    range(0x80, 0x3000),
    range(0xA640, 0xAC00),
    range(0xFB00, 0xFB50),
    range(0x10400, 0x11900),
    range(0x16E40, 0x16EA0),
    range(0x1E900, 0x1E950),
]
_KEPT_BY_INDEX = "ǡ"  # its table of accents lacks this letter
_LONGEST_FOLD = 3  # "ﬃ"


def beginnings(form: str) -> list[str]:
    """Every token that folds to something that starts with `form` starts with one of these.

    >>> beginnings("weiss")[:2]
    ['weiss', 'weiß']
    """
    spelt = [("", form)]  # a spelling so far, and what is left of the form
    while any(left for _, left in spelt):
        longer = [(start + letter, rest) for start, left in spelt for letter, rest in _next_letters(left)]
        if len(longer) > _MOST_SPELLINGS and spelt[0][0]:
            break
        spelt = longer
    return sorted({start for start, _ in spelt})


def _next_letters(left: str) -> list[tuple[str, str]]:
    """The ways to write the start of `left`, each with what then remains."""
    ways = [(left[:1], left[1:]), (unicodedata.normalize("NFD", left[:1]), left[1:])]
    for length in range(1, min(len(left), _LONGEST_FOLD) + 1):
        ways += [(letter, left[length:]) for letter in _letters().get(left[:length], [])]
    if 0 < len(left) < _LONGEST_FOLD:  # "weis*" finds "weiß"
        longer = (letters for form, letters in _letters().items() if form.startswith(left))
        ways += [(letter, "") for letter in chain.from_iterable(longer)]
    return list(dict.fromkeys(ways))


@cache
def _letters() -> dict[str, list[str]]:
    """For a folded form, the letters that have it, but for those that the index folds likewise."""
    letters = defaultdict(list)
    for letter in filter(str.isalnum, map(chr, chain(*_ALPHABETS))):
        form = folded(letter)
        known = unicodedata.ucd_3_2_0.category(letter) != "Cn"  # SQLite's tables are of an old Unicode
        by_index = known and (letter != letter.lower() or (len(form) == 1 and form.isascii()))
        if form != letter and (letter in _KEPT_BY_INDEX or not by_index):
            letters[form].append(letter)
    return dict(letters)
