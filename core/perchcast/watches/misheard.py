"""Find names as a recogniser may have written them: misspelt, split or joined.

Runs of tokens that sound somewhat like a name are the candidates, and a small fitted network judges each.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, product, takewhile
from operator import add
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Indel, JaroWinkler, Levenshtein, Postfix, Prefix
from rapidfuzz.process import cdist, cpdist

from perchcast.fitted import network
from perchcast.text.frequencies import RARE, zipf_frequencies
from perchcast.text.sounds import coarse_key, consonants, sound_key
from perchcast.text.tokens import Tokens, tokens

EXTRA_TOKENS = 2
"""A name may be split into this many more tokens than it has."""
LIKELY, POSSIBLE = 0.5, 0.1
"""The probabilities from which a run is a match, and from which it is worth showing to a user."""

_DIFFERENCE, _MOST_EDITS = 0.45, 4  # the share and the number of its sounds in which a candidate may differ
_SHORTEST_PART = 4  # of a compound
_RUNS_AT_ONCE = 512  # enough for a short text, and few enough that a long one's are of about one length


class Heard(NamedTuple):
    """Tokens, with what the text shows of whether they are a name."""

    forms: list[str]
    capitals: list[float]
    """1 for a capital within a sentence, -1 for none, and 0 where case says nothing."""
    pauses: list[bool]
    """Whether punctuation stands before the token."""

    @classmethod
    def of(cls, text: str, found: Tokens | None = None) -> "Heard":
        found, has_case = found or tokens(text), not (text.islower() or text.isupper())
        gaps = [text[start:end] for start, end in zip([0, *found.ends], found.starts, strict=False)]
        capitals = [
            has_case * (-1.0 if word.islower() else float(word != word.lower() and "." not in gap))
            for word, gap in zip(found.written, gaps, strict=True)
        ]
        return cls(found.forms, capitals, [bool(gap.strip(" \n-'’")) for gap in gaps])

    @classmethod
    def joined(cls, parts: Iterable["Heard"]) -> "Heard":
        return cls(*(list(chain.from_iterable(each)) for each in zip(*parts, strict=True)))


class Found(NamedTuple):
    """A name's number, its first token, and the one after its last."""

    name: int
    first: int
    end: int


