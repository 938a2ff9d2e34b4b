"""Summarise many word vectors by a few, as Payan and McCallum do before they build a tree."""

from collections.abc import Sequence

import numpy as np
from sklearn.cluster import MiniBatchKMeans

from perchcast.codes.arrays import Point
from perchcast.vectors.windows import quantised

WORDS_AT_ONCE = 10_000  # K-means costs words × centres, so an archive is summarised in parts
_WORDS_PER_CENTRE = 10


def coreset(vectors: Point, words: Sequence[str], seed: int) -> tuple[Point, list[str]]:
    """Mini-Batch K-means centres, each with the word nearest to it."""
    points = vectors.astype(np.float32)
    count = max(1, len(points) // _WORDS_PER_CENTRE)
    fitted = MiniBatchKMeans(
        count, init="random", n_init=1, max_iter=3, batch_size=2048, random_state=seed
    ).fit(points)
    centres = fitted.cluster_centers_[np.unique(fitted.labels_)]
    return quantised(centres), [words[row] for row in (centres @ points.T).argmax(axis=1)]
