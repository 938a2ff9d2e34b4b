"""Show committed work in the metrics and the log."""

import logging
import time

from perchcast.engine.pipeline import Engine
from perchcast.records import Assignment, Mention, Story, Topic
from perchcast.state.store import State
from perchcast_stream.metrics.series import MOST_SOURCES, RECENT_STORIES, TreeMetrics
from perchcast_stream.metrics.sources import habits
from perchcast_stream.writer.intake import Batch

log = logging.getLogger(__name__)

_SOURCES_SECONDS = 3600  # how often the habits of the sources are looked up


class Tally:
    """Counts from the moment that a state is opened."""

    def __init__(self, state: State, engine: Engine, metrics: TreeMetrics) -> None:
        self._state, self._engine, self._metrics = state, engine, metrics
        for row in reversed(state.stories.latest_news(RECENT_STORIES)):
            if story := row.last_record():
                metrics.newsroom.show(story, row.updated)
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
            elif isinstance(record, Story):
                metrics.newsroom.show(record)
        metrics.stories.inc(stats.stories - self._stories)
        self._stories = stats.stories
        mentioned = [record.watch for record in batch.records if isinstance(record, Mention)]
        metrics.mentions.inc(len(mentioned))
        metrics.engine.stats = stats
        metrics.newsroom.update(stats, self._engine.meter.take_volume(), mentioned)
        if now >= self._sources_due:
            self._sources_due = now + _SOURCES_SECONDS
            metrics.newsroom.choose_sources(habits(self._state, now, MOST_SOURCES))
        if any(isinstance(record, Topic) for record in batch.records):
            log.info("Generation %d has %d topics", stats.generation, len(stats.labels))
