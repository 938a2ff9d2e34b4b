"""Show committed work in the metrics and the log."""

import logging
import time
from collections import Counter

from perchcast.engine.pipeline import Engine
from perchcast.records import Assignment, Mention, Topic
from perchcast.state.store import State
from perchcast_stream.metrics.series import TreeMetrics
from perchcast_stream.metrics.sources import MOST_SOURCES, habits
from perchcast_stream.writer.intake import Batch

log = logging.getLogger(__name__)

_SOURCES_SECONDS = 3600  # how often the habits of the sources are looked up


class Tally:
    """Counts from the moment that a state is opened."""

    def __init__(self, state: State, engine: Engine, metrics: TreeMetrics) -> None:
        self._state, self._engine, self._metrics = state, engine, metrics
        metrics.newsroom.tree_id, metrics.newsroom.folder = engine.tree_id, state.folder
        self._stories, self._sources_due = 0, 0.0

    def count(self, batch: Batch) -> None:
        metrics, stats, now = self._metrics, self._engine.stats(), time.time()
        metrics.transcripts.inc(batch.transcripts)
        metrics.replays.inc(batch.replays)
        metrics.passages.inc(len(batch.passages))
        for stamp in batch.stamps:
            metrics.delay.observe(max(0, now - stamp / 1000))
        for rejection, _ in batch.rejections:
            metrics.rejections.labels(rejection.reason).inc()
        for record in batch.records:
            if isinstance(record, Assignment):
                metrics.assignments.labels(record.status).inc()
        metrics.stories.inc(stats.stories - self._stories)
        self._stories = stats.stories
        mentioned = _new_mentions([record for record in batch.records if isinstance(record, Mention)])
        metrics.mentions.inc(len(mentioned))
        metrics.engine.stats = stats
        metrics.newsroom.update(stats, volume := self._engine.meter.take_volume(), mentioned)
        if now >= self._sources_due:
            self._sources_due = now + _SOURCES_SECONDS
            metrics.sources.choose(habits(self._state, now, MOST_SOURCES))
        for source, counts in self._engine.meter.take_sources().items():
            metrics.sources.add(source, counts)
        for each in volume:
            metrics.sources.add(each.source, {"seconds": each.seconds})
        for rejection, _ in batch.rejections:
            metrics.sources.add(rejection.source, {"rejected": 1})
        if any(isinstance(record, Topic) for record in batch.records):
            log.info("Generation %d has %d topics", stats.generation, len(stats.labels))


def _new_mentions(records: list[Mention]) -> list[str | None]:
    """The watch of each. A correction counts only for the mentions that it adds to those that it retracts."""
    sent, retracted = (
        Counter((each.watch, each.id) for each in records if each.retracted is kind) for kind in (False, True)
    )
    return [watch for watch, _ in (sent - retracted).elements()]
