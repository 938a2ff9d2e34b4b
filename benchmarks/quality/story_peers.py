"""Other ways to group texts by event. Each is run at several settings, so that its best can be reported."""

from collections.abc import Iterator

import numpy as np
from bertopic import BERTopic
from bertopic.dimensionality import BaseDimensionalityReduction
from river.cluster import TextClust
from river.feature_extraction import BagOfWords
from umap import UMAP

from benchmarks import corpora, peers
from perchcast.text.lexicon import stop_words

Groupings = Iterator[tuple[str, np.ndarray]]


def cluster(name: str, texts: list[str]) -> Groupings:
    """Each peer and setting, with the group that it gives each text."""
    file = corpora.CACHE / f"{name}-{len(texts)}-sentences.npy"
    if not file.exists():
        np.save(file, peers.encoder(name).encode(texts, normalize_embeddings=True))
    vectors = np.load(file)
    for threshold in (0.3, 0.4, 0.5, 0.6, 0.7, 0.8):
        yield f"one pass at {threshold}", one_pass(vectors, threshold)
    yield from in_batch(texts, vectors)
    for radius in (0.7, 0.85):
        yield f"TextClust at {radius}", text_clust(texts, radius)


def one_pass(vectors: np.ndarray, threshold: float) -> np.ndarray:
    """Each vector joins the nearest centroid if their cosine reaches the threshold, or founds a group."""
    sums, centroids, groups, found = np.zeros_like(vectors), np.zeros_like(vectors), [], 0
    for vector in vectors:
        cosines = centroids[:found] @ vector
        group = int(cosines.argmax()) if found and cosines.max() >= threshold else found
        found = max(found, group + 1)
        sums[group] += vector
        centroids[group] = sums[group] / np.linalg.norm(sums[group])
        groups.append(group)
    return np.array(groups)


def in_batch(texts: list[str], vectors: np.ndarray) -> Groupings:
    """BERTopic, which sees all texts at once. Each outlier is a group of its own."""
    reduced = UMAP(
        n_neighbors=15, n_components=5, min_dist=0.0, metric="cosine", random_state=0
    ).fit_transform(vectors)
    for size in (3, 10, 25):
        model = BERTopic(umap_model=BaseDimensionalityReduction(), min_topic_size=size)
        topics = np.array(model.fit_transform(texts, reduced)[0])
        yield f"BERTopic from {size} texts", np.where(topics < 0, len(texts) + np.arange(len(texts)), topics)


def text_clust(texts: list[str], radius: float) -> np.ndarray:
    """The micro-cluster of each text, once it has been learned. Nothing fades, so no story is forgotten."""
    model = TextClust(radius=radius, real_time_fading=False, fading_factor=0, tgap=10**9)
    words, groups = BagOfWords(stop_words=stop_words("en")), []
    for place, text in enumerate(texts):
        model.learn_one(bag := words.transform_one(text))
        taken = model.predict_one(bag) if bag else None
        groups.append(len(texts) + place if taken is None else taken)
    return np.array(groups)
