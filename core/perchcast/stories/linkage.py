"""How alike reports are, and which are one affair by average linkage."""

from collections.abc import Sequence

import numpy as np
from numba import njit
from numpy.typing import NDArray
from scipy import sparse

from perchcast.concepts.batch import unit
from perchcast.stories.profiles import WORD_TERMS
from perchcast.stories.recent import Recent
from perchcast.text.zones import DAY

# Tuned on January's TV, with `benchmarks.quality.storylines --month january`.
THRESHOLD = 0.185
WORDS_WEIGHT = 0.5  # of the tf-idf cosine; the rest is that of the centred mean vectors
DECAY, DECAY_DAYS = 0.3, 4  # reports that are far apart in time lose up to this share of their similarity
_FULL_REPORT_TERMS = 800  # a shorter report weighs less
_ROWS_AT_ONCE = 250

Member = tuple[int, int, int, int, float, float]
"""A segment's number, its story, its storyline, its report, its time and its airtime."""


class Reports:
    """A row for each report of a story, with its tf-idf vector and its centred mean vector."""

    def __init__(self, members: Sequence[Member], recent: Recent) -> None:
        numbers, stories, lines, reports, times, airtimes = map(np.array, zip(*members, strict=True))
        keys = reports * (stories.max() + 1) + stories
        _, firsts, report = np.unique(keys, return_index=True, return_inverse=True)
        self.stories, self.storylines = stories[firsts], lines[firsts]
        self.airtimes = np.bincount(report, airtimes) + 1e-3
        self._days = ((times[firsts] - times.max()) / DAY).astype(np.float32)
        terms, weights, totals, _ = zip(*recent.profiles(numbers.tolist()), strict=True)
        bounds, every = np.cumsum([0, *map(len, terms)]), np.concatenate(terms)
        is_word = every < WORD_TERMS
        every, bounds = every[is_word], np.concatenate([[0], np.cumsum(is_word)])[bounds]
        values = np.concatenate(weights)[is_word] * recent.background.idf(every)
        is_used, columns = np.zeros(WORD_TERMS, bool), np.empty(WORD_TERMS, np.int32)
        is_used[every] = True
        distinct = np.flatnonzero(is_used)
        columns[distinct] = np.arange(len(distinct))
        words = sparse.csr_array((values, columns[every], bounds), (len(numbers), len(distinct)))
        words.eliminate_zeros()
        gathered = summing(report, np.sqrt(np.diff(words.indptr)))
        words, self._vectors = (
            gathered @ words,
            unit(gathered @ (np.array(totals) - recent.background.centre())),
        )
        self.weights = np.sqrt(np.minimum(np.diff(words.indptr), _FULL_REPORT_TERMS), dtype=np.float32) + 1e-6
        self._words = (
            summing(np.arange(len(firsts)), 1 / (np.sqrt((words * words).sum(axis=1)) + 1e-9)) @ words
        )

    def similarities(self, rows: np.ndarray, columns: np.ndarray) -> NDArray[np.float32]:
        found, by_term = np.empty((len(rows), len(columns)), np.float32), self._words[columns].T.tocsr()
        for first in range(0, len(rows), _ROWS_AT_ONCE):
            own = rows[first : first + _ROWS_AT_ONCE]
            alike = WORDS_WEIGHT * (self._words[own] @ by_term).toarray()
            alike += (1 - WORDS_WEIGHT) * (self._vectors[own] @ self._vectors[columns].T)
            apart = np.abs(self._days[own, None] - self._days[columns])
            found[first : first + len(own)] = alike * (1 - DECAY + DECAY * np.exp(-apart / DECAY_DAYS))
        return found

    def affairs(self, rows: np.ndarray) -> NDArray[np.int64]:
        """A number for each of these reports, which those of one affair share."""
        alike = self.similarities(rows, rows)
        return _average_linkage(
            np.maximum(alike, alike.T), self.weights[rows], THRESHOLD
        )  # exactly symmetric


@njit(cache=True, nogil=True)
def _average_linkage(
    alike: NDArray[np.float32], weights: NDArray[np.float32], least: float
) -> NDArray[np.int64]:
    """With weights, which SciPy's lacks. It follows nearest neighbours until two are each other's."""
    groups, is_open = np.arange(len(alike)), np.ones(len(alike), np.bool_)
    for start in range(len(alike)):
        chain = [start]
        while chain and is_open[chain[-1]]:
            one = chain[-1]
            other = previous = chain[-2] if len(chain) > 1 else -1
            best = least if previous < 0 else alike[one, previous]
            for candidate in range(len(alike)):
                if is_open[candidate] and candidate != one and alike[one, candidate] > best:
                    other, best = candidate, alike[one, candidate]
            if other < 0:  # no merge can bring anything nearer to it
                is_open[one] = False
            elif other != previous:
                chain.append(other)
            else:
                chain.pop()
                mean = (weights[one] * alike[one] + weights[other] * alike[other]) / (
                    weights[one] + weights[other]
                )
                alike[other], alike[:, other], is_open[one] = mean, mean, False
                weights[other] += weights[one]
                groups[groups == one] = other
                if len(chain) > 1:  # the chain's last link has changed
                    chain.pop()
    return groups


def summing(groups: np.ndarray, weights: np.ndarray) -> sparse.csr_array:
    """The matrix that adds up weighted rows by their groups."""
    return sparse.csr_array((weights.astype(np.float32), (groups, np.arange(len(groups)))))