class Names:
    """Whether a run of tokens matches depends on that run alone."""

    def __init__(self, names: Sequence[str]) -> None:
        self._forms = [tokens(name).forms for name in names]
        self._is_acronym = [name.isupper() for name in names]
        self._letters = list(map("".join, self._forms))
        self._keys = ["".join(map(sound_key, forms)) for forms in self._forms]
        self._key_lengths = np.fromiter(map(len, self._keys), int, len(names))
        self._numbers = defaultdict(list)
        for number, letters in enumerate(self._letters):
            self._numbers[letters].append(number)
        self._lengths = sorted(set(map(len, self._letters)))

    def find(self, heard: Heard, language: str, least: float = LIKELY) -> Iterator[Found]:
        """Every match, in no order. Some may overlap."""
        forms, zipf = heard.forms, zipf_frequencies(language)
        holding = {form: held for form in set(forms) if (held := self._inside(form, zipf))}
        for first, form in enumerate(forms):
            yield from (Found(number, first, first + 1) for number in holding.get(form, ()))
        if near := self.candidates(heard):
            chances = network("misheard").probabilities(self.features(near, heard, language))
            for found, chance in zip(near, chances.tolist(), strict=True):
                if chance >= least or self._is_spelt(found, heard) or self._is_respelt(found, heard, zipf):
                    yield found

    def _is_spelt(self, found: Found, heard: Heard) -> bool:
        """Whether only spaces differ. The letters of a short name also spell common words: "a t" and "at"."""
        run, letters = heard.forms[found.first : found.end], self._letters[found.name]
        is_long = len(letters) > _SHORTEST_PART or len(run) == len(letters)
        return is_long and "".join(run) == letters and not any(heard.pauses[found.first + 1 : found.end])

    def _is_respelt(self, found: Found, heard: Heard, zipf: dict[str, float]) -> bool:
        """Whether it is one word that the language lacks, and differs from the name by a vowel at most."""
        if found.end - found.first > 1 or (form := heard.forms[found.first]) in zipf:
            return False
        keys = self._keys[found.name], sound_key(form)
        own, other = (consonants(coarse_key(key)) for key in keys)
        return own == other and Levenshtein.distance(*keys) <= (len(own) > 2)

    def _inside(self, form: str, zipf: dict[str, float]) -> list[int]:
        """The names that a word is the genitive of, or a compound with. Either is rarer than its name."""
        parts = [form[:-1]] if form.endswith("s") and len(form) > _SHORTEST_PART else []
        if form not in zipf and form.startswith(("al", "el")) and len(form) > _SHORTEST_PART + 2:
            parts.append(form[2:])  # after the Arabic article
        for length in self._lengths:
            if _SHORTEST_PART < length <= len(form) - _SHORTEST_PART:
                parts += [form[:length]] * (form[length:] in zipf) + [form[-length:]] * (
                    form[:-length] in zipf
                )
        return [
            number
            for part in parts
            for number in self._numbers.get(part, ())
            if part.isalpha() and zipf.get(form, RARE) <= zipf.get(part, RARE)
        ]

    def candidates(self, heard: Heard) -> list[Found]:
        """The runs that sound near to a name, and have its digits.

        Each of their tokens brings them nearer.
        """
        keys = list(map(sound_key, heard.forms))
        runs, longer = list(keys), keys
        firsts, counts = [*range(len(keys))], [1] * len(keys)
        for count in range(2, max(map(len, self._forms), default=0) + EXTRA_TOKENS + 1):
            longer = list(map(add, longer, keys[count - 1 :]))
            runs += longer
            firsts += range(len(longer))
            counts += [count] * len(longer)
        found = list(self._spelt_out(heard.forms))
        for number, place, edits in self._near_pairs(runs):
            name, run, first, count = self._keys[number], runs[place], firsts[place], counts[place]
            fewer = (run[len(keys[first]) :], run[: -len(keys[first + count - 1])]) if count > 1 else ()
            if (
                count <= len(self._forms[number]) + EXTRA_TOKENS
                and not set(heard.forms[first : first + count]) < set(self._forms[number])
                and (run == name or len(set(heard.forms[first : first + count])) == count)  # no stutter
                and all(Levenshtein.distance(name, each) > edits for each in fewer)
                and ((name + run).isalpha() or _digits(name) == _digits(run))
            ):
                found.append(Found(number, first, first + count))
        return found

    def _spelt_out(self, forms: list[str]) -> Iterator[Found]:
        """Initials that were written one by one."""
        for first in (place for place, form in enumerate(forms) if len(form) == 1):
            for end in takewhile(
                lambda end: len(forms[end - 1]) == 1, range(first + 2, min(len(forms), first + 8) + 1)
            ):
                yield from (
                    Found(number, first, end) for number in self._numbers.get("".join(forms[first:end]), ())
                )

    def _near_pairs(self, runs: list[str]) -> Iterator[tuple[int, int, int]]:
        """A name's number, a run's place and their edits. Only keys of about one length are compared."""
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
                yield numbers[name], int(part[column]), int(edits[name, column])

    def features(self, candidates: Sequence[Found], heard: Heard, language: str) -> np.ndarray:
        """A row for each: how alike it is to its name in letters and sounds, and how name-like it is."""
        zipf = zipf_frequencies(language)
        rows, pairs = [], []
        for number, first, end in candidates:
            name, run = self._forms[number], heard.forms[first:end]
            capitals, common = heard.capitals[first:end], [zipf.get(form, RARE) for form in run]
            differing = [zipf.get(form, RARE) for form in run if form not in name] or [RARE]
            missing = [zipf.get(form, RARE) for form in name if form not in run] or [RARE]
            key = "".join(map(sound_key, run))
            pairs.append((self._letters[number], "".join(run), self._keys[number], key))
            rows.append(
                [
                    *(min(common), min(differing), max(differing), min(missing), max(missing)),
                    *(min(capitals), max(capitals), any(heard.pauses[first + 1 : end])),
                    *(np.log(len(name)), len(run) - len(name), len(set(name) & set(run)) / len(name)),
                    *(np.log(len(self._keys[number])), np.log(len(key)), self._is_acronym[number]),
                    *(len(set(run)) < len(run), min(map(len, run)) == 1),
                ]
            )
        letters, run_letters, keys, run_keys = zip(*pairs, strict=True)
        coarse, run_coarse = list(map(coarse_key, keys)), list(map(coarse_key, run_keys))
        compared = [(letters, run_letters), (keys, run_keys), (coarse, run_coarse)]
        compared.append((list(map(consonants, coarse)), list(map(consonants, run_coarse))))
        measures = Levenshtein, Indel, JaroWinkler, Prefix, Postfix
        likeness = [
            cpdist(*pair, scorer=each.normalized_similarity) for pair in compared for each in measures
        ]
        edits = [cpdist(*pair, scorer=Levenshtein.distance, score_cutoff=_MOST_EDITS) for pair in compared]
        return np.column_stack([np.array(rows), *likeness, *edits])


def _allowed_edits(lengths: np.ndarray, other_lengths: np.ndarray) -> np.ndarray:
    """Between keys of these lengths, or -1 where the lengths alone differ by more."""
    edits = np.minimum(_MOST_EDITS, _DIFFERENCE * np.maximum(lengths, other_lengths)).astype(np.int8)
    return np.where(abs(lengths - other_lengths) <= edits, edits, -1)


def spellings(name: str, vocabulary: Sequence[str], language: str, least: float = LIKELY) -> list[str]:
    """The folded words, and pairs of them, that could be this name if they were written as names are."""
    names, key, by_key = Names([name]), "".join(map(sound_key, tokens(name).forms)), defaultdict(list)
    for form in vocabulary:
        by_key[sound_key(form)].append(form)
    (near,) = cdist([key], list(by_key), scorer=Levenshtein.normalized_distance, score_cutoff=_DIFFERENCE) < 1
    letters = "".join(tokens(name).forms)
    runs: list[tuple[str, ...]] = [
        (form,)
        for own, is_near in zip(by_key.values(), near, strict=True)
        for form in own
        if is_near or letters in form
    ]
    runs += [pair for cut in range(1, len(key)) for pair in product(by_key[key[:cut]], by_key[key[cut:]])]
    return [
        " ".join(run)
        for run in runs
        if Found(0, 0, len(run))
        in names.find(Heard(list(run), [1] * len(run), [False] * len(run)), language, least)
    ]


def same_sound(one: str, other: str) -> bool:
    """Whether two spellings differ only in their spaces, and in how they write a sound."""
    keys = ("".join(map(sound_key, tokens(each).forms)) for each in (one, other))
    return next(keys) == next(keys)


def _digits(key: str) -> list[str]:
    return list(filter(str.isdigit, key))
