"""Which storylines are one affair, by average linkage over their reports."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np
from scipy import sparse

from perchcast.concepts.batch import unit
from perchcast.stories.profiles import WORD_TERMS
from perchcast.stories.recent import Recent

# Tuned on January's TV, with `benchmarks.quality.storylines --month january`.
THRESHOLD = 0.185
# Raise a new storyline's threshold by this much, or its first report would join the nearest old affair. The
# penalty decays over a day, and the storyline is compared again at each of these ages, in days.
YOUTH_PENALTY, _AGES = 0.15, (0.25, 0.5, 1, 2, 4)
WORDS_WEIGHT = 0.5  # of the tf-idf cosine; the rest is that of the centred mean vectors
DECAY, DECAY_DAYS = 0.3, 4  # reports that are far apart in time lose up to this share of their similarity
_FULL_REPORT_TERMS = 800  # a shorter report weighs less
_MOST_COMPARED, _ROWS_AT_ONCE = 1500, 100  # storylines in one pass, which takes up to 100 MB

Member = tuple[int, int, int, float]
"""A segment's number, its storyline, its report and its time."""


class _Groups:
    """For each storyline, the weighted sums of its reports' unit vectors and of their times."""

    def __init__(self, members: Sequence[Member], recent: Recent, now: float) -> None:
        numbers, lines, reports, times = map(np.array, zip(*members, strict=True))
        self.ids, line = np.unique(lines, return_inverse=True)
        _, firsts, report = np.unique(reports * len(self.ids) + line, return_index=True, return_inverse=True)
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
        gathered = _summing(report, np.sqrt(np.diff(words.indptr), dtype=np.float32))
        words, vectors = gathered @ words, unit(gathered @ (np.array(totals) - recent.background.centre()))
        sizes = np.sqrt(np.minimum(np.diff(words.indptr), _FULL_REPORT_TERMS), dtype=np.float32) + 1e-6
        lengths = np.sqrt((words * words).sum(axis=1)) + 1e-9
        self.words = _summing(line[firsts], sizes / lengths) @ words
        self.by_term = self.words.T.tocsr()
        self.vectors = _summing(line[firsts], sizes) @ vectors
        days = (times[firsts] - now) / 86_400
        self.ages = np.zeros(len(self.ids))
        np.maximum.at(self.ages, line[firsts], np.abs(days))
        self.moments = np.array([np.bincount(line[firsts], sizes * days**power) for power in range(3)])

    def products(self, rows: np.ndarray) -> np.ndarray:
        """Of these storylines' sums with those of all."""
        by_words = (self.words[rows] @ self.by_term).toarray()
        return WORDS_WEIGHT * by_words + (1 - WORDS_WEIGHT) * (self.vectors[rows] @ self.vectors.T)

    def similarities(self, rows: np.ndarray, products: np.ndarray) -> np.ndarray:
        """The mean over all pairs of reports, lowered for their distance in time and for youth."""
        weight = self.moments[0]
        mean, square = self.moments[1] / weight, self.moments[2] / weight
        own = np.reshape(rows, (-1, 1))
        apart = np.sqrt(np.maximum(square[own] + square - 2 * mean[own] * mean, 0))
        youth = np.exp(-self.ages)
        alike = products / (weight[own] * weight) * (1 - DECAY + DECAY * np.exp(-apart / DECAY_DAYS))
        return alike - YOUTH_PENALTY * np.maximum(youth[own], youth)


def merges(
    members: Sequence[Member],
    recent: Recent,
    grown: Collection[int],
    pinned: Collection[int],
    since: float,
    now: float,
) -> Iterator[tuple[int, int]]:
    """Each heir and the storyline that it takes in, the most alike first.

    One of each pair has `grown`, or has aged `since` the event time of the last pass. What an editor has
    `pinned` is never taken in.
    """
    groups = _Groups(members, recent, now)
    has_aged = np.digitize(groups.ages, _AGES) > np.digitize(groups.ages - (now - since) / 86_400, _AGES)
    rows = np.flatnonzero(np.isin(groups.ids, list(grown)) | has_aged)[-_MOST_COMPARED:]
    if not len(rows):
        return
    products, is_pinned = groups.products(rows), np.isin(groups.ids, list(pinned))
    whole = np.arange(len(groups.ids))  # each storyline's heir so far

    def ranked(own: np.ndarray) -> np.ndarray:
        alike = groups.similarities(rows[own], products[own])
        alike[:, whole != np.arange(len(whole))] = alike[np.arange(len(own)), rows[own]] = -1
        alike[np.ix_(is_pinned[rows[own]], is_pinned)] = alike[whole[rows[own]] != rows[own]] = -1
        return alike

    blocks = np.array_split(np.arange(len(rows)), len(rows) // _ROWS_AT_ONCE + 1)
    best = np.concatenate([ranked(block).max(axis=1) for block in blocks])
    while best[place := int(best.argmax())] >= THRESHOLD:
        (alike,) = ranked(np.array([place]))
        if alike.max() < best[place] - 1e-6:  # a merge has lowered it since; none can raise it much
            best[place] = alike.max()
            continue
        one, other = rows[place], int(alike.argmax())
        heir, taken = sorted([one, other], key=lambda row: (not is_pinned[row], -groups.moments[0, row], row))
        yield int(groups.ids[heir]), int(groups.ids[taken])
        if len(own := np.flatnonzero(rows == other)):
            products[place] += products[own[0]]
            rows[own], best[own] = taken, -1
        else:
            products[place] += np.bincount(
                whole, groups.products(np.flatnonzero(whole == other)).sum(axis=0), len(whole)
            )
        rows[place], whole[whole == taken] = heir, heir
        products[:, heir] += products[:, taken]
        groups.ages[heir] = groups.ages[[heir, taken]].max()
        groups.moments[:, heir] += groups.moments[:, taken]
        best[place] = ranked(np.array([place])).max()


def _summing(groups: np.ndarray, weights: np.ndarray) -> sparse.csr_array:
    """The matrix that adds up weighted rows by their groups."""
    return sparse.csr_array((weights.astype(np.float32), (groups, np.arange(len(groups)))))
