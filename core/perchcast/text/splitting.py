"""Split clean text into words and into sentences. All other code takes its edges from here."""

import re
from itertools import pairwise

import numpy as np
import regex
import sentencex
from numpy.typing import NDArray

from perchcast.text.lexicon import in_any_language, word_lists

Positions = NDArray[np.int64]

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ーｰﾞﾟ\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
UNSPACED_RUN = regex.compile(rf"[{_UNSPACED}][{_UNSPACED}\p{{M}}]{{0,2000}}")  # bounds a dictionary's search


def _word_pattern(letter: str, first: str, further: str) -> str:
    """Initials such as U.S., a number with separators, a word with any n't, and the signs that are spoken."""
    return (
        rf"(?:{letter}\.)+{letter}(?!{further})\.?|[0-9]{{1,3}}(?:[,.][0-9]{{3}})+(?![0-9])"
        rf"|{first}{further}*(?:(?<=[nN])['’ʼ][tT](?!{further}))?|&|(?<=[\w+])\+"
    )


_SPACED = rf"[[\p{{L}}\p{{N}}]--[{_UNSPACED}ʼ]]"
# Marks belong to their word: they are the vowels of Hindi. Where a script has no spaces, each character
# counts as a word, and so does punctuation, or the end of one clause and the start of the next could spell a
# name.
_WORD = regex.compile(
    "("
    + _word_pattern(r"[\p{Lu}\p{Ll}]", _SPACED, rf"[{_SPACED}\p{{M}}\u200c\u200d]")
    + rf"|[[\p{{L}}\p{{N}}]&&[{_UNSPACED}]]\p{{M}}*|(?<=[{_UNSPACED}])[。，、！？；：.,!?;:])",
    regex.VERSION1,
)
# Three times as fast.
_ASCII_WORD = re.compile(f"({_word_pattern('[A-Za-z]', '[A-Za-z0-9]', '[A-Za-z0-9]')})")

_AFTER_NO_ABBREVIATION = "".join(rf"(?<!\b{each}\.)" for each in in_any_language("abbreviations"))
_NO_NAME = "|".join(each.capitalize() for each in word_lists("en").stop_words)
# Two characters before the full stop leave out initials, as in "U.S. trade", unless a word like "The"
# follows. German writes "am 12. Mai".
_SENTENCE_END = re.compile(
    rf"(?:\.(?<=[^\s.]{{2}}\.){_AFTER_NO_ABBREVIATION}(?!(?<=\s\d\d\.) \w)\.*|[!?…؟।]"
    rf"|\.(?<=\.[a-z]\.)(?=\s+(?-i:{_NO_NAME})[\s,'’]))"
    r"""["'”’“»«)]*\s+|[。！？]+[」』]?\s*|\n\s*\n\s*|(?<!>)(?=>>)""",
    re.IGNORECASE,
)
_NUMBER_ENDS = regex.compile(r"\d\. (?=\p{Lu})")


def word_spans(text: str) -> tuple[list[str], Positions, Positions]:
    """Every word as it is written, with its start and its end.

    >>> word_spans("The U.S. won't fine Trump's AT&T $10,000.")[0]
    ['The', 'U.S.', "won't", 'fine', 'Trump', 's', 'AT', '&', 'T', '10,000']
    """
    parts = (_ASCII_WORD if text.isascii() else _WORD).split(text)
    edges = np.fromiter(map(len, parts), np.int64, len(parts)).cumsum()
    return parts[1::2], edges[:-1:2], edges[1::2]


def sentence_starts(text: str, first: int = 0, end: int | None = None) -> list[int]:
    """Where a sentence may follow another, within these characters."""
    return [match.end() for match in _SENTENCE_END.finditer(text, first, len(text) if end is None else end)]


def sentence_spans(text: str, language: str = "en") -> list[tuple[int, int]]:
    """Each whole sentence's start and end, with the spaces that follow it.

    It ends only where sentencex, which knows many abbreviations and keeps quotations whole, agrees. Some
    recognisers begin sentences in lower case, and then every full stop counts.

    >>> sentence_spans("Rates rise on Jan. 14. She left.")
    [(0, 23), (23, 32)]
    >>> sentence_spans("Snow hit the U.S. The U.S. Army helps.")
    [(0, 18), (18, 38)]
    """
    starts = [each for each in sentence_starts(text) if each < len(text)]
    upper = [each for each in starts if not text[each].islower()]
    if 2 * len(upper) >= len(starts):
        agreed = {each["start_index"] for each in sentencex.get_sentence_boundaries(language, text)}
        upper += [match.end() for match in _NUMBER_ENDS.finditer(text) if language != "de"]
        starts = [each for each in upper if each in agreed or text[each] == ">"]
    return list(pairwise(sorted({len(text) - len(text.lstrip()), *starts, len(text)})))
