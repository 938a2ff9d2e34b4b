"""The bounded sample that a re-clustering works on."""

from typing import NamedTuple

import numpy as np

from perchcast.concepts.batch import SegmentBatch
from perchcast.state.store import State
from perchcast.topics.clustering import Clustering
from perchcast.topics.space import Ints, Matrix

ANCHORS = 50


class Sample(NamedTuple):
    """Segments, how many each stands for, and their topics and strongest concepts as they were."""

    batch: SegmentBatch
    weights: Matrix
    before: Ints | None = None
    concepts_before: Ints | None = None


def draw_sample(state: State, size: int, previous: Clustering | None) -> Sample | None:
    """The latest segments, plus the anchors of each topic that has gone silent among them.

    Anchors weigh as much as their topic has lost, so it keeps its centre, id and words until retention ends.
    """
    latest = state.segments.latest(size)
    if not latest:
        return None
    batch, weights = SegmentBatch.of(latest, state), np.ones(len(latest), np.float32)
    if previous is None:
        return Sample(batch, weights)
    before, _, concepts = previous.place(batch)
    segments = list(latest)
    for topic in state.topics.live():
        heard, usual = (
            np.count_nonzero(before == topic.topic),
            min(topic.size, len(latest) / len(previous.ids)),
        )
        numbers = previous.anchors[previous.anchors[:, 0] == topic.topic, 1]
        if 2 * heard < usual and (anchors := state.segments.many(numbers.tolist())):
            segments += anchors
            weights = np.append(weights, np.full(len(anchors), (usual - heard) / len(anchors), np.float32))
            before = np.append(before, np.full(len(anchors), topic.topic))
    if len(segments) > len(latest):
        batch = SegmentBatch.of(segments, state)
        concepts = previous.concepts.describe(batch)
    return Sample(batch, weights, before, concepts.argmax(axis=1))
