"""How likely a segment is to be on a watch's subject, from a description and a user's answers.

The segments that best fit the description are taken as examples (pseudo-relevance feedback), and one fitted
logistic regression gives a prior from the cosines with both. Answers move it through a Gaussian-process
classifier, by Laplace's approximation (Rasmussen and Williams, 2006, chapter 3). Its kernel is linear in the
features but for its term in time, so a model is a few vectors.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import expit

from perchcast.concepts.batch import unit
from perchcast.fitted import network
from perchcast.text.zones import DAY
from perchcast.watches.features import TERMS, FeatureMatrix, weighted_terms
from perchcast.watches.meaning import Subject

Floats = NDArray[np.floating]

# All were tuned on January's TV, with `benchmarks.quality.teaching --month january`.
_EXAMPLES, _FULL_WORDS = 8, 200  # a segment with fewer content words is a poorer example
# Where the best examples' vectors have a lower cosine with the description's, the subject may not have aired.
_STRONGEST, _FULL_STRENGTH = 3, 0.35
_LEAST_EXAMPLE = 0.6  # of the best one's score
_CONSTANT, _SIMILARITY, _TIME, _TIME_DAYS = 2, 20, 2, 2  # the kernel's weights
_SEED_TERMS, _SEED_LENGTH = 5, 0.5  # a storyline's commonest stems and its mean stand in for a description
_CENTRE_PRIOR = 20  # pulls the centre of a few segments towards zero, or it would cancel them
_NEWTON_STEPS, _STEP, _LEAST_CURVATURE = 25, 0.7, 0.02
_WRONG_ANSWERS, _ASKING_AGAIN = 0.1, 0.3  # how often users err; the worth of a second answer beside a first


@dataclass(frozen=True)
class Model:
    """`weights` over `terms`, and `vectors`, have a row each for the description, examples and answers."""

    terms: NDArray[np.int32]
    weights: Floats
    vectors: Floats
    centre: Floats
    answer_times: Floats
    answer_weights: Floats
    examples: NDArray[np.int64]
    example_scores: Floats
    strength: Floats
    """How well the best examples fit the description; an array of one."""


class Scorer:
    """Scores segments for many models at once. Each has the language of its description."""

    def __init__(self, models: Sequence[Model], languages: Sequence[str]) -> None:
        self._models, self._languages = models, np.array(languages)
        rows = [(each.terms[own != 0], own[own != 0]) for each in models for own in each.weights]
        terms, weights = map(np.concatenate, zip(*rows, strict=True))
        bounds = np.cumsum([0, *(len(own) for own, _ in rows)], dtype=np.int32)
        self._weights = sparse.csr_array((weights, terms, bounds), (len(rows), TERMS)).T.tocsr()
        self._vectors, self._centres = (
            np.stack([m.vectors for m in models]),
            np.stack([m.centre for m in models]),
        )
        self._strengths = np.concatenate([each.strength for each in models])

    def cosines(self, segments: FeatureMatrix) -> tuple[Floats, Floats]:
        """By stems and by centred mean vectors: for each of a model's three rows, segments × models."""
        shape, means, centres = (len(segments.means), len(self._models), 3), segments.means, self._centres
        lengths = np.sqrt(np.maximum(1 - 2 * means @ centres.T + np.vecdot(centres, centres), 1e-6))
        products = (means @ self._vectors.reshape(-1, means.shape[1]).T).reshape(shape)
        by_vector = (products - np.vecdot(self._vectors, centres[:, None])) / lengths[:, :, None]
        by_stems = (segments.terms @ self._weights).toarray().reshape(shape)
        return np.moveaxis(by_stems, 2, 0), np.moveaxis(by_vector, 2, 0)

    def prior_features(self, by_stems: Floats, by_vector: Floats) -> Floats:
        """What `benchmarks.fitting.watches` weighs."""
        strengths = np.broadcast_to(self._strengths, by_vector[0].shape)
        return np.stack([np.sqrt(by_stems[0]), by_vector[0], by_stems[1] + by_vector[1], strengths], axis=-1)

    def logits(self, segments: FeatureMatrix) -> tuple[Floats, Floats]:
        """Segments × models; also how good an example each would be."""
        by_stems, by_vector = self.cosines(segments)
        is_translated = segments.languages[:, None] != self._languages
        by_stems[0] = np.where(is_translated, _stems_like(by_stems[0], by_vector[0]), by_stems[0])
        features = self.prior_features(by_stems, by_vector)
        logits = network("watches").logits(features)[..., 0] + by_stems[2] + by_vector[2]
        for column, model in enumerate(self._models):
            if len(model.answer_times):
                logits[:, column] += _by_time(segments.times, model.answer_times) @ model.answer_weights
        return logits, (2 * by_stems[0] + by_vector[0]) * _fullness(segments)[:, None]


