"""Split a transcript where its subject changes.

Within a subject, words echo the words before them. A cache model predicts each word from its segment so
far, and the forward-backward algorithm over the segment's age (Adams and MacKay, 2007) gives the chance
that a segment starts at each word. Words are compared by the encoder's input embeddings, which know
nothing of its windows, so that no cut is drawn to a window's edge.
"""

import re

import numpy as np
from numba import njit
from numpy.typing import NDArray
from scipy import sparse

from perchcast.vectors.windows import Ints

Floats = NDArray[np.float32]

# Lengths count content words. Values with no other reason come from `benchmarks.segments --tuning`.
WHOLE = 120  # the longest item of AG News has 115
_MEMORY = 320  # how far back a word looks; it bounds the work, and not a segment's length
_ELSEWHERE = 120  # echoes from further away than this show that a word is common, whatever the subject
_ELSEWHERE_WEIGHT = 0.2
_CHANCE_ECHO = 0.0004  # between words of different subjects
_CHANCE_WEIGHT = 300
_CACHE_PRIOR = 10  # a segment this long weighs as much as the language at large
_CUT_ODDS = 0.018  # at an average word, before reading it
_SENTENCE_ODDS = 20  # against a place within a sentence
_LINE_ODDS = 3  # a guess: a cue or a speaker may end there, or the line was only full
_SLACK = 8  # a cut gathers the chances from this far on either side
_SURE = 0.38

_BLOCK = 128  # rows in one matrix product; larger blocks compute more that is thrown away
_PIECES_SAMPLED = 1000  # puts the vocabulary's mean within 0.03 of a vector's length
# Two characters before the full stop leave out initials, as in "U.S. trade".
_SENTENCE_END = re.compile(r"""(?:(?<=[^\s.]{2})\.+|[!?…؟।])["'”’“»«)]*\s+|[。！？]+[」』]?\s*|\n\s*\n\s*""")
_LINE_END = re.compile(r"\n\s*")
_THROUGH_FIGURES = re.compile(r"(?:.*\d)?", re.DOTALL)
_SPACE = re.compile(r"\s+")


