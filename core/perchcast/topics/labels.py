"""Describe each topic by the words that set it apart."""

from collections.abc import Callable, Iterable, Sequence
from itertools import chain, islice

import numpy as np
from scipy import sparse

from perchcast.concepts.terms import count_terms
from perchcast.text.words import same_word
from perchcast.topics.space import Ints

WORDS = 10
LABEL_WORDS = 3
_CANDIDATES = 60
# A word is one source's if that has this share of its segments, and so much more than of all segments.
_ONE_SOURCE, _SOURCE_LEAD = 0.7, 0.3


def distinctive_words(
    documents: list[list[str]],
    groups: Ints,
    unwanted: frozenset[str],
    language: str,
    weights: Sequence[float] | None = None,
    sources: Sequence[str | None] = (),
) -> list[list[str]]:
    """For each group, words that many of its segments use and few others do.

    A word counts once in a segment, so a speaker's habit does not rank high, nor does shared boilerplate.
    """
    vocabulary = sorted(set(chain.from_iterable(documents)) - unwanted)
    present = count_terms(documents, {word: column for column, word in enumerate(vocabulary)}).sign()
    weighed = np.ones(len(groups)) if weights is None else np.divide(weights, np.mean(weights))
    membership = sparse.csr_array((weighed.astype(np.float32), (groups, np.arange(len(groups)))))
    uses, sizes = membership @ present, membership.sum(axis=1)
    everywhere = uses.sum(axis=0)
    is_house_style, described = _house_style(present, groups, sources), []
    for group, size in enumerate(sizes):
        row = uses[[group]]
        inside = row.data / size
        outside = (everywhere[row.indices] - row.data + 1) / (sizes.sum() - size + 1)
        score = inside * np.log1p(np.maximum(inside / outside - 1, 0)) + 1e-3 * inside
        order = np.lexsort((row.indices, -score))
        ranked = row.indices[order][
            ~is_house_style(group, row.indices, row.data / everywhere[row.indices])[order]
        ]
        described.append(varied((vocabulary[column] for column in ranked), language))
    return described


def _house_style(
    present: sparse.csr_array, groups: Ints, sources: Sequence[str | None]
) -> Callable[[int, Ints, np.ndarray], np.ndarray]:
    """Tells a group's words that belong to one source, as a presenter's name does, given its share of each.

    A subject that only one source covers keeps its words, unless that source says them elsewhere too.
    """
    own = np.unique([each or "" for each in sources] or [""] * len(groups), return_inverse=True)[1]
    by_source = sparse.csr_array((np.ones(len(own), np.float32), (own, np.arange(len(own))))) @ present
    main, share = by_source.argmax(axis=0), by_source.max(axis=0).toarray() / present.sum(axis=0)
    is_peculiar = (share >= _ONE_SOURCE) & (share - np.bincount(own)[main] / len(own) >= _SOURCE_LEAD)

    def tell(group: int, words: Ints, shares: np.ndarray) -> np.ndarray:
        of_group = np.bincount(own[groups == group], minlength=own.max() + 1) / np.sum(groups == group)
        return is_peculiar[words] & ((share[words] - of_group[main[words]] >= _SOURCE_LEAD) | (shares < 0.5))

    return tell


def label(phrases: list[str], previous: str = "", taken: Sequence[str] = ()) -> str:
    """The leading phrases, unless the previous label still fits: a label should not flicker.

    It shares at most one phrase with any label that is taken.

    >>> label(["trial", "court", "judge", "fraud"], taken=["trial, court, murder"])
    'trial, judge, fraud'
    """
    kept = previous.split(", ")
    others, chosen = [set(each.split(", ")) for each in taken], list[str]()
    for phrase in dict.fromkeys(
        [*kept, *phrases] if len(kept) >= LABEL_WORDS and {*kept} <= {*phrases} else phrases
    ):
        if len(chosen) < LABEL_WORDS and all(len(other & {*chosen, phrase}) < 2 for other in others):
            chosen.append(phrase)
    return ", ".join(chosen)


def varied(ranked: Iterable[str], language: str = "en") -> list[str]:
    """The leading words, without further forms of one."""
    chosen: list[str] = []
    for word in islice(ranked, _CANDIDATES):
        if len(chosen) < WORDS and not any(same_word(word, other, language) for other in chosen):
            chosen.append(word)
    return chosen
