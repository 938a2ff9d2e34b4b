"""Show committed work in the metrics and the log."""

import logging
import time

from perchcast.engine import Engine
from perchcast.records import Assignment, Story, Topic
from perchcast.state import published
from perchcast_stream.metrics import RECENT_STORIES, TreeMetrics
from perchcast_stream.tree.intake import Batch

log = logging.getLogger(__name__)


class Tally:
    """Counts from the moment that a state is opened."""

    def __init__(self, engine: Engine, metrics: TreeMetrics) -> None:
        self._engine, self._metrics, db = engine, metrics, engine.db
        self._story = db.value("SELECT coalesce(max(story), -1) FROM stories")
        # Segments are counted once they have a topic, and the pending ones have none yet.
        self._segment = db.value(
            "SELECT coalesce((SELECT min(segment) - 1 FROM segments WHERE topic IS NULL),"
            " (SELECT max(segment) FROM segments), 0)"
        )
        updated = dict(db.query("SELECT story, updated FROM stories"))
        for story in published.stories(db)[-RECENT_STORIES:]:
            metrics.engine.show(story, updated[story.story])

    def count(self, batch: Batch) -> None:
        metrics, now = self._metrics, time.time()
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
                metrics.engine.show(record)
                metrics.stories.inc(record.story > self._story)
                self._story = max(self._story, record.story)
        volume = self._engine.db.query(
            "SELECT topic, count(*), sum(airtime), max(segment) FROM segments NOT INDEXED"
            " WHERE segment > ? AND topic IS NOT NULL GROUP BY topic",
            self._segment,
        ).fetchall()
        self._segment = max([self._segment, *(row[3] for row in volume)])
        stats = self._engine.stats()
        metrics.engine.update(stats, [row[:3] for row in volume])
        if any(isinstance(record, Topic) for record in batch.records):
            log.info("Generation %d has %d topics", stats.generation, len(stats.labels))
