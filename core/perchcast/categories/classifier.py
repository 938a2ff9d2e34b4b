"""Give segments their categories, knowing nothing of those but their names and descriptions.

A list with descriptions goes by each category's nearest terms, and one of bare names by the sampled segments
nearest to each. Where a few bare names cover the whole stream, a linear model also learns from the sample's
surest guesses (self-training). A fitted judge then says whether a segment is in its nearest category at all.
"""

import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import regex
from numpy.typing import NDArray

from perchcast.concepts.batch import unit
from perchcast.fitted import network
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
_CLUSTERS, _FEWEST_JUDGED = 40, 15  # a smaller sample tells the judge nothing
_LEAST_COSINE = (
    0.1  # with a name, for a cluster; the judge seldom rejects anything where subjects are diffuse
)
# A name that lies this much further off than the nearest is ruled out. Else a category that is not on air
# would learn from stray guesses, and one that comes back would be passed over.
_CLUSTER_MARGIN, _SEGMENT_MARGIN = 0.07, 0.15
# These were chosen on January's TV.
_MOST_SELF_TRAINED, _COMPLETE = 10, 0.8  # categories; the share of the sample that they must cover
_EXAMPLES, _COVERED = 8, 0.4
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
    mean: Matrix
    prototypes: Matrix
    """For each category, the direction from the sample's mean to the segments nearest to its name."""
    statistics: Matrix
    """For each category, what the judge knows of a sample: first its name's usual cosine, last the trust."""
    terms: Matrix = field(default_factory=lambda: np.empty((0, 0), np.float32))
    owners: NDArray[np.int64] = field(default_factory=lambda: np.empty(0, np.int64))

    @classmethod
    def learn(cls, vectors: Matrix, wording: Wording) -> "Classifier":
        """From a sample's unit vectors."""
        names, centres, mean = wording.names, _cluster_centres(vectors), vectors.mean(axis=0)
        prototypes, statistics = _sample_features(vectors, names, centres)
        first = cls(names, names + prototypes, -prototypes @ mean, centres, mean, prototypes, statistics)
        if len(wording.terms) or len(names) > _MOST_SELF_TRAINED:
            weights = _WHOLE_LINE_WEIGHT * unit(names - names.mean(axis=0))
            terms = unit(wording.terms - wording.terms.mean(axis=0)) if len(wording.terms) else wording.terms
            return replace(first, weights=weights, bias=0 * first.bias, terms=terms, owners=wording.owners)
        known = vectors[[each is not None for each in first.predict(vectors)]]
        if len(known) < _COMPLETE * len(vectors):
            return first
        weights, bias = by_name = _first_guess(vectors, names)
        possible = _within(centres @ names.T, _CLUSTER_MARGIN)[(known @ centres.T).argmax(axis=1)]
        for _ in range(_ROUNDS):
            rows, targets = _surest(known @ weights.T + bias, possible)
            weights, bias = _ridge(known[rows], targets)
            weights, bias = weights + _NAME_WEIGHT * by_name[0], bias + _NAME_WEIGHT * by_name[1]
        return replace(first, weights=weights.astype(np.float32), bias=bias.astype(np.float32))

    def predict(self, vectors: Matrix, transcripts: Sequence[str] = ()) -> list[int | None]:
        """Each segment's place on the list, or None where no category fits.

        Given each one's transcript, a segment also goes by its neighbours, as far as they are like it.
        """
        if len(transcripts) > 1:
            centred, own, vectors = unit(vectors - self.mean), vectors, vectors.copy()
            is_next = [one == other for one, other in pairwise(transcripts)]
            shares = (is_next * np.maximum(np.vecdot(centred[1:], centred[:-1]), 0))[:, None]
            vectors[1:] += shares * own[:-1]
            vectors[:-1] += shares * own[1:]
        best, features, fits = self.nearest(unit(vectors))
        if len(self.centres) >= _FEWEST_JUDGED:
            fits &= network("categories").logits(features)[:, 0] > 0
        return [each if has else None for each, has in zip(best.tolist(), fits, strict=True)]

    def nearest(self, vectors: Matrix) -> tuple[NDArray[np.int64], Matrix, NDArray[np.bool_]]:
        """Each segment's nearest category, the features by which that is judged, and whether any is near."""
        by_terms = np.zeros((len(vectors), len(self.bias)), np.float32)
        for category in np.unique(self.owners):
            nearest = np.sort(vectors @ self.terms[self.owners == category].T, axis=1)[:, -_NEAREST_TERMS:]
            by_terms[:, category] = nearest.mean(axis=1)
        both = np.stack([vectors, self.centres[(vectors @ self.centres.T).argmax(axis=1)]])
        own, of_cluster = both @ self.name_vectors.T
        related = (of_cluster >= _LEAST_COSINE * self.statistics[:, -1] ** 0.5) | (own >= 2 * _LEAST_COSINE)
        possible = _within(own - ~related, _SEGMENT_MARGIN)
        best = np.where(possible, vectors @ self.weights.T + self.bias + by_terms, -np.inf).argmax(axis=1)
        centred, statistics = unit(both - self.mean), self.statistics[best]
        features = [
            *np.vecdot(both, self.name_vectors[best]) - statistics[:, 0],
            *np.vecdot(centred, self.prototypes[best]),
            np.vecdot(*centred),
            by_terms[np.arange(len(best)), best],
            np.full(len(best), len(self.terms) > 0),
        ]
        return best, np.column_stack([*features, statistics]), related.any(axis=1)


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


def _sample_features(vectors: Matrix, names: Matrix, centres: Matrix) -> tuple[Matrix, Matrix]:
    """The prototypes and the statistics. A narrow name has a high peak, and a complete list leaves no gap."""
    cosines, mean = vectors @ names.T, vectors.mean(axis=0)
    examples = np.argsort(-cosines, axis=0)[: np.clip(len(vectors) // 20, 2, _EXAMPLES)]
    prototypes = unit(vectors[examples].mean(axis=0) - mean)
    of_clusters = (centres @ names.T)[(vectors @ centres.T).argmax(axis=1)]
    usual = np.quantile(of_clusters, 0.25, axis=0)
    peaks = np.take_along_axis(cosines, examples, axis=0).mean(axis=0) - usual
    shared = [
        np.mean((of_clusters - usual >= _COVERED * (of_clusters.max(axis=0) - usual)).any(axis=1)),
        np.quantile((unit(vectors - mean) @ prototypes.T).max(axis=1), 0.25),
        np.linalg.norm(mean),
        np.log(len(names)),
        _trust(vectors),
    ]
    return prototypes, np.column_stack([usual, peaks, np.tile(np.array(shared), (len(names), 1))]).astype(
        np.float32
    )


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