class Segmenter:
    """Splits texts, given a vector for each piece in the tokenizer's vocabulary."""

    def __init__(self, piece_vectors: NDArray[np.float16]) -> None:
        self._piece_vectors = piece_vectors
        sample = piece_vectors[:: max(1, len(piece_vectors) // _PIECES_SAMPLED)]
        self._centre = np.asarray(sample, np.float32).mean(axis=0)

    def split(self, text: str, starts: Ints, ends: Ints, pieces: Ints, word: Ints) -> NDArray[np.int32]:
        """A row for each segment: its first content word, and its first character.

        `starts` and `ends` place the content words in the text, and `word` is each piece's, or -1.
        """
        if len(starts) < WHOLE:
            return np.zeros((min(1, len(starts)), 2), np.int32)
        odds, openings = _breaks(text, starts)
        echoes = _echoes(self._word_vectors(pieces, word, len(starts)))
        firsts = _cuts(_chances(_fits(echoes), odds * (_CUT_ODDS / odds.mean())), odds)
        rows = [
            (first, openings[first] or _after_word(text, ends[first - 1], starts[first])) for first in firsts
        ]
        return np.array([(0, 0), *rows], np.int32)

    def _word_vectors(self, pieces: Ints, word: Ints, words: int) -> Floats:
        known, column = np.unique(pieces[word >= 0], return_inverse=True)
        counts = sparse.csr_array(
            (np.ones(len(column), np.float32), (word[word >= 0], column)), (words, len(known))
        )
        vectors = counts @ (np.asarray(self._piece_vectors[known], np.float32) - self._centre)
        vectors /= np.maximum(np.sqrt(np.einsum("ij,ij->i", vectors, vectors)), 1e-9)[:, None]
        return vectors


def _breaks(text: str, starts: Ints) -> tuple[NDArray[np.float64], Ints]:
    """For each word, how well a cut before it suits the punctuation, and where its sentence opens, or 0."""
    odds, openings = np.ones(len(starts) + 1), np.zeros(len(starts) + 1, np.int64)
    for pattern, weight in ((_LINE_END, _LINE_ODDS), (_SENTENCE_END, _SENTENCE_ODDS)):
        places = np.fromiter(map(re.Match.end, pattern.finditer(text)), np.int64)
        following = np.searchsorted(starts, places)
        odds[following] = weight
        openings[following] = 0
        np.maximum.at(openings, following, places)
    return odds[:-1], openings[:-1]


def _after_word(text: str, end: int, next_start: int) -> int:
    """Between two content words, figures tend to close a sentence, and stop words to open one."""
    figures = _THROUGH_FIGURES.match(text, end, next_start)
    space = _SPACE.search(text, figures.end() if figures else end, next_start)
    return space.end() if space else next_start


def _echoes(vectors: Floats) -> Floats:
    """How much each word repeats each of the words before it, nearest first."""
    echoes = np.zeros((len(vectors), _MEMORY), np.float32)
    for first in range(0, len(vectors), _BLOCK):
        block = slice(first, first + _BLOCK)
        _keep_band(vectors[block] @ vectors[max(0, first - _MEMORY) : block.stop].T, echoes[block])
    return echoes


@njit(cache=True, nogil=True, fastmath=True)
def _keep_band(cosines: Floats, echoes: Floats) -> None:
    """The fourth power leaves a word's own forms and its kin, and mutes the faint likeness of the rest."""
    for row in range(len(cosines)):
        own = cosines.shape[1] - len(cosines) + row
        for back in range(min(own, _MEMORY)):
            echoes[row, back] = max(cosines[row, own - 1 - back], np.float32(0)) ** 4


@njit(cache=True, nogil=True, fastmath=True)
def _fits(echoes: Floats) -> Floats:
    """Overwrite echoes with how much likelier each word is after 1, 2, … words of its segment."""
    words = len(echoes)
    far, far_count = np.zeros(words), np.zeros(words)
    for word in range(words):
        for back in range(_ELSEWHERE, min(word, _MEMORY)):
            far[word] += echoes[word, back]
            far[word - 1 - back] += echoes[word, back]
        far_count[word] = _far_words(word) + _far_words(words - 1 - word)
    usual = (_CHANCE_WEIGHT * _CHANCE_ECHO + _ELSEWHERE_WEIGHT * far) / (
        _CHANCE_WEIGHT + _ELSEWHERE_WEIGHT * far_count
    )
    for word in range(words):
        fit, total, scale = echoes[word], np.float32(_CACHE_PRIOR), np.float32(1 / usual[word])
        for back in range(_MEMORY):
            total += fit[back] * scale
            fit[back] = total
        for back in range(_MEMORY):  # neighbouring words are not independent evidence, so each counts half
            fit[back] = np.sqrt(fit[back] / np.float32(_CACHE_PRIOR + back + 1))
    return echoes


@njit(cache=True, nogil=True)
def _far_words(beside: int) -> int:
    return max(0, min(beside, _MEMORY) - _ELSEWHERE)


@njit(cache=True, nogil=True, fastmath=True)
def _chances(fits: Floats, odds: NDArray[np.float64]) -> NDArray[np.float64]:
    """The chance that a segment starts at each word. Ages beyond the memory share the last state."""
    words, last = len(fits), _MEMORY - 1
    chances, scales = np.zeros(words), np.ones(words)
    ages, after = np.zeros(_MEMORY), np.zeros(_MEMORY)
    ages[0] = 1
    for word in range(1, words):
        after[0] = odds[word]
        for age in range(last):
            after[age + 1] = ages[age] * fits[word, age]
        after[last] += ages[last] * fits[word, last]
        scale = scales[word] = 1 / after.sum()
        for age in range(_MEMORY):
            ages[age] = after[age] * scale
        chances[word] = ages[0]
    after[:] = 1
    for word in range(words - 1, 0, -1):
        chances[word] *= after[0]
        cut, scale = odds[word] * after[0], scales[word]
        for age in range(last):
            after[age] = (cut + fits[word, age] * after[age + 1]) * scale
        after[last] = (cut + fits[word, last] * after[last]) * scale
    return chances


@njit(cache=True, nogil=True)
def _cuts(chances: NDArray[np.float64], odds: NDArray[np.float64]) -> Ints:
    """Cut where the chances gather, surest first: at a likely sentence start, else at the median."""
    chances[:_SLACK] = chances[-_SLACK:] = 0
    gathered = np.convolve(chances, np.ones(2 * _SLACK + 1))[_SLACK:-_SLACK]
    cut = np.zeros(len(chances), np.bool_)
    for centre in np.argsort(-gathered):
        if gathered[centre] < _SURE:
            break
        first = max(0, centre - _SLACK)
        near = chances[first : centre + _SLACK + 1]
        if near.sum() >= _SURE:
            place = first + near.argmax()
            if odds[place] == 1:
                place = first + np.searchsorted(near.cumsum(), near.sum() / 2)
            cut[place] = True
            chances[max(0, place - _SLACK) : place + _SLACK + 1] = 0
    return np.flatnonzero(cut)
