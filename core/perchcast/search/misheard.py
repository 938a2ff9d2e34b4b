"""Find names as a recogniser may have written them: misspelt, split or joined."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import product
from operator import add
from typing import NamedTuple

import numpy as np
import stopwordsiso
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from perchcast.text.sounds import coarse_key, sound_key
from perchcast.text.tokens import folded

EXTRA_TOKENS = 2
"""A name may be split into this many more tokens than it has."""

# Tuned on half of the subtitled Tagesschau broadcasts; see benchmarks/misheard.py.
_EDITS = {8: (2, 1), 6: (1, 1), 5: (1, 0), 0: (0, 0)}  # from this length of key: in it, and in the coarse key
_MOST_EDITS = 2
_SHORTEST_START, _SHORTEST_END = 5, 4  # of a name that starts or ends a longer word
_PAIRS_AT_ONCE = 2**22  # a byte each


class Found(NamedTuple):
    """A name's number, its first token, and the one after its last."""

    name: int
    first: int
    end: int


class Names:
    """Each name is a sequence of folded tokens. Whether a run of tokens matches depends on that run alone."""

    def __init__(self, names: Sequence[Sequence[str]]) -> None:
        self._letters = ["".join(name) for name in names]
        self._keys = ["".join(map(sound_key, name)) for name in names]
        self._most_tokens = [len(name) + EXTRA_TOKENS for name in names]
        self._edits = np.array([_edits(key)[0] for key in self._keys], np.int8)
        self._longest = max(map(len, self._keys), default=0) + _MOST_EDITS
        self._numbers = defaultdict(list)
        for number, letters in enumerate(self._letters):
            self._numbers[letters].append(number)
        self._lengths = sorted(set(map(len, self._letters)))

    def find(self, forms: list[str], language: str, most_tokens: int | None = None) -> Iterator[Found]:
        """Every match among folded tokens, in no order. Some may overlap."""
        keys, common = list(map(sound_key, forms)), _common_words(language)
        holding = {form: found for form in set(forms) - common if (found := self._inside(form))}
        for first, form in enumerate(forms):
            for number in holding.get(form, ()):
                yield Found(number, first, first + 1)
        for found in self._near(keys, most_tokens or max(self._most_tokens, default=0)):
            run = forms[found.first : found.end]
            if "".join(run) == self._letters[found.name] or (
                not common.issuperset(run) and self._sounds_like(found.name, keys[found.first : found.end])
            ):
                yield found

    def _inside(self, form: str) -> list[int]:
        """The names that a word is the genitive of, or a compound with."""
        parts = [form[:-1]] if form.endswith("s") else []
        for length in self._lengths:
            if _SHORTEST_START <= length < len(form):
                parts.append(form[:length])
            if _SHORTEST_END <= length < len(form) - 1:
                parts.append(form[-length:])
        return [number for part in parts if part.isalpha() for number in self._numbers.get(part, ())]

    def _near(self, keys: list[str], most_tokens: int) -> Iterator[Found]:
        """The runs of tokens whose joined keys are within a name's edits."""
        runs = keys
        for length in range(1, most_tokens + 1):
            firsts = defaultdict(list)
            for first, run in enumerate(runs):
                if len(run) <= self._longest:
                    firsts[run].append(first)
            distinct, step = list(firsts), max(1, _PAIRS_AT_ONCE // len(self._keys))
            for part in (distinct[start : start + step] for start in range(0, len(distinct), step)):
                edits = cdist(
                    self._keys, part, scorer=Levenshtein.distance, score_cutoff=_MOST_EDITS, dtype=np.int8
                )
                for cell in np.flatnonzero(edits <= self._edits[:, None]).tolist():
                    number, column = divmod(cell, len(part))
                    if length <= self._most_tokens[number]:
                        yield from (Found(number, first, first + length) for first in firsts[part[column]])
            runs = list(map(add, runs, keys[length:]))

    def _sounds_like(self, number: int, keys: list[str]) -> bool:
        name, run = self._keys[number], "".join(keys)
        edits = Levenshtein.distance(name, run)
        # In "to Navalny", the first token adds nothing.
        padded = len(keys) > 1 and any(
            Levenshtein.distance(name, "".join(fewer)) <= edits for fewer in (keys[1:], keys[:-1])
        )
        return (
            not padded
            and _digits(name) == _digits(run)
            and Levenshtein.distance(coarse_key(name), coarse_key(run)) <= _edits(name)[1]
        )


def spellings(word: str, vocabulary: list[str], language: str) -> list[str]:
    """What `word~` finds among these folded words, and the pairs of them that sound exactly like it."""
    names, key, by_key = Names([[folded(word)]]), sound_key(folded(word)), defaultdict(list)
    for form in vocabulary:
        by_key[sound_key(form)].append(form)
    alone = [vocabulary[each.first] for each in names.find(vocabulary, language, most_tokens=1)]
    pairs = (pair for cut in range(1, len(key)) for pair in product(by_key[key[:cut]], by_key[key[cut:]]))
    return list(dict.fromkeys(alone)) + [
        " ".join(pair) for pair in pairs if Found(0, 0, 2) in names.find(list(pair), language)
    ]


def _edits(key: str) -> tuple[int, int]:
    return next(edits for length, edits in _EDITS.items() if len(key) >= length)


def _digits(key: str) -> list[str]:
    return list(filter(str.isdigit, key))


@cache
def _common_words(language: str) -> frozenset[str]:
    """The published list, which for English is far longer than the stop words."""
    return frozenset(map(folded, stopwordsiso.stopwords(language)))
