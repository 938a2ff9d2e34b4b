"""BERTopic, set up as its documentation describes, on the model that Perchcast uses."""

from pathlib import Path

import numpy as np
from bertopic import BERTopic
from bertopic.dimensionality import BaseDimensionalityReduction
from bertopic.vectorizers import OnlineCountVectorizer
from sentence_transformers import SentenceTransformer
from sklearn.cluster import MiniBatchKMeans
from sklearn.decomposition import IncrementalPCA
from sklearn.feature_extraction.text import CountVectorizer
from umap import UMAP

from benchmarks import corpora
from perchcast.text.stopwords import stop_words
from perchcast.vectors.model import default_model

BATCH = 200


class _SteadyPCA(IncrementalPCA):
    """Its output turns to float64 from the second batch on, which MiniBatchKMeans refuses."""

    def transform(self, X: np.ndarray) -> np.ndarray:
        return super().transform(X).astype(np.float64)


def encoder(name: str) -> SentenceTransformer:
    return SentenceTransformer(default_model(corpora.language(name)), device="cpu")


def sentence_vectors(data: Path, name: str) -> np.ndarray:
    """What BERTopic would embed, kept between runs. Like BERTopic, it cuts long texts off."""
    file = corpora.CACHE / f"{name}-sentences.npy"
    if not file.exists():
        np.save(file, encoder(name).encode([row["text"] for row in corpora.rows(data, name)]))
    return np.load(file)


def online(
    name: str, texts: list[str], source: SentenceTransformer | np.ndarray, topics: int, seed: int
) -> tuple[BERTopic, np.ndarray]:
    """The online recipe, and each text's topic as emitted. `source` is an encoder, or the texts' vectors."""
    vectors = source if isinstance(source, np.ndarray) else None
    model = BERTopic(
        language=_language(name),
        embedding_model=source if vectors is None else None,
        umap_model=_SteadyPCA(n_components=5),
        hdbscan_model=MiniBatchKMeans(topics, random_state=seed),
        vectorizer_model=OnlineCountVectorizer(stop_words=_stop_words(name), decay=0.01),
    )
    emitted = []
    for first in range(0, len(texts), BATCH):
        part = slice(first, first + BATCH)
        emitted += model.partial_fit(texts[part], None if vectors is None else vectors[part]).topics_
    return model, np.array(emitted)


def in_batch(name: str, texts: list[str], vectors: np.ndarray, seed: int) -> tuple[BERTopic, np.ndarray]:
    """The defaults, seeded, and with stop words so that its labels compare. Outliers are one more topic."""
    model = BERTopic(
        language=_language(name),
        umap_model=UMAP(n_neighbors=15, n_components=5, min_dist=0.0, metric="cosine", random_state=seed),
        vectorizer_model=CountVectorizer(stop_words=_stop_words(name)),
    )
    return model, np.array(model.fit_transform(texts, vectors)[0])


def zero_shot(name: str, texts: list[str], vectors: np.ndarray, names: list[str]) -> list[str]:
    """Each text's topic name. With no least similarity, no text goes without one, which scores best."""
    model = BERTopic(
        language=_language(name),
        embedding_model=encoder(name),
        umap_model=BaseDimensionalityReduction(),  # nothing is left to cluster
        zeroshot_topic_list=names,
        zeroshot_min_similarity=-1,
    )
    found = model.fit_transform(texts, vectors)[0]
    return [model.topic_labels_[topic] for topic in found]


def top_words(model: BERTopic) -> list[list[str]]:
    return [[word for word, _ in words] for topic, words in model.get_topics().items() if topic >= 0]


def _language(name: str) -> str:
    return "english" if corpora.language(name) == "en" else "multilingual"  # "english" strips accents


def _stop_words(name: str) -> list[str]:
    return sorted(stop_words(corpora.language(name)))
