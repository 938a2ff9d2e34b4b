"""Split a transcript where its subject changes.

Within a subject, words echo the words around them. A cache language model (Kuhn and De Mori, 1990) predicts
each word from its segment so far, and the forward-backward algorithm over the segment's run length (Adams and
MacKay, 2007) gives the probability that a segment starts at each word. The text is read in both directions,
and the two answers are averaged. Words are compared by the encoder's input embeddings, which know nothing of
its windows, so that no cut is drawn to a window's edge.
"""

import re
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray
from scipy import sparse

from perchcast.text.breaks import CONTINUATION_FACTOR, MIN_TEXT_LENGTH, SENTENCE_ODDS, Breaks
from perchcast.text.words import Words
from perchcast.vectors import cuts
from perchcast.vectors.windows import Ints

Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]

# Lengths count content words. Values with no other reason come from `benchmarks.quality.segments --tuning`.

# The cache model
CACHE_LENGTH = 320  # how far back a word looks; it bounds the work, and not a segment's length
CACHE_PSEUDOCOUNT = 10  # a segment this long weighs as much as the background

# The background model: how much a word echoes others, whatever the subject
BACKGROUND_SIMILARITY = 0.0004  # expected between words of different subjects
BACKGROUND_PSEUDOCOUNT = 300
DISTANT_WORDS_FROM = 120  # echoes from this far away show that a word is common throughout the text
DISTANT_WORD_WEIGHT = 0.2

# The prior on segment lengths
HAZARD_RATE = 0.022  # the odds of a cut at an average word, before reading it
SHORT_SEGMENT_LENGTH = 20  # below this, the hazard falls with the square of the run length
MAX_HAZARD = 1e9  # stands for certainty

# Decoding
PEAK_RADIUS = 8  # a cut gathers the probability from this far on either side
MIN_CUT_PROBABILITY = 0.4
_POSSIBLE = 0.1  # enough for `cuts.py` to judge

_BLOCK = 128  # rows in one matrix product; larger blocks compute more that is thrown away
_PIECES_SAMPLED = 1000  # puts the vocabulary's mean within 0.03 of a vector's length
_THROUGH_FIGURES = re.compile(r"(?:.*\d)?", re.DOTALL)
_SPACE = re.compile(r"\s+")


class Spelling(NamedTuple):
    """The tokenizer's pieces that spell the content words: each one's id, word, and number of characters."""

    ids: Ints
    words: Ints
    lengths: Ints


