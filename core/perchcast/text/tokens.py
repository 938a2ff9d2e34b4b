"""Split text into the tokens that queries match, and fold away their case and accents."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import regex

from perchcast.text.cleaning import Positions

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ーｰ\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
UNSPACED = regex.compile(f"[{_UNSPACED}]")

_MARKUP = r"</?[A-Za-z]{1,6} ?/?>|&(?:amp|nbsp|quot|apos|lt|gt|#[0-9]{1,7});"
_SPACED = rf"[[\p{{L}}\p{{N}}]--[{_UNSPACED}]]"
# Marks belong to their word: they are the vowels of Hindi. Where a script has no spaces, each character is a
# token, so that a word of it is a phrase.
_TOKEN = regex.compile(
    rf"({_MARKUP}|{_SPACED}[{_SPACED}\p{{M}}]*|[[\p{{L}}\p{{N}}]&&[{_UNSPACED}]]\p{{M}}*)", regex.VERSION1
)
_ASCII_TOKEN = re.compile(f"({_MARKUP}|[A-Za-z0-9]+)")  # the same for ASCII, and three times as fast
_IGNORED_MARKS = regex.compile(r"[\u0300-\u036f\ufe00-\ufe0f]+")  # accents, and emoji's variation selectors
_FULL_WIDTH = {code: code - 0xFEE0 for code in range(ord("！"), ord("～") + 1)}
_LONGEST = 100  # normalising a longer run of combining marks takes quadratic time


class Tokens(NamedTuple):
    """Folded tokens, and where each stands in the text."""

    forms: list[str]
    starts: Positions
    ends: Positions


def tokens(text: str) -> Tokens:
    """Every word and number. Simple tags and entities, such as `<i>` and `&amp;`, count as spaces.

    >>> tokens("Herr Weiß, im <i>Café</i>").forms
    ['herr', 'weiss', 'im', 'cafe']
    """
    parts = _ASCII_TOKEN.split(text.lower()) if text.isascii() else _TOKEN.split(text)
    edges = np.fromiter(map(len, parts), np.int64, len(parts)).cumsum()
    forms, starts, ends = parts[1::2], edges[:-1:2], edges[1::2]
    if "<" in text or "&" in text:
        words = [place for place, form in enumerate(forms) if form[0] not in "<&"]
        forms, starts, ends = [forms[place] for place in words], starts[words], ends[words]
    return Tokens(forms if text.isascii() else list(map(folded, forms)), starts, ends)


def folded(word: str) -> str:
    """A word without its case and accents."""
    return word.lower() if word.isascii() or len(word) > _LONGEST else _without_accents(word)


@lru_cache(2**14)
def _without_accents(word: str) -> str:
    decomposed = unicodedata.normalize("NFD", word.casefold().translate(_FULL_WIDTH))
    return unicodedata.normalize("NFC", _IGNORED_MARKS.sub("", decomposed))
