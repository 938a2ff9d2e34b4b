"""Decide which of the possible cuts part two items, with a network that was fitted on broadcasts.

The echoes of `segmenting.py` also cut an interview at each question. This looks further to both sides, at
word vectors, at rare words and names that span the cut, and at how the sentences beside it end and begin.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from perchcast.fitted import arrays, network
from perchcast.text.frequencies import RARE, zipf_frequencies
from perchcast.text.splitting import word_spans
from perchcast.text.words import Words, stem, word_keys
from perchcast.vectors.windows import Ints

Doubles = NDArray[np.float64]

PHRASE_SLOTS = 2**15
_REACHES = (6, 15, 40, 100, 300)  # in content words
_TOKENS_BESIDE = 8
_EMPTY_ZIPF = 6.0  # a word this common says nothing of a subject
_APART = 10  # content words between two cuts; within twice as many, the second must be twice as sure
_THRESHOLD = 0.2  # chosen on the tuning half of NPR's bulletins, and on the sample newscasts
_THRESHOLD_WITHOUT_BREAKS = 0.55  # such text was learned from short items, so it would be cut too often


class Evidence(NamedTuple):
    """A text, and for each of its content words what speaks for a cut before it."""

    text: str
    words: Words
    vectors: NDArray[np.int8]
    odds: Doubles
    """From punctuation, pauses and cue phrases."""
    openings: Ints
    """The character at which the cut would be, or 0 where no break is."""
    echoes: Doubles
    """The probability of a cut by the words' echoes."""
    language: str


def judged(model: str, evidence: Evidence, candidates: Ints) -> Ints:
    """Those of the candidates at which an item begins."""
    phrasing = arrays(f"{model}_phrases")["weights"][phrase_slots(evidence, candidates)].sum(axis=1)
    chances = network(model).probabilities(np.column_stack([features(evidence, candidates), phrasing]))
    kept: list[int] = []
    threshold = _THRESHOLD if (evidence.odds[1:] > 1).any() else _THRESHOLD_WITHOUT_BREAKS
    needed = np.full(len(evidence.odds), threshold)
    for place in np.argsort(-chances)[: np.count_nonzero(chances >= threshold)]:
        if chances[place] >= needed[word := int(candidates[place])]:
            kept.append(word)
            for reach, least in ((2 * _APART, min(2 * threshold, 0.9)), (_APART, np.inf)):
                near = needed[max(0, word - reach) : word + reach]
                np.maximum(near, least, out=near)
    return np.array(kept, np.int64)


def phrase_slots(evidence: Evidence, candidates: Ints) -> Ints:
    """For each candidate, hashes of the words and pairs of words just before it and just after it."""
    written, starts, _ = word_spans(evidence.text.lower())
    keys = np.pad(word_keys(written).astype(np.int64), _TOKENS_BESIDE + 1)
    places = np.where(
        evidence.openings[candidates] > 0, evidence.openings[candidates], evidence.words.starts[candidates]
    )
    offsets = np.arange(-_TOKENS_BESIDE, _TOKENS_BESIDE)
    near = np.searchsorted(starts, places)[:, None] + offsets + _TOKENS_BESIDE + 1
    zones = np.digitize(offsets, [-3, -1, 0, 1, 3]) * 7919
    return np.hstack([keys[near] + zones, keys[near] * 31 + keys[near + 1] + zones]) % PHRASE_SLOTS


def features(evidence: Evidence, candidates: Ints) -> Doubles:
    count, words = len(evidence.odds), evidence.words
    zipf = zipf_frequencies(evidence.language)
    rarity = np.maximum(
        0.2, _EMPTY_ZIPF - np.array([zipf.get(form, RARE) for form in words.forms], np.float32)
    )
    is_name = np.array([evidence.text[start].isupper() for start in words.starts.tolist()]) & (
        evidence.odds < 2
    )
    is_name &= is_name.mean() < 0.5
    sums = np.zeros((count + 1, evidence.vectors.shape[1]), np.float32)
    np.cumsum(evidence.vectors * rarity[:, None], axis=0, out=sums[1:])
    gathered = np.convolve(evidence.echoes, np.ones(9), "same")
    columns = [
        np.log(np.minimum(evidence.odds[candidates], 1e6)),
        np.full(len(candidates), np.log(np.minimum(evidence.odds, 200).mean())),
        *(np.log(each[candidates] + 1e-4) for each in (evidence.echoes, gathered)),
        *(np.log(1.01 - np.minimum(each[candidates], 1)) for each in (evidence.echoes, gathered)),
        np.log1p(np.minimum(candidates, _REACHES[-1])),
        np.log1p(np.minimum(count - candidates, _REACHES[-1])),
    ]
    for reach in (-100, -40, 40, 100):  # talk has more stop words between its content words than a script
        other = np.clip(candidates + reach, 0, count - 1)
        columns.append(np.log1p((words.starts[other] - words.starts[candidates]) / (other - candidates)))

    def direction(first: Ints, end: Ints) -> NDArray[np.float32]:
        total = sums[np.minimum(end, count)] - sums[np.maximum(first, 0)]
        return total / (np.sqrt(np.vecdot(total, total))[:, None] + 1e-6)

    before = [direction(candidates - reach, candidates) for reach in _REACHES]
    after = [direction(candidates, candidates + reach) for reach in _REACHES]
    columns += [np.vecdot(one, other) for one in before for other in after]
    for step, reach in ((-1, 15), (1, 15), (-1, 40), (1, 40)):  # whether the text holds together beside it
        middle = np.clip(candidates + step * reach, 0, count)
        columns.append(np.vecdot(direction(middle - reach, middle), direction(middle, middle + reach)))
    earlier, later = _repetitions([stem(form, evidence.language) for form in words.forms])
    for weights in (rarity[later] ** 2, is_name[later] & is_name[earlier]):
        for reach in _REACHES[1:]:
            own = weights * (later - earlier <= reach)
            spanning = np.cumsum(
                np.bincount(earlier + 1, own, count + 1) - np.bincount(later + 1, own, count + 1)
            )
            columns.append(np.log1p(np.maximum(spanning[candidates], 0)))
    for reach in _REACHES[:3]:  # an item opens with new words, and closes with known ones
        for is_new in (
            np.isin(range(count), each[later - earlier <= 100], invert=True) for each in (later, earlier)
        ):
            total = np.append(0, np.cumsum(is_new * rarity))
            columns.append((total[np.minimum(candidates + reach, count)] - total[candidates]) / reach)
            columns.append((total[candidates] - total[np.maximum(candidates - reach, 0)]) / reach)
    return np.column_stack(columns)


def _repetitions(stems: list[str]) -> tuple[Ints, Ints]:
    """The places of each word and of its next use."""
    keys = word_keys(stems)
    order = np.argsort(keys, kind="stable")
    same = keys[order[1:]] == keys[order[:-1]]
    return order[:-1][same], order[1:][same]