class Segmenter:
    """Splits texts, given a vector for each piece in the tokenizer's vocabulary."""

    def __init__(self, piece_vectors: NDArray[np.float16], judge: str | None = None) -> None:
        """`judge` names the fitted model that has the last word on English text."""
        self._piece_vectors, self._judge = piece_vectors, judge
        sample = piece_vectors[:: max(1, len(piece_vectors) // _PIECES_SAMPLED)]
        self._centre = np.asarray(sample, np.float32).mean(axis=0)

    def split(
        self,
        text: str,
        words: Words,
        vectors: NDArray[np.int8],
        spelling: Spelling,
        breaks: Breaks,
        language: str,
    ) -> NDArray[np.int32]:
        """A row for each segment: its first content word, and its first character."""
        starts, ends = words.starts, words.ends
        odds, openings = _best_breaks(breaks, starts)
        is_first = np.isinf(odds)
        if len(starts) >= MIN_TEXT_LENGTH:
            spelt, hazards = self._word_vectors(spelling, len(starts)), _hazards(odds)
            forwards = _cut_probabilities(spelt, hazards)
            echoes = (forwards + _mirrored(_cut_probabilities(spelt[::-1].copy(), _mirrored(hazards)))) / 2
            if self._judge and language == "en":
                possible = (odds >= SENTENCE_ODDS * CONTINUATION_FACTOR) | _peaks(
                    echoes.copy(), odds, _POSSIBLE
                )
                possible[:PEAK_RADIUS] = possible[-PEAK_RADIUS:] = False
                evidence = cuts.Evidence(text, words, vectors, odds, openings, echoes, language)
                is_first[cuts.judged(self._judge, evidence, np.flatnonzero(possible))] = True
            else:
                is_first |= _peaks(echoes, odds, MIN_CUT_PROBABILITY)
        rows = [
            (first, openings[first] or _after_word(text, ends[first - 1], starts[first]))
            for first in np.flatnonzero(is_first[1:]) + 1
        ]
        return np.array([(0, 0), *rows], np.int32)[: len(starts)]

    def _word_vectors(self, spelling: Spelling, words: int) -> Floats:
        """Short pieces weigh less, or German words would echo each other by their endings."""
        known, column = np.unique(spelling.ids, return_inverse=True)
        weights = np.sqrt(spelling.lengths, dtype=np.float32)
        mixture = sparse.csr_array((weights, (spelling.words, column)), (words, len(known)))
        vectors = mixture @ (np.asarray(self._piece_vectors[known], np.float32) - self._centre)
        vectors /= np.maximum(np.sqrt(np.einsum("ij,ij->i", vectors, vectors)), 1e-9)[:, None]
        return vectors


def _best_breaks(breaks: Breaks, starts: Ints) -> tuple[Doubles, Ints]:
    """For each word, the odds and place of the likeliest break since the word before; else 1 and 0."""
    odds, openings = np.ones(len(starts) + 1), np.zeros(len(starts) + 1, np.int64)
    following = np.searchsorted(starts, breaks.places)
    np.maximum.at(odds, following, breaks.odds)
    is_best = breaks.odds == odds[following]
    np.maximum.at(openings, following[is_best], breaks.places[is_best])
    return odds[:-1], openings[:-1]


def _hazards(odds: Doubles) -> Doubles:
    """Punctuation moves cuts about and adds none: a text without it expects as many. Stronger signs add."""
    return np.minimum(HAZARD_RATE * odds / np.minimum(odds, SENTENCE_ODDS).mean(), MAX_HAZARD)


def _mirrored(before_words: Doubles) -> Doubles:
    """Values for the place before each word, for the same words in reverse order."""
    return np.append(0, before_words[:0:-1])


def _cut_probabilities(vectors: Floats, hazards: Doubles) -> Doubles:
    return _forward_backward(_likelihood_ratios(_echoes(vectors)), hazards)


def _after_word(text: str, end: int, next_start: int) -> int:
    """Between two content words, figures tend to close a sentence, and stop words to open one."""
    figures = _THROUGH_FIGURES.match(text, end, next_start)
    space = _SPACE.search(text, figures.end() if figures else end, next_start)
    return space.end() if space else next_start


def _echoes(vectors: Floats) -> Floats:
    """How much each word repeats each of the words before it, nearest first."""
    echoes = np.zeros((len(vectors), CACHE_LENGTH), np.float32)
    for first in range(0, len(vectors), _BLOCK):
        block = slice(first, first + _BLOCK)
        _keep_band(vectors[block] @ vectors[max(0, first - CACHE_LENGTH) : block.stop].T, echoes[block])
    return echoes


@njit(cache=True, nogil=True, fastmath=True)
def _keep_band(cosines: Floats, echoes: Floats) -> None:
    """The fourth power leaves a word's own forms and its kin, and mutes the faint likeness of the rest."""
    for row in range(len(cosines)):
        own = cosines.shape[1] - len(cosines) + row
        for back in range(min(own, CACHE_LENGTH)):
            echoes[row, back] = max(cosines[row, own - 1 - back], np.float32(0)) ** 4


@njit(cache=True, nogil=True, fastmath=True)
def _likelihood_ratios(echoes: Floats) -> Floats:
    """Overwrite echoes with how much likelier each word is after 1, 2, … words of its segment."""
    words = len(echoes)
    distant, distant_count = np.zeros(words), np.zeros(words)
    for word in range(words):
        for back in range(DISTANT_WORDS_FROM, min(word, CACHE_LENGTH)):
            distant[word] += echoes[word, back]
            distant[word - 1 - back] += echoes[word, back]
        distant_count[word] = _distant_words(word) + _distant_words(words - 1 - word)
    background = (BACKGROUND_PSEUDOCOUNT * BACKGROUND_SIMILARITY + DISTANT_WORD_WEIGHT * distant) / (
        BACKGROUND_PSEUDOCOUNT + DISTANT_WORD_WEIGHT * distant_count
    )
    for word in range(words):
        ratios, total, scale = echoes[word], np.float32(CACHE_PSEUDOCOUNT), np.float32(1 / background[word])
        for back in range(CACHE_LENGTH):
            total += ratios[back] * scale
            ratios[back] = total
        for back in range(CACHE_LENGTH):  # neighbours are not independent evidence, so each counts half
            ratios[back] = np.sqrt(ratios[back] / np.float32(CACHE_PSEUDOCOUNT + back + 1))
    return echoes


@njit(cache=True, nogil=True)
def _distant_words(beside: int) -> int:
    return max(0, min(beside, CACHE_LENGTH) - DISTANT_WORDS_FROM)


@njit(cache=True, nogil=True, fastmath=True)
def _forward_backward(ratios: Floats, hazards: Doubles) -> Doubles:
    """The probability that a segment starts at each word. Runs longer than the cache share one state."""
    words, last = len(ratios), CACHE_LENGTH - 1
    may_end = np.minimum(1, np.arange(1, CACHE_LENGTH + 1) / SHORT_SEGMENT_LENGTH) ** 2
    probabilities, scales = np.zeros(words), np.ones(words)
    forward, following = np.zeros(CACHE_LENGTH), np.zeros(CACHE_LENGTH)
    forward[0] = 1
    for word in range(1, words):
        ending = forward[last]
        for run in range(last):
            ending += forward[run] * may_end[run]
            following[run + 1] = forward[run] * ratios[word, run]
        following[0] = hazards[word] * ending
        following[last] += forward[last] * ratios[word, last]
        scale = scales[word] = 1 / following.sum()
        for run in range(CACHE_LENGTH):
            forward[run] = following[run] * scale
        probabilities[word] = forward[0]
    backward = np.ones(CACHE_LENGTH)
    for word in range(words - 1, 0, -1):
        probabilities[word] *= backward[0]
        cut, scale = hazards[word] * backward[0], scales[word]
        for run in range(last):
            backward[run] = (cut * may_end[run] + ratios[word, run] * backward[run + 1]) * scale
        backward[last] = (cut + ratios[word, last] * backward[last]) * scale
    return probabilities


@njit(cache=True, nogil=True)
def _peaks(probabilities: Doubles, odds: Doubles, least: float) -> NDArray[np.bool_]:
    """Cut where probability gathers, surest first: at the likeliest break there, else at the median."""
    probabilities[:PEAK_RADIUS] = probabilities[-PEAK_RADIUS:] = 0
    gathered = np.convolve(probabilities, np.ones(2 * PEAK_RADIUS + 1))[PEAK_RADIUS:-PEAK_RADIUS]
    is_cut = np.zeros(len(probabilities), np.bool_)
    for centre in np.argsort(-gathered):
        if gathered[centre] < least:
            break
        first = max(0, centre - PEAK_RADIUS)
        near = probabilities[first : centre + PEAK_RADIUS + 1]
        if near.sum() >= least:
            place = first + near.argmax()
            if odds[place] == 1:
                place = first + np.searchsorted(near.cumsum(), near.sum() / 2)
            is_cut[place] = True
            probabilities[max(0, place - PEAK_RADIUS) : place + PEAK_RADIUS + 1] = 0
    return is_cut
