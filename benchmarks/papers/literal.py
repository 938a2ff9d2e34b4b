"""Bag of Concepts exactly as Villatoro-Tello et al. (2020) give it, to compare with what the service does."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from sklearn.cluster import KMeans
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.preprocessing import normalize

from perchcast.concepts.batch import SegmentBatch
from perchcast.concepts.sources import fit_concepts, frequent_terms, gibbs_lda, online_lda
from perchcast.concepts.terms import TermConcepts, count_terms, terms_of
from perchcast.settings import ConceptSource, Settings
from perchcast.study.grid import Cell, Study, Trial
from perchcast.topics.space import Matrix
from perchcast.vectors.model import ModelInfo


def literal_concepts(batch: SegmentBatch, settings: Settings, model: ModelInfo, resolution: int) -> Matrix:
    """Each segment's concepts, for plain KMeans: no damped counts or axes, and no square roots."""
    documents = terms_of(batch, settings.concepts.startswith("tree-"))
    vocabulary = frequent_terms(documents)
    counts = count_terms(documents, {term: column for column, term in enumerate(vocabulary)})
    match settings.concepts:
        case "lda" | "tree-lda":
            known = counts.sum(axis=1) > 0  # tomotopy leaves the others out
            shares = np.full((len(batch), resolution), 1 / resolution, np.float32)
            fitted = gibbs_lda(documents, vocabulary, resolution, settings.seed)
            shares[known] = [each.get_topic_dist() for each in fitted.docs]
            return shares
        case "online-lda":
            return online_lda(documents, vocabulary, resolution, settings.seed).transform(counts)
        case "lsa" | "tree-lsa":
            axes = TruncatedSVD(min(resolution, len(vocabulary)), random_state=settings.seed)
            return axes.fit_transform(TfidfTransformer().fit_transform(counts))
    [concepts] = fit_concepts(batch, settings, model, [resolution])
    if isinstance(concepts, TermConcepts):
        return normalize(counts @ concepts.matrix, "l1")
    return concepts.describe(batch)


def literal_trials(
    study: Study, source: ConceptSource, resolutions: Sequence[int], counts: Sequence[int], seed: int
) -> Iterator[Trial]:
    """As `Study.trials`, with plain KMeans on the concepts as they are."""
    settings = replace(study.settings, concepts=source, seed=seed)
    for resolution in resolutions:
        points = literal_concepts(study.batch, settings, study.model, resolution)
        for count in counts:
            groups = KMeans(count, n_init=10, random_state=seed).fit_predict(points)
            yield study.trial(Cell(source, resolution, count), points, groups)
