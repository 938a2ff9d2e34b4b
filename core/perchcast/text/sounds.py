"""Spell a word by its sound, so that "Nawalny" equals "Navalny" and "Suez" equals "Sues"."""

import re
from functools import lru_cache

# What English, German and French write for one sound, above all in names from other alphabets.
_SOUNDS = {
    "X": "tsch dsch sch tch sh zh ch kh dj",
    "f": "ph v w",
    "t": "th dt",
    "k": "ck qu q c",
    "ks": "x gs",
    "s": "tz ts z",
    "se": "ce",
    "si": "ci",
    "a": "ae",
    "i": "ie ee j y",
    "o": "oe",
    "u": "ou oo ue",
    "ai": "ei ey ay",
    "": "h",
}
_SOUND_OF = {letters: sound for sound, spellings in _SOUNDS.items() for letters in spellings.split()}
_SPELLING = re.compile("|".join(sorted(_SOUND_OF, key=len, reverse=True)))
_DOUBLED = re.compile(r"(\D)\1+")
_CLASSES = str.maketrans("bdgmXeiou", "ptknsaaaa")


@lru_cache(2**16)
def sound_key(form: str) -> str:
    """For a folded token. Letters of other alphabets stand for themselves.

    >>> sound_key("nawalny"), sound_key("navalny")
    ('nafalni', 'nafalni')
    """
    return _DOUBLED.sub(r"\1", _SPELLING.sub(lambda letters: _SOUND_OF[letters[0]], form)) or form


@lru_cache(2**16)
def coarse_key(key: str) -> str:
    """A sound key in which all vowels are one, and so are consonants such as b and p."""
    return _DOUBLED.sub(r"\1", key.translate(_CLASSES))


def consonants(coarse: str) -> str:
    """A coarse key without its vowels."""
    return coarse.replace("a", "")
