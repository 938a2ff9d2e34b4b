"""Find the content words of a text."""

import unicodedata
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import compress

import numpy as np
import regex
import Stemmer
from numpy.typing import NDArray

from perchcast.text.splitting import UNSPACED_RUN, Positions, word_spans
from perchcast.text.tokens import folded

_HIRAGANA = regex.compile(r"[\p{Hiragana}ー]+")
# Some recognisers put a space after each Chinese character.
_UNSPACED_OR_SPELT_OUT = regex.compile(
    rf"\p{{Han}}(?: \p{{Han}}(?!\p{{Han}})){{1,2000}}|{UNSPACED_RUN.pattern}"
)
_CONTENT = regex.compile(r"\p{L}[^'’ʼ]+")  # an apostrophe marks a negated verb
_ACRONYMS = {
    "US": "US",
    "U.S.": "US",
    "U.S": "US",
    "WHO": "WHO",
}  # stop words in lower case; they keep their capitals
_ACRONYM_CONTEXT = 20  # characters on either side; where all are capitals, as in US captions, it is none
_LONGEST = 40  # beyond the longest German compounds in the news; longer runs are encoded data
_CACHED_WORDS = 2**16  # about 15 MB; it holds the everyday words of a few languages


@dataclass(frozen=True)
class Words:
    """Lower-case content words, and where each stands in the text."""

    forms: list[str]
    starts: Positions
    ends: Positions


def content_words(text: str, stop_words: frozenset[str]) -> Words:
    """Leave out stop words, numbers, symbols and single letters.

    >>> content_words("台 湾 铁 路", frozenset()).forms == content_words("台湾铁路", frozenset()).forms != []
    True
    """
    written, starts, ends = _words(text)
    lower = list(map(_lower_case, written))
    keep = np.fromiter((each is not None and each not in stop_words for each in lower), bool, len(lower))
    if not _ACRONYMS.keys().isdisjoint(written):
        for place, word in enumerate(written):
            if word in _ACRONYMS:
                around = text[max(0, starts[place] - _ACRONYM_CONTEXT) : ends[place] + _ACRONYM_CONTEXT]
                if "." in word or not around.isupper():
                    lower[place], keep[place] = _ACRONYMS[word], True
    return Words(list(filter(None, compress(lower, keep))), starts[keep], ends[keep])


@lru_cache(_CACHED_WORDS)
def _lower_case(word: str) -> str | None:
    """None for what is no content word in any language."""
    if len(word) > _LONGEST or not _CONTENT.fullmatch(word):
        return None
    return unicodedata.normalize("NFC", word.lower().replace(".", ""))


def _words(text: str) -> tuple[list[str], Positions, Positions]:
    """The characters of scripts without spaces are gathered into words."""
    written, starts, ends = word_spans(text)
    if text.isascii() or not UNSPACED_RUN.search(text):
        return written, starts, ends
    spaced = [not UNSPACED_RUN.match(word) for word in written]
    spans = sorted(
        [*zip(starts[spaced].tolist(), ends[spaced].tolist(), strict=True), *_unspaced_words(text)]
    )
    starts, ends = np.array(spans, np.int64).reshape(-1, 2).T
    return [text[start:end].replace(" ", "") for start, end in spans], starts, ends


def _unspaced_words(text: str) -> Iterator[tuple[int, int]]:
    """Where ICU's dictionaries find words in scripts without spaces. Hiragana alone mostly spells grammar."""
    for run in _UNSPACED_OR_SPELT_OUT.finditer(text):
        from icu4py.breakers import WordBreaker

        start, space = run.start(), int(" " in run[0])
        # Its own offsets count UTF-16 units, and not characters.
        for word in WordBreaker(run[0].replace(" ", ""), "und"):
            end = start + len(word) + space * (len(word) - 1)
            if not _HIRAGANA.fullmatch(word):
                yield start, end
            start = end + space


def all_words(text: str) -> list[str]:
    """The content words, with the stop words."""
    return content_words(text, frozenset()).forms


class WordSet:
    """Some words, in any case and with or without accents."""

    def __init__(self, words: Iterable[str]) -> None:
        self._folded = frozenset(map(folded, words))

    def __contains__(self, word: object) -> bool:
        return folded(str(word)) in self._folded

    def occurs_in(self, text: str) -> bool:
        """Whether the text has any of them."""
        return any(word in self for word in all_words(text))


def word_keys(forms: Sequence[str]) -> NDArray[np.uint32]:
    """A number for each word that is the same in every process."""
    return np.fromiter(map(zlib.crc32, map(str.encode, forms)), np.uint32, len(forms))


@lru_cache(maxsize=_CACHED_WORDS)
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
