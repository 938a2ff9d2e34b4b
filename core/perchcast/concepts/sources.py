"""Fit concepts from any source: the four of Villatoro-Tello et al. (2020), and those that use the tree."""

import importlib
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import lru_cache, partial
from itertools import chain
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.cluster import KMeans
from sklearn.decomposition import LatentDirichletAllocation
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from perchcast.concepts.batch import SegmentBatch, unit
from perchcast.concepts.contextual import ContextualConcepts
from perchcast.concepts.joint import JointConcepts
from perchcast.concepts.terms import TermConcepts, count_terms, damped, terms_of
from perchcast.errors import PerchcastError
from perchcast.settings import Settings
from perchcast.text.transcript import Transcript
from perchcast.vectors.model import ModelInfo

Matrix = NDArray[np.float32]
_VOCABULARY = 10_000  # as in the paper's tf-idf baseline
_GIBBS_SWEEPS, _ONLINE_PASSES = 300, 10
_JOINT_AXES = 50


Concepts = JointConcepts | ContextualConcepts | TermConcepts


def fit_concepts(
    batch: SegmentBatch,
    settings: Settings,
    model: ModelInfo,
    resolutions: Iterable[int],
    before: np.ndarray | None = None,
) -> Iterator[Concepts]:
    """Concepts at each resolution, or fewer where the text is too little for so many.

    `before` is each segment's strongest concept in the previous generation.
    """
    fit: Callable[[int], Concepts]
    if settings.concepts == "contextual":
        fit = partial(ContextualConcepts.fit, batch, seed=settings.seed)
    elif settings.concepts == "joint":
        lsa = _terms_fitter(batch, replace(settings, concepts="tree-lsa"), model)(_JOINT_AXES)
        fit = partial(JointConcepts.fit, batch, lsa, seed=settings.seed, before=before)
    else:
        fit = _terms_fitter(batch, settings, model)
    for resolution in resolutions:
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # copies of one text
            concepts = fit(resolution)
        yield concepts


def _terms_fitter(batch: SegmentBatch, settings: Settings, model: ModelInfo) -> Callable[[int], TermConcepts]:
    over_leaves = settings.concepts.startswith("tree-")
    documents = terms_of(batch, over_leaves)
    vocabulary = frequent_terms(documents)
    match settings.concepts:
        case "lda" | "tree-lda":
            matrix = partial(_lda, documents, vocabulary)
        case "online-lda":
            matrix = partial(_online_lda, documents, vocabulary)
        case "lsa" | "tree-lsa":
            matrix = partial(_lsa, documents, vocabulary)
        case "fasttext":
            vectors = fasttext_vectors(documents, vocabulary, settings.fasttext_vectors, settings.seed)
            matrix = partial(clustered, vectors)
        case _:
            matrix = partial(clustered, single_word_vectors(tuple(vocabulary), model))
    return lambda resolution: TermConcepts.of(
        vocabulary, matrix(min(resolution, len(vocabulary)), settings.seed), over_leaves
    )


def frequent_terms(documents: list[list[str]]) -> list[str]:
    """The terms that stand in the most documents."""
    spread = Counter(chain.from_iterable(map(dict.fromkeys, documents)))
    return [term for term, _ in spread.most_common(_VOCABULARY)]


def clustered(vectors: Matrix, count: int, seed: int) -> Matrix:
    """Each word belongs wholly to its KMeans cluster; one without a vector belongs to none."""
    known = vectors.any(axis=1)
    if not known.any():
        raise PerchcastError("--fasttext-vectors holds none of the text's words; is it in this language?")
    count = min(count, len(np.unique(vectors[known], axis=0)))
    matrix = np.zeros((len(vectors), count), np.float32)
    matrix[
        known, KMeans(count, n_init=1, max_iter=30, random_state=seed).fit_predict(unit(vectors[known]))
    ] = 1
    return matrix


def fasttext_vectors(
    documents: list[list[str]], vocabulary: list[str], file: Path | None, seed: int
) -> Matrix:
    """From the user's pretrained file, or else trained on the documents."""
    models = extra("gensim.models", "fasttext")
    if file is None:
        trained = models.FastText(
            documents, sg=1, min_count=1, epochs=5, bucket=100_000, workers=1, seed=seed
        ).wv
    else:
        load = (
            models.fasttext.load_facebook_vectors
            if ".bin" in file.suffixes
            else models.KeyedVectors.load_word2vec_format
        )
        try:
            trained = load(str(file))
        except (ValueError, EOFError, NotImplementedError, AssertionError) as error:
            raise PerchcastError(f"{file} is not a FastText .bin or .vec file ({error})") from error
    absent = np.zeros(trained.vector_size, np.float32)
    return np.stack([trained[word] if word in trained else absent for word in vocabulary])  # noqa: SIM401


@lru_cache(1)  # a study asks again for each seed
def single_word_vectors(vocabulary: tuple[str, ...], model: ModelInfo) -> Matrix:
    """What the encoder makes of each word with no context."""
    from perchcast.vectors.embedder import Embedder

    embedded = Embedder.of(model).embed([Transcript(id=word, text=word) for word in vocabulary])
    return np.stack([each.vectors.sum(axis=0) for each in embedded]).astype(np.float32)


def gibbs_lda(documents: list[list[str]], vocabulary: list[str], count: int, seed: int) -> Any:
    """A tomotopy model, fitted by Gibbs sampling as the paper's Mallet is."""
    lda = extra("tomotopy", "lda").LDAModel(k=count, seed=seed)
    known = set(vocabulary)
    for document in documents:
        lda.add_doc(list(filter(known.__contains__, document)))
    lda.train(_GIBBS_SWEEPS, workers=1)
    return lda


def online_lda(
    documents: list[list[str]], vocabulary: list[str], count: int, seed: int
) -> LatentDirichletAllocation:
    """Fitted by online variational Bayes (Hoffman et al., 2010)."""
    lda = LatentDirichletAllocation(
        count, learning_method="online", max_iter=_ONLINE_PASSES, random_state=seed
    )
    return lda.fit(count_terms(documents, {term: column for column, term in enumerate(vocabulary)}))


def _online_lda(documents: list[list[str]], vocabulary: list[str], count: int, seed: int) -> Matrix:
    return normalize(online_lda(documents, vocabulary, count, seed).components_.T, "l1")


def _lda(documents: list[list[str]], vocabulary: list[str], count: int, seed: int) -> Matrix:
    """Each term's probability of coming from each concept."""
    lda = gibbs_lda(documents, vocabulary, count, seed)
    joint = (
        np.stack([lda.get_topic_word_dist(topic) for topic in range(count)], axis=1)
        * lda.get_count_by_topics()
    )
    row_of = {term: row for row, term in enumerate(lda.used_vocabs)}
    return normalize(joint[[row_of[term] for term in vocabulary]], "l1")


def _lsa(documents: list[list[str]], vocabulary: list[str], count: int, seed: int) -> Matrix:
    counts = count_terms(documents, {term: column for column, term in enumerate(vocabulary)})
    rarity = 1 + np.log((1 + len(documents)) / (1 + (counts > 0).sum(axis=0)))
    weighted = normalize((damped(counts) * rarity).tocsr())
    return (
        rarity[:, None]
        * randomized_svd(weighted, min(count, len(documents)), n_iter=3, random_state=seed)[2].T
    )


def extra(module: str, name: str) -> ModuleType:
    """Import a library that only an optional extra installs."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise PerchcastError(
            f'this needs {module.partition(".")[0]}: run pip install ".[{name}]" in a clone'
        ) from error
