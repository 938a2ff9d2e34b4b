"""Each language's word lists, from the files in `word_lists/`."""

from functools import cache, lru_cache
from importlib.resources import files

import msgspec
import stopwordsiso

_FOLDER = files(__package__) / "word_lists"


class WordLists(msgspec.Struct, forbid_unknown_fields=True):
    """In a file, each list is one text with commas between its entries."""

    stop_words: list[str] = []
    """In place of the list from Stopwords ISO."""
    more_stop_words: list[str] = []
    not_stop_words: list[str] = []
    """Names and nouns that Stopwords ISO lists."""
    habits: list[str] = []
    """Words that belong to reporting, whatever is reported. They keep their codes but make no labels."""
    determiners: list[str] = []
    """Stop words that open a noun phrase."""
    abbreviations: list[str] = []
    """Their full stop ends no sentence."""
    sounds: list[str] = []
    """What subtitles note in brackets, and nobody said."""
    same_names: list[str] = []
    """Each is `name = its usual form`, folded."""
    talk: list[str] = []
    """A sentence that has one of these is no headline."""
    futures: list[str] = []
    """These tell of what has yet to happen."""
    transitions: list[str] = []
    """Cue phrases (Hirschberg and Litman, 1993), with which presenters turn to the next item."""
    previews: list[str] = []
    """These open a list of later items.

    Its words echo the reports around it, so only the phrase sets it apart.
    """
    continuations: list[str] = []
    """A sentence that opens with one of these refers back, or is part of a conversation."""


@cache
def _by_language() -> dict[str, WordLists]:
    def read(file: bytes) -> WordLists:
        lists = msgspec.toml.decode(file).items()
        return WordLists(**{name: [each.strip() for each in text.split(",")] for name, text in lists})

    return {file.name.removesuffix(".toml"): read(file.read_bytes()) for file in _FOLDER.iterdir()}


def word_lists(language: str) -> WordLists:
    return _by_language().get(language) or WordLists()


def in_any_language(name: str) -> list[str]:
    """One of the lists, of all languages together."""
    return sorted({entry for lists in _by_language().values() for entry in getattr(lists, name)})


@lru_cache(256)
def stop_words(language: str) -> frozenset[str]:
    """The words that get no vector."""
    own = word_lists(language)
    listed = {*(own.stop_words or stopwordsiso.stopwords(language)), *own.more_stop_words}
    return frozenset(listed.difference(own.not_stop_words))


def speech_habits(language: str) -> frozenset[str]:
    """The words that never stand in a label."""
    return frozenset(word_lists(language).habits)
