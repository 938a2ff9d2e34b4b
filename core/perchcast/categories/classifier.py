"""Give segments their categories, knowing nothing of those but their names and descriptions.

A list with descriptions goes by each category's nearest terms. A short list of bare names says too little, so
there a linear model learns from the sample's surest guesses (self-training). That would starve a small
category.
"""

import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain, pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import regex
from numpy.typing import NDArray

from perchcast.concepts.batch import unit
from perchcast.settings import Categories
from perchcast.text.transcript import Transcript

if TYPE_CHECKING:
    from perchcast.vectors.embedder import Embedder

Matrix = NDArray[np.float32]

# All were chosen on the training splits of AG News and R8, and on posts of 20 Newsgroups.
_STRONG_AXES = 10
_CENTRING = 0.5  # centring in full would hide a category that holds half of the stream
_ROUNDS, _SURE_SHARE = 4, 0.7
_PENALTY_PER_SEGMENT = 0.003
_FEW_SEGMENTS = 100  # with this many, the names count as much as what the sample shows
_NAME_WEIGHT = 1.5
_CLUSTERS = 30
# A category fits a cluster from this cosine with its name, and from this share of that name's best cosine.
_MIN_COSINE, _MIN_SHARE_OF_BEST = 0.135, 0.3
_SURE_COSINE = 0.25  # a segment this near to a name has a category, whatever its cluster
# A name that lies this much further off than the nearest is ruled out. Else a category that is not on air
# would learn from stray guesses, and one that comes back would be passed over.
_CLUSTER_MARGIN, _SEGMENT_MARGIN = 0.07, 0.15
# These were chosen on January's TV.
_MOST_SELF_TRAINED = 10  # categories
_NEAREST_TERMS, _WHOLE_LINE_WEIGHT = 3, 0.5
_SENTENCE_OR_LIST = regex.compile(r"(?<=[.!?。])\s+|\s*;\s*")


class Wording(NamedTuple):
    """A unit vector for each category's whole line, and for each term or example sentence, with its owner."""

    names: Matrix
    terms: Matrix
    owners: NDArray[np.int64]


@dataclass(frozen=True)
class Classifier:
    """`name_vectors` and `weights` have a row for each category."""

    name_vectors: Matrix
    weights: Matrix
    bias: Matrix
    centres: Matrix
    """Of clusters of the sample."""
    fits: NDArray[np.bool_]
    """Whether any category fits each cluster. One segment alone is too noisy to tell."""
    terms: Matrix = field(default_factory=lambda: np.empty((0, 0), np.float32))
    owners: NDArray[np.int64] = field(default_factory=lambda: np.empty(0, np.int64))

    @classmethod
    def learn(cls, vectors: Matrix, wording: Wording) -> "Classifier":
        """From a sample's unit vectors."""
        names, centres = wording.names, _cluster_centres(vectors)
        cosines = centres @ names.T
        needed = np.maximum(_MIN_COSINE, _MIN_SHARE_OF_BEST * cosines.max(axis=0))
        fits = (cosines >= needed * _trust(vectors) ** 0.5).any(axis=1)
        if len(wording.terms) or len(names) > _MOST_SELF_TRAINED:
            weights = _WHOLE_LINE_WEIGHT * unit(names - names.mean(axis=0))
            terms = unit(wording.terms - wording.terms.mean(axis=0)) if len(wording.terms) else wording.terms
            return cls(names, weights, np.zeros(len(names), np.float32), centres, fits, terms, wording.owners)
        by_name = cls(names, *_first_guess(vectors, names), centres, fits)
        known = vectors[by_name._has_category(vectors)]
        possible = _within(cosines, _CLUSTER_MARGIN)[(known @ centres.T).argmax(axis=1)]
        weights, bias = by_name.weights, by_name.bias
        for _ in range(_ROUNDS if len(known) else 0):
            rows, targets = _surest(known @ weights.T + bias, possible)
            weights, bias = _ridge(known[rows], targets)
            weights, bias = weights + _NAME_WEIGHT * by_name.weights, bias + _NAME_WEIGHT * by_name.bias
        return cls(names, weights.astype(np.float32), bias.astype(np.float32), centres, fits)

    def predict(self, vectors: Matrix, transcripts: Sequence[str] = ()) -> list[int | None]:
        """Each segment's place on the list, or None where no category fits.

        Given each one's transcript, a segment also goes by its neighbours, as far as they are like it.
        """
        scores = vectors @ self.weights.T + self.bias
        for category in np.unique(self.owners):
            nearest = np.sort(vectors @ self.terms[self.owners == category].T, axis=1)[:, -_NEAREST_TERMS:]
            scores[:, category] += nearest.mean(axis=1)
        if len(transcripts) > 1:
            centred, own = unit(vectors - self.centres.mean(axis=0)), scores.copy()
            is_next = [one == other for one, other in pairwise(transcripts)]
            shares = (is_next * np.maximum(np.vecdot(centred[1:], centred[:-1]), 0))[:, None]
            scores[1:] += shares * own[:-1]
            scores[:-1] += shares * own[1:]
        possible = _within(vectors @ self.name_vectors.T, _SEGMENT_MARGIN)
        best = np.where(possible, scores, -np.inf).argmax(axis=1).tolist()
        return [each if has else None for each, has in zip(best, self._has_category(vectors), strict=True)]

    def _has_category(self, vectors: Matrix) -> NDArray[np.bool_]:
        in_fitting_cluster = self.fits[(vectors @ self.centres.T).argmax(axis=1)]
        return in_fitting_cluster | ((vectors @ self.name_vectors.T).max(axis=1) >= _SURE_COSINE)


