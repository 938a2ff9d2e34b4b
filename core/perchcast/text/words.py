"""Find the content words of a text."""

import unicodedata
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import compress

import numpy as np
import regex
import Stemmer
from numpy.typing import NDArray

from perchcast.text.cleaning import Positions, split_spans

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ーｰﾞﾟ\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
# Marks belong to their word: they are the vowels of Hindi, and accents in decomposed text.
_SPACED_WORD = regex.compile(
    rf"([[\p{{L}}\p{{N}}]--[{_UNSPACED}]][[\p{{L}}\p{{M}}\p{{N}}]--[{_UNSPACED}]]*)", regex.VERSION1
)
# Real text has a space or a sign every few dozen characters. The limit bounds the dictionary's search.
_UNSPACED_RUN = regex.compile(rf"[{_UNSPACED}][{_UNSPACED}\p{{M}}]{{0,2000}}")
_HIRAGANA = regex.compile(r"[\p{Hiragana}ー]+")
_STARTS_WITH_LETTER = regex.compile(r"\p{L}")
_ACRONYMS = frozenset({"US", "WHO"})  # stop words in lower case; they keep their capitals
_ACRONYM_CONTEXT = 20  # characters on either side; where all are capitals, as in US captions, it is none
_LONGEST = 40  # beyond the longest German compounds in the news; longer runs are encoded data
_CACHED_STEMS = 2**16  # about 15 MB; it holds the everyday words of a few languages


@dataclass(frozen=True)
class Words:
    """Lower-case content words, and where each stands in the text."""

    forms: list[str]
    starts: Positions
    ends: Positions


def content_words(text: str, stop_words: frozenset[str]) -> Words:
    """Leave out stop words, numbers, symbols and single letters."""
    tokens, starts, ends = _tokens(text)
    # Long tokens go first: normalising a run of combining marks takes quadratic time.
    keep = (ends - starts > 1) & (ends - starts <= _LONGEST)
    tokens, starts, ends = list(compress(tokens, keep)), starts[keep], ends[keep]
    forms = list(map(partial(unicodedata.normalize, "NFC"), map(str.lower, tokens)))
    keep = np.fromiter(map(bool, map(_STARTS_WITH_LETTER.match, forms)), bool, len(forms))
    keep &= ~np.fromiter(map(stop_words.__contains__, forms), bool, len(forms))
    for place in np.flatnonzero(np.fromiter(map(_ACRONYMS.__contains__, tokens), bool, len(tokens))):
        if not text[max(0, starts[place] - _ACRONYM_CONTEXT) : ends[place] + _ACRONYM_CONTEXT].isupper():
            forms[place], keep[place] = tokens[place], True
    return Words(list(compress(forms, keep)), starts[keep], ends[keep])


def _tokens(text: str) -> tuple[list[str], Positions, Positions]:
    tokens, starts, ends = split_spans(_SPACED_WORD, text)
    if text.isascii() or not (unspaced := list(_unspaced_words(text))):
        return tokens, starts, ends
    spans = np.concatenate([np.column_stack([starts, ends]), unspaced])
    spans = spans[spans[:, 0].argsort()]
    return [text[start:end] for start, end in spans.tolist()], spans[:, 0], spans[:, 1]


def _unspaced_words(text: str) -> Iterator[tuple[int, int]]:
    """Where ICU's dictionaries find words in scripts without spaces. Hiragana alone mostly spells grammar."""
    for run in _UNSPACED_RUN.finditer(text):
        from icu4py.breakers import WordBreaker

        start = run.start()
        for word in WordBreaker(run[0], "und"):  # its own offsets count UTF-16 units, and not characters
            if not _HIRAGANA.fullmatch(word):
                yield start, start + len(word)
            start += len(word)


def word_keys(forms: Sequence[str]) -> NDArray[np.uint32]:
    """A number for each word that is the same in every process."""
    return np.fromiter(map(zlib.crc32, map(str.encode, forms)), np.uint32, len(forms))


@lru_cache(maxsize=_CACHED_STEMS)
def stem(word: str, language: str) -> str:
    """A lower-case word's Snowball stem, or the word itself in a language that Snowball lacks."""
    try:
        stemmer = Stemmer.Stemmer(language, maxCacheSize=0)  # threads must not share one
    except KeyError:
        return word
    return stemmer.stemWord(word)


def same_word(one: str, other: str, language: str = "en") -> bool:
    """Whether two words are forms of one, such as "price" and "prices"."""
    return stem(one, language) == stem(other, language)
