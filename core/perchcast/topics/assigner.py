"""The current generation of topics: it places segments, and gives way to the next."""

from collections.abc import Sequence
from typing import NamedTuple

import msgspec

from perchcast.codes.arrays import Point
from perchcast.concepts.batch import SegmentBatch
from perchcast.records import Topic
from perchcast.settings import Settings
from perchcast.state.segments import SegmentRow
from perchcast.state.store import State
from perchcast.topics.clustering import Clustering
from perchcast.topics.reclustering import Generation
from perchcast.topics.schedule import Schedule
from perchcast.topics.space import Matrix

CLUSTERING = "clustering"


class PlacedSegment(NamedTuple):
    topic: int
    label: str
    confidence: float
    concepts: Matrix


Placed = Sequence[PlacedSegment]
"""One for each segment, or none before the first clustering."""


class Progress(msgspec.Struct):
    """What the current generation was made from."""

    generation: int = 0
    clustered_segment: int = 0
    sampled: int = 0
    choices: str = ""
    quality: dict[str, float] = {}


class TopicAssigner:
    """`last_segment` is the last number that a segment was given."""

    def __init__(self, state: State, settings: Settings, leaf_points: Point, last_segment: int) -> None:
        self._state, self._settings, self._leaf_points = state, settings, leaf_points
        self.progress = progress = state.notes.get(CLUSTERING, Progress) or Progress()
        self.labels = {topic.topic: topic.label for topic in state.topics.live()}
        self._clustering = Clustering.load(state)
        self.schedule = Schedule(
            settings,
            sampled=progress.sampled,
            waiting=last_segment - progress.clustered_segment,
            outdated=progress.choices not in ("", settings.clustering_choices()),
        )

    def place(self, segments: Sequence[SegmentRow]) -> Placed:
        """Give these rows their topics under the current generation. Nothing is stored."""
        if self._clustering is None or not segments:
            return []
        topics, confidences, concepts = self._clustering.place(SegmentBatch.of(segments, self._leaf_points))
        for segment, topic in zip(segments, ids := topics.tolist(), strict=True):
            segment.topic, segment.generation = topic, self.progress.generation
        return list(
            map(PlacedSegment, ids, [self.labels[each] for each in ids], confidences.tolist(), concepts)
        )

    def adopt(self, generation: Generation, last_segment: int) -> list[Topic]:
        """Switch to what `recluster` returned, and give the topics to publish."""
        progress = self.progress
        progress.choices = self._settings.clustering_choices()
        progress.clustered_segment = generation.last_segment
        if generation.clustering is not None:
            progress.generation, progress.sampled = generation.number, generation.sampled
            progress.quality = generation.quality
            self._clustering = generation.clustering
            self._clustering.save(self._state)
            self._state.topics.put(generation.topics)
            self.labels = {topic.topic: topic.label for topic in self._state.topics.live()}
        self.schedule.restart(progress.sampled, last_segment - progress.clustered_segment)
        self._state.notes.set(CLUSTERING, progress)
        return generation.topics
