"""BERTopic, set up as its documentation describes, on the model that Perchcast uses."""

import os
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise, starmap
from pathlib import Path

import numpy as np
from bertopic import BERTopic
from bertopic.backend import BaseEmbedder
from bertopic.dimensionality import BaseDimensionalityReduction
from bertopic.vectorizers import OnlineCountVectorizer
from sentence_transformers import SentenceTransformer
from sklearn.cluster import KMeans, MiniBatchKMeans
from sklearn.decomposition import IncrementalPCA
from sklearn.feature_extraction.text import CountVectorizer
from tokenizers import Tokenizer
from umap import UMAP

from benchmarks import corpora
from perchcast.concepts.batch import unit
from perchcast.text.lexicon import stop_words
from perchcast.text.transcript import Transcript
from perchcast.vectors.embedder import Embedder
from perchcast.vectors.manifest import GRAPH, TOKENIZER
from perchcast.vectors.model import default_model
from perchcast.vectors.onnx_encoder import OnnxEncoder
from perchcast.vectors.prepared import prepare

BATCH = 200
FIRST_BATCH = 1000  # Perchcast too sees this many before it assigns any
_LONGEST_PIECES, _PIECES_AT_ONCE = 256, 640


class _SteadyPCA(IncrementalPCA):
    """Its output turns to float64 from the second batch on, which MiniBatchKMeans refuses."""

    def transform(self, X: np.ndarray) -> np.ndarray:
        return super().transform(X).astype(np.float64)


class Int8Encoder(BaseEmbedder):
    """Sentence vectors from Perchcast's own int8 graph, with its batches of like length and its threads."""

    def __init__(self, name: str) -> None:
        super().__init__()
        folder, manifest = prepare(default_model(corpora.language(name)))
        self._tokenizer, self._pad = Tokenizer.from_file(str(folder / TOKENIZER)), manifest.pad
        self._tokenizer.enable_truncation(_LONGEST_PIECES)
        self._graph, self._pool = OnnxEncoder(folder / GRAPH), ThreadPoolExecutor(os.cpu_count())

    def embed(self, documents: list[str], verbose: bool = False) -> np.ndarray:
        pieces = [each.ids for each in self._tokenizer.encode_batch(list(documents))]
        order, batches = sorted(range(len(pieces)), key=lambda row: -len(pieces[row])), []
        while (done := sum(map(len, batches))) < len(order):
            rows = max(1, _PIECES_AT_ONCE // len(pieces[order[done]]))
            batches.append([pieces[row] for row in order[done : done + rows]])
        return np.concatenate(list(self._pool.map(self._means, batches)))[np.argsort(order)]

    def _means(self, batch: list[list[int]]) -> np.ndarray:
        mask = np.arange(len(batch[0])) < np.array([[len(row)] for row in batch])
        ids = np.full(mask.shape, self._pad)
        ids[mask] = np.concatenate(batch)
        return unit(np.einsum("ijk,ij->ik", self._graph.run(ids, mask.astype(np.int64)), mask))


class PrunedEncoder(BaseEmbedder):
    """Means of Perchcast's own word vectors, which have its pruned graph and its cache of repeats."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self._embedder = Embedder(language=(language := corpora.language(name)))
        self._language = language

    def embed(self, documents: list[str], verbose: bool = False) -> np.ndarray:
        items = self._embedder.embed(
            [Transcript(id="", text=text, language=self._language) for text in documents]
        )
        return unit(np.stack([each.vectors.sum(axis=0, dtype=np.float32) for each in items]))


def batches(count: int) -> list[slice]:
    return list(starmap(slice, pairwise([0, *range(FIRST_BATCH, count, BATCH), count])))


def mini_batch_kmeans(parts: Iterable[np.ndarray], topics: int, seed: int) -> np.ndarray:
    """On whole sentence vectors: each text's cluster as emitted. It starts from KMeans' best of ten."""
    model, emitted = None, []
    for vectors in parts:
        if model is None:
            centres = KMeans(topics, n_init=10, random_state=seed).fit(vectors).cluster_centers_
            model = MiniBatchKMeans(topics, init=centres, n_init=1, random_state=seed)
        emitted += model.partial_fit(vectors).predict(vectors).tolist()
    return np.array(emitted)


def encoder(name: str) -> SentenceTransformer:
    return SentenceTransformer(default_model(corpora.language(name)), device="cpu")


def sentence_vectors(data: Path, name: str) -> np.ndarray:
    """What BERTopic would embed, kept between runs. Like BERTopic, it cuts long texts off."""
    file = corpora.CACHE / f"{name}-sentences.npy"
    if not file.exists():
        np.save(file, encoder(name).encode([row["text"] for row in corpora.rows(data, name)]))
    return np.load(file)


def online(
    name: str, texts: list[str], source: BaseEmbedder | np.ndarray, topics: int, seed: int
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
    for part in batches(len(texts)):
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
