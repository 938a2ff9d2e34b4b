"""Find names as a recogniser may have written them: misspelt, split or joined."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import product
from operator import add
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from perchcast.text.frequencies import RARE, zipf_frequencies
from perchcast.text.sounds import coarse_key, sound_key
from perchcast.text.tokens import folded, tokens

EXTRA_TOKENS = 2
"""A name may be split into this many more tokens than it has."""

# From a logistic regression on half of the subtitled Tagesschau broadcasts; see benchmarks/misheard.py.
# A common word was most likely said as it is written, so it must sound more like the name than a rare one.
_DIFFERENCE = 0.34  # the share of its sounds in which a rare word may differ
_LESS_FOR_EACH_ZIPF = 0.1
_MOST_EDITS = 3
_MOST_COARSE_EDITS = 1  # the other edits must swap like sounds, or "Nawalny" would find "Naftali"
_SHORTEST_START, _SHORTEST_END = 5, 4  # of a name that starts or ends a longer word
_RUNS_AT_ONCE = 512  # enough for a short text, and few enough that a long one's are of about one length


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
        self._key_lengths = np.fromiter(map(len, self._keys), int, len(names))
        self._numbers = defaultdict(list)
        for number, letters in enumerate(self._letters):
            self._numbers[letters].append(number)
        self._lengths = sorted(set(map(len, self._letters)))

    def find(self, forms: list[str], language: str, most_tokens: int | None = None) -> Iterator[Found]:
        """Every match among folded tokens, in no order. Some may overlap."""
        keys, zipf = list(map(sound_key, forms)), zipf_frequencies(language)
        holding = {form: held for form in set(forms) if (held := self._inside(form, zipf))}
        for first, form in enumerate(forms):
            for number in holding.get(form, ()):
                yield Found(number, first, first + 1)
        for found in self._near(keys, most_tokens or max(self._most_tokens, default=0)):
            run = forms[found.first : found.end]
            rarest = min(zipf.get(form, RARE) for form in run)
            if "".join(run) == self._letters[found.name] or _sounds_like(
                self._keys[found.name], keys[found.first : found.end], rarest
            ):
                yield found

    def _inside(self, form: str, zipf: dict[str, float]) -> list[int]:
        """The names that a word is the genitive of, or a compound with. Either is rarer than its name."""
        parts = [form[:-1]] if form.endswith("s") else []
        for length in self._lengths:
            if _SHORTEST_START <= length < len(form):
                parts.append(form[:length])
            if _SHORTEST_END <= length < len(form) - 1:
                parts.append(form[-length:])
        return [
            number
            for part in parts
            for number in self._numbers.get(part, ())
            if part.isalpha() and zipf.get(form, RARE) <= zipf.get(part, RARE)
        ]

    def _near(self, keys: list[str], most_tokens: int) -> Iterator[Found]:
        """The runs of tokens whose joined keys are as near to a name as a rare word must be."""
        runs, longer = list(keys), keys
        firsts, counts = [*range(len(keys))], [1] * len(keys)
        for count in range(2, most_tokens + 1):
            longer = list(map(add, longer, keys[count - 1 :]))
            runs += longer
            firsts += range(len(longer))
            counts += [count] * len(longer)
        for number, place in self._near_pairs(runs):
            if counts[place] <= self._most_tokens[number]:
                yield Found(number, firsts[place], firsts[place] + counts[place])

    def _near_pairs(self, runs: list[str]) -> Iterator[tuple[int, int]]:
        """A name's number and a run's place. A run is compared only with names of about its length."""
        lengths = np.fromiter(map(len, runs), int, len(runs))
        places = np.flatnonzero(lengths <= self._key_lengths.max(initial=0) + _MOST_EDITS)
        places = places[lengths[places].argsort(kind="stable")]
        for start in range(0, len(places), _RUNS_AT_ONCE):
            part = places[start : start + _RUNS_AT_ONCE]
            distinct, counts = np.unique(lengths[part], return_counts=True)
            allowed = _allowed_edits(self._key_lengths[:, None], distinct)
            numbers = np.flatnonzero((allowed >= 0).any(axis=1)).tolist()
            names, others = [self._keys[each] for each in numbers], [runs[each] for each in part.tolist()]
            edits = cdist(names, others, scorer=Levenshtein.distance, score_cutoff=_MOST_EDITS, dtype=np.int8)
            for cell in np.flatnonzero(edits <= allowed[numbers].repeat(counts, axis=1)).tolist():
                name, column = divmod(cell, len(part))
                yield numbers[name], int(part[column])


def _allowed_edits(lengths: np.ndarray, other_lengths: np.ndarray) -> np.ndarray:
    """Between keys of these lengths, or -1 where the lengths alone differ by more."""
    edits = np.minimum(_MOST_EDITS, _DIFFERENCE * np.maximum(lengths, other_lengths)).astype(np.int8)
    return np.where(abs(lengths - other_lengths) <= edits, edits, -1)


def _sounds_like(name: str, keys: list[str], zipf: float) -> bool:
    run = "".join(keys)
    edits = Levenshtein.distance(name, run)
    if edits > (_DIFFERENCE - _LESS_FOR_EACH_ZIPF * (zipf - RARE)) * max(len(name), len(run)):
        return False
    if Levenshtein.distance(coarse_key(name), coarse_key(run)) > _MOST_COARSE_EDITS:
        return False
    # In "to Navalny", the first token adds nothing.
    padded = len(keys) > 1 and any(
        Levenshtein.distance(name, "".join(fewer)) <= edits for fewer in (keys[1:], keys[:-1])
    )
    return not padded and _digits(name) == _digits(run)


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


def same_sound(one: str, other: str) -> bool:
    """Whether two spellings differ only in their spaces, and in how they write a sound."""
    keys = ("".join(map(sound_key, tokens(each).forms)) for each in (one, other))
    return next(keys) == next(keys)


def _digits(key: str) -> list[str]:
    return list(filter(str.isdigit, key))