def embed_wording(categories: Categories, embedder: "Embedder") -> Wording:
    """Each name gets the word "news", since "World news" is nearer to reports than "World" is."""

    def means(texts: list[str]) -> Matrix:
        embedded = embedder.embed([Transcript(id=text, text=text) for text in texts])
        sums = [each.vectors.sum(axis=0, dtype=np.float32) for each in embedded]
        return unit(np.reshape(sums, (len(texts), embedder.info.dimensions)))

    terms = [_terms(description) for _, description in categories]
    if any(terms):
        terms = [own or [name] for own, (name, _) in zip(terms, categories, strict=True)]
    return Wording(
        means([f"{name} news: {description}".rstrip(": ") for name, description in categories]),
        means(list(chain(*terms))),
        np.repeat(np.arange(len(terms)), list(map(len, terms))),
    )


def _terms(description: str) -> list[str]:
    """Its example sentences, and the entries of its lists."""
    parts = filter(None, _SENTENCE_OR_LIST.split(description))
    return [term for part in parts for term in ([part] if part[-1] in ".!?。" else part.split(", "))]


def _trust(vectors: Matrix) -> float:
    """How far to rely on what a sample of this size shows, from 0 to 1."""
    return len(vectors) / (len(vectors) + _FEW_SEGMENTS)


def _within(cosines: Matrix, margin: float) -> NDArray[np.bool_]:
    return cosines >= cosines.max(axis=1, keepdims=True) - margin


def _cluster_centres(vectors: Matrix) -> Matrix:
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning

    if len(vectors) <= _CLUSTERS:
        return vectors
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # copies of one text
        return unit(KMeans(_CLUSTERS, n_init=1, max_iter=20, random_state=0).fit(vectors).cluster_centers_)


def _first_guess(vectors: Matrix, names: Matrix) -> tuple[Matrix, Matrix]:
    """Weights and bias for the cosine with each name, along the axes on which the sample varies most."""
    mean, trust = vectors.mean(axis=0), _trust(vectors)
    variances, axes = np.linalg.eigh((vectors - mean).T @ (vectors - mean))
    strength = variances / (variances + max(variances[-_STRONG_AXES:][0], 1e-3))
    weights = names @ axes * (trust * strength + 1 - trust) @ axes.T
    return weights, -_CENTRING * trust * weights @ mean


def _surest(scores: Matrix, possible: NDArray[np.bool_]) -> tuple[NDArray[np.int64], Matrix]:
    """Of each category's segments, the rows that lead the next category by most, and their targets."""
    targets = np.eye(scores.shape[1], dtype=bool)[np.where(possible, scores, -np.inf).argmax(axis=1)]
    by_lead = np.argsort(np.where(targets, -np.inf, scores).max(axis=1) - scores[targets], kind="stable")
    members = [by_lead[column] for column in targets[by_lead].T]
    rows = np.concatenate([each[: math.ceil(_SURE_SHARE * len(each))] for each in members])
    return rows, targets[rows].astype(np.float32)


def _ridge(vectors: Matrix, targets: Matrix) -> tuple[Matrix, Matrix]:
    centred = vectors - vectors.mean(axis=0)
    penalty = _PENALTY_PER_SEGMENT * (len(vectors) + _FEW_SEGMENTS) * np.eye(vectors.shape[1])
    weights = np.linalg.solve(centred.T @ centred + penalty, centred.T @ targets).T.astype(np.float32)
    trust = _trust(vectors)
    return trust * weights, trust * (targets.mean(axis=0) - weights @ vectors.mean(axis=0))
