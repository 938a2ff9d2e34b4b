"""How common a word is in a language, from the lists of wordfreq (Speer, 2022)."""

from functools import lru_cache

from perchcast.text.lexicon import stop_words
from perchcast.text.tokens import folded

COMMON = 5.0  # in Zipf units; English has about 1,000 such words, which carry its grammar and style
RARE = 2.5
"""Stands for every word under the lists' limit of 3, which is once in a million words."""

_STOP_WORD = 6.0
_WORDFREQ_CODES = {"no": "nb", "hr": "sh", "bs": "sh", "tl": "fil"}


def has_word_list(language: str) -> bool:
    import wordfreq  # with its list, it takes a third of a second

    return _WORDFREQ_CODES.get(language, language) in wordfreq.available_languages("small")


@lru_cache(16)
def zipf_frequencies(language: str) -> dict[str, float]:
    """For folded words, log10 of their uses in a billion words. A language with no list has its stop words.

    >>> zipf_frequencies("de")["uber"] > zipf_frequencies("de")["fahre"]
    True
    """
    import wordfreq

    if not has_word_list(language):
        return dict.fromkeys(map(folded, stop_words(language)), _STOP_WORD)
    bands = list(enumerate(wordfreq.get_frequency_list(_WORDFREQ_CODES.get(language, language), "small")))
    return {folded(word): wordfreq.cB_to_zipf(-band) for band, words in reversed(bands) for word in words}
