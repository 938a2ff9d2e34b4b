"""Give segments their categories, knowing nothing of those but their names and descriptions.

The nearest name is a first guess. A linear model then learns from the surest guesses (self-training).
"""

import math
import warnings
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from perchcast.concepts.batch import unit
from perchcast.settings import Categories
from perchcast.state.store import State
from perchcast.text.transcript import Transcript

if TYPE_CHECKING:
    from perchcast.vectors.embedder import Embedder

Matrix = NDArray[np.float32]

_KEY = "categories"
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

    @classmethod
    def learn(cls, vectors: Matrix, names: Matrix) -> "Classifier":
        """From a sample's unit vectors, and what `name_vectors` gave."""
        centres = _cluster_centres(vectors)
        cosines = centres @ names.T
        needed = np.maximum(_MIN_COSINE, _MIN_SHARE_OF_BEST * cosines.max(axis=0))
        fits = (cosines >= needed * _trust(vectors) ** 0.5).any(axis=1)
        by_name = cls(names, *_first_guess(vectors, names), centres, fits)
        known = vectors[by_name._has_category(vectors)]
        possible = _within(cosines, _CLUSTER_MARGIN)[(known @ centres.T).argmax(axis=1)]
        weights, bias = by_name.weights, by_name.bias
        for _ in range(_ROUNDS if len(known) else 0):
            rows, targets = _surest(known @ weights.T + bias, possible)
            weights, bias = _ridge(known[rows], targets)
            weights, bias = weights + _NAME_WEIGHT * by_name.weights, bias + _NAME_WEIGHT * by_name.bias
        return cls(names, weights.astype(np.float32), bias.astype(np.float32), centres, fits)

    def predict(self, vectors: Matrix) -> list[int | None]:
        """Each segment's place on the list, or None where no category fits."""
        possible = _within(vectors @ self.name_vectors.T, _SEGMENT_MARGIN)
        best = np.where(possible, vectors @ self.weights.T + self.bias, -np.inf).argmax(axis=1).tolist()
        return [each if has else None for each, has in zip(best, self._has_category(vectors), strict=True)]

    def _has_category(self, vectors: Matrix) -> NDArray[np.bool_]:
        in_fitting_cluster = self.fits[(vectors @ self.centres.T).argmax(axis=1)]
        return in_fitting_cluster | ((vectors @ self.name_vectors.T).max(axis=1) >= _SURE_COSINE)

    @staticmethod
    def save(classifier: "Classifier | None", state: State) -> None:
        if classifier:
            state.arrays.set(_KEY, asdict(classifier))
        elif state.arrays.get(_KEY):
            state.arrays.delete(_KEY)

    @classmethod
    def load(cls, state: State) -> "Classifier | None":
        return cls(**arrays) if (arrays := state.arrays.get(_KEY)) else None


def name_vectors(categories: Categories, embedder: "Embedder") -> Matrix:
    """Each category as the mean word vector of its name and description.

    "World news" is nearer to reports than "World" is. A multilingual model reads that word in any company.
    """
    texts = [f"{name} news: {description}".rstrip(": ") for name, description in categories]
    embedded = [embedder.embed([Transcript(id="name", text=text)])[0] for text in texts]
    return unit(np.stack([each.vectors.sum(axis=0, dtype=np.float32) for each in embedded]))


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
