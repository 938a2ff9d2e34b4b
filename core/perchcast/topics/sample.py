"""The bounded sample that a re-clustering works on."""

import json
from typing import NamedTuple

import numpy as np

from perchcast.concepts.passages import Passages
from perchcast.state import published
from perchcast.state.database import Database
from perchcast.state.segments import select_segments
from perchcast.topics.clustering import Clustering
from perchcast.topics.space import Ints, Matrix

ANCHORS = 50


class Sample(NamedTuple):
    """Segments, how many each stands for, and their topics and strongest concepts as they were."""

    passages: Passages
    weights: Matrix
    before: Ints | None = None
    concepts_before: Ints | None = None


def draw_sample(db: Database, size: int, previous: Clustering | None) -> Sample | None:
    """The latest segments, plus the anchors of each topic that has gone silent among them.

    Anchors weigh as much as their topic has lost, so it keeps its centre, id and words until retention ends.
    """
    latest = select_segments(db, "ORDER BY segment DESC LIMIT ?", size)[::-1]
    if not latest:
        return None
    passages, weights = Passages.of(latest, db), np.ones(len(latest), np.float32)
    if previous is None:
        return Sample(passages, weights)
    before, _, concepts = previous.place(passages)
    segments = list(latest)
    for topic in published.topics(db):
        heard, usual = (
            np.count_nonzero(before == topic.topic),
            min(topic.size, len(latest) / len(previous.ids)),
        )
        numbers = previous.anchors[previous.anchors[:, 0] == topic.topic, 1]
        if 2 * heard < usual and (
            anchors := select_segments(
                db, "WHERE segment IN (SELECT value FROM json_each(?))", json.dumps(numbers.tolist())
            )
        ):
            segments += anchors
            weights = np.append(weights, np.full(len(anchors), (usual - heard) / len(anchors), np.float32))
            before = np.append(before, np.full(len(anchors), topic.topic))
    if len(segments) > len(latest):
        passages = Passages.of(segments, db)
        concepts = previous.concepts.describe(passages)
    return Sample(passages, weights, before, concepts.argmax(axis=1))
