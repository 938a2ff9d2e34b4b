"""The tokens that queries, the index and repeats compare: words without markup, case or accents."""

import re
import unicodedata
from functools import cache, lru_cache
from importlib.metadata import version
from typing import TYPE_CHECKING, NamedTuple

import regex
from anyascii import anyascii

from perchcast.text.cleaning import unmarked
from perchcast.text.splitting import Positions, word_spans

if TYPE_CHECKING:
    from opencc import OpenCC

_RULES = 1  # raise it with any change to cleaning, splitting or folding that gives other tokens
_SIGNS = {"&": "and", "+": "plus"} | dict.fromkeys("。，、！？；：.,!?;:", "。")
_ASCII_INNER_SIGNS = str.maketrans("", "", ".,'")
# Accents, the vowel signs of Hebrew and Arabic, the Arabic stretching stroke, joiners and variation
# selectors.
_IGNORED = regex.compile(
    r"[\u0300-\u036f\u0591-\u05c7\u0640\u064b-\u065f\u0670\u200c\u200d\ufe00-\ufe0f.,'’ʼ]+"
)
_LATIN, _HAN = regex.compile(r"[\p{Latin}--\p{ASCII}]+", regex.VERSION1), regex.compile(r"\p{Han}")
_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ø": "oe", "å": "aa"})
_HYPHEN = re.compile(r"[-‐‑](?<=\w.)\s*(?=\w)")
_LONGEST = 100  # normalising a longer run of combining marks takes quadratic time
_CACHED_CHARACTERS = 20_000


class Tokens(NamedTuple):
    """A text's words, and where each stands in it."""

    forms: list[str]
    written: list[str]
    """With their case and accents."""
    starts: Positions
    ends: Positions
    variants: dict[int, list[tuple[str, int]]]
    """For a token's number, other forms that start there, each with how many tokens it covers."""


@cache
def tokenizer_version() -> str:
    """It differs whenever some text may give other tokens."""
    libraries = (f"{name} {version(name)}" for name in ("anyascii", "opencc", "regex"))
    return ", ".join([f"rules {_RULES}", f"Unicode {unicodedata.unidata_version}", *libraries])


def tokens(text: str) -> Tokens:
    """Every word and number. The caller must not change the result.

    >>> found = tokens("Herr Weiß: <i>cease-fire</i> in Z&uuml;rich")
    >>> found.forms, found.variants
    (['herr', 'weiss', 'cease', 'fire', 'in', 'zurich'], {2: [('ceasefire', 2)], 5: [('zuerich', 1)]})
    """
    return (_cached_tokens if len(text) <= _CACHED_CHARACTERS else _tokens)(text)


def _tokens(text: str) -> Tokens:
    plain, first_of, end_of = unmarked(text) or (text, None, None)
    written, starts, ends = word_spans(plain)
    forms = list(map(folded, written))
    variants: dict[int, list[tuple[str, int]]] = {}
    for hyphen in _HYPHEN.finditer(plain):
        if 0 < (after := int(starts.searchsorted(hyphen.end()))) < len(forms):
            variants[after - 1] = [(forms[after - 1] + forms[after], 2)]
    if not plain.isascii():
        for place, word in enumerate(written):
            if not word.isascii() and (spelt := _umlauts_spelt_out(word)) != forms[place]:
                variants.setdefault(place, []).append((spelt, 1))
    if first_of is not None and end_of is not None:
        starts, ends = first_of[starts], end_of[ends - 1]
    return Tokens(forms, written, starts, ends, variants)


_cached_tokens = lru_cache(256)(_tokens)  # repeats, the index and the watches each read a new segment


@lru_cache(2**16)
def folded(word: str) -> str:
    """A word without its case, accents and inner signs, and in simplified Chinese characters.

    >>> [folded(word) for word in ("Łódź", "KIBRIS", "Kıbrıs", "F.B.I.", "10,000", "灣")]
    ['lodz', 'kibris', 'kibris', 'fbi', '10000', '湾']
    """
    if word in _SIGNS:
        return _SIGNS[word]
    if word.isascii() or len(word) > _LONGEST:
        return word.lower().translate(_ASCII_INNER_SIGNS)
    bare = _IGNORED.sub("", unicodedata.normalize("NFKD", word).casefold())
    form = _LATIN.sub(lambda letters: anyascii(letters[0]).lower(), unicodedata.normalize("NFC", bare))
    return "".join(filter(_is_kept, _simplifier().convert(form) if _HAN.match(form) else form)) or word


def _is_kept(character: str) -> bool:
    """A fraction or a ligature decomposes into signs and spaces too, at which the index would split."""
    return character.isalnum() or not character.isascii()


@lru_cache(2**14)
def _umlauts_spelt_out(word: str) -> str:
    if len(word) > _LONGEST:
        return folded(word)
    return folded(unicodedata.normalize("NFC", word).lower().translate(_UMLAUTS))


@cache
def _simplifier() -> "OpenCC":
    from opencc import OpenCC

    return OpenCC("t2s")