def describe(subject: Subject, segments: FeatureMatrix, seeds: NDArray[np.bool_]) -> Model:
    """The prior's model. `seeds` are known to be on the subject; with no description, the examples too."""
    centre = segments.means.sum(axis=0) / (len(seeds) + _CENTRE_PRIOR)
    centred, fullness = unit(segments.means - centre), _fullness(segments)
    stems = np.zeros((3, TERMS), np.float32)
    if subject.words:
        terms, weights = weighted_terms(subject.words, subject.language)
        stems[0, terms] = weights
        direction = unit(np.frombuffer(subject.mean, np.int8).astype(np.float32))
    else:
        summed = (seeds * fullness) @ segments.terms
        terms = np.argpartition(-summed, _SEED_TERMS)[:_SEED_TERMS].astype(np.int32)
        stems[0, terms], direction = unit(summed[terms]), _SEED_LENGTH * unit((seeds * fullness) @ centred)
    by_stems, by_vector = segments.terms @ stems[0], centred @ direction
    by_stems = np.where(segments.languages == subject.language, by_stems, _stems_like(by_stems, by_vector))
    scores = (2 * by_stems + by_vector) * (True if subject.words else seeds)
    best = np.argsort(-scores * fullness, kind="stable")[:_EXAMPLES]
    best = best[scores[best] > max(0, _LEAST_EXAMPLE * scores[best].max())]
    stems[1], mean = segments.terms[best].sum(axis=0), centred[best].sum(axis=0)
    length = 2 * np.sqrt((stems[1] @ stems[1] + mean @ mean) / 2) + 1e-9  # stems and vector each give half
    stems[1] /= length
    terms, none = np.flatnonzero(stems.any(axis=0)).astype(np.int32), np.empty(0)
    vectors = np.stack([direction, mean / length, 0 * mean], dtype=np.float32)
    strongest = best[np.argsort(-scores[best])[:_STRONGEST]]
    strength = by_vector[strongest].sum(keepdims=True) / max(1, len(strongest))
    strength = np.minimum(strength + (seeds.any() or not subject.words), _FULL_STRENGTH)
    examples = segments.segments[best], (scores * fullness)[best]
    return Model(terms, stems[:, terms], vectors, centre, none, none, *examples, strength)


def teach(model: Model, language: str, answered: FeatureMatrix, yes: Sequence[bool]) -> tuple[Model, Floats]:
    """The model after these answers, and the worth of asking each again: high if the rest contradict it."""
    prior, targets = Scorer([model], [language]).logits(answered)[0][:, 0], np.array(yes, float)
    centred = unit(answered.means - model.centre)
    similarity = ((answered.terms @ answered.terms.T).toarray() + centred @ centred.T) / 2
    kernel, weights = _SIMILARITY * similarity + _by_time(answered.times, answered.times), np.zeros(len(yes))
    for _ in range(_NEWTON_STEPS):
        chances = expit(prior + (moved := kernel @ weights))
        curvature = np.maximum(chances * (1 - chances), _LEAST_CURVATURE)
        system = np.eye(len(yes)) + curvature[:, None] * kernel
        weights += _STEP * (np.linalg.solve(system, curvature * moved + targets - chances) - weights)
    variances = 1 / np.diag(np.linalg.inv(kernel + np.diag(1 / curvature))) - 1 / curvature
    left_out = prior + kernel @ weights - weights * variances
    is_wrong = expit(np.log(_WRONG_ANSWERS / (1 - _WRONG_ANSWERS)) - left_out * (2 * targets - 1))
    stems, vectors = np.zeros((3, TERMS), np.float32), model.vectors.copy()
    stems[:, model.terms] = model.weights
    stems[2], vectors[2] = _SIMILARITY / 2 * weights @ answered.terms, _SIMILARITY / 2 * weights @ centred
    terms = np.flatnonzero(stems.any(axis=0)).astype(np.int32)
    learned = replace(model, terms=terms, weights=stems[:, terms], vectors=vectors)
    return replace(learned, answer_times=answered.times, answer_weights=weights), _ASKING_AGAIN * is_wrong


def term_weights(model: Model) -> Mapping[int, float]:
    """How much each stem speaks for the subject."""
    return dict(zip(model.terms.tolist(), model.weights[:2].sum(axis=0).tolist(), strict=True))


def _fullness(segments: FeatureMatrix) -> Floats:
    return np.sqrt(np.minimum(segments.words / _FULL_WORDS, 1))


def _stems_like(by_stems: Floats, by_vector: Floats) -> Floats:
    """Two languages share few stems, so the cosine that goes with the vectors' stands in."""
    return np.maximum(by_stems, np.maximum(by_vector, 0) ** 2)


def _by_time(times: Floats, others: Floats) -> Floats:
    return _CONSTANT + _TIME * np.exp(-np.abs(times[:, None] - others) / (_TIME_DAYS * DAY))
