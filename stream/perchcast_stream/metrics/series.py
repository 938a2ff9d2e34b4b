"""Every Prometheus metric. A process exposes only the groups of the stages that it runs.

Labels are bounded: `topic` and `category` by the live ones, `story`, `watch` and `source` by their
collectors' limits, and the others by fixed lists.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any, get_args

import prometheus_client
from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from perchcast.errors import Reason
from perchcast_stream.metrics.newsroom import NewsroomCollector, WordingCollector
from perchcast_stream.metrics.sources import SourceCollector

if TYPE_CHECKING:
    from perchcast.engine.stats import Stats

_STEP_BUCKETS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 120)
_DELAY_BUCKETS = (0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300, 1800, 10_800)
_QUALITY = {
    "silhouette": "Silhouette of the current clustering, from -1 to 1; higher is better.",
    "calinski_harabasz": "Calinski-Harabasz score of the current clustering; higher is better.",
    "davies_bouldin": "Davies-Bouldin score of the current clustering; lower is better.",
    "stability": "Share of sampled segments that kept their topic id through the last re-clustering.",
}


class ServiceMetrics:
    """What every role reports, beside the standard `process_*` metrics."""

    def __init__(self) -> None:
        prometheus_client.disable_created_metrics()
        self.registry = CollectorRegistry()
        self.public, self.private = CollectorRegistry(), CollectorRegistry()
        """Both hold `registry`. Only `private` has headlines, labels and the names of watches."""
        self.before_scrape: Callable[[], None] = lambda: None
        """It may block."""
        self.public.register(self.registry)
        self.private.register(self.registry)
        ProcessCollector(registry=self.registry)
        self.kafka_up = self.add(Gauge, "kafka_up", "1 if Kafka answered the last question about offsets.")
        self.lag = self.add(
            Gauge,
            "lag_messages",
            "Messages that wait for a stage (embed, tree, captions). Every process reports the whole "
            "deployment's, so take the maximum.",
            ["stage"],
        )
        self.stalled = self.add(
            Gauge,
            "stalled_seconds",
            "How long a stage has had messages waiting and committed none; take the maximum.",
            ["stage"],
        )
        self.steps = self.add(
            Histogram,
            "step_duration_seconds",
            "Time of one batch in a step: embed, send (embed stage); engine, commit, store (tree stage).",
            ["step"],
            buckets=_STEP_BUCKETS,
        )

    def add(self, kind: Any, name: str, text: str, labels: Iterable[str] = (), **more: Any) -> Any:
        """Register `perchcast_<name>`."""
        return kind(f"perchcast_{name}", text, labels, registry=self.registry, **more)


class EmbedMetrics:
    """The embed stage. Work that is repeated after a fault counts again."""

    def __init__(self, service: ServiceMetrics) -> None:
        add, self.steps = service.add, service.steps
        self.messages = add(Counter, "embed_messages_total", "Input messages that this worker passed on.")
        self.words = add(Counter, "embed_words_total", "Content words that this worker embedded.")


class TreeMetrics:
    """The tree stage. It counts only what it has committed."""

    def __init__(self, service: ServiceMetrics) -> None:
        add, self.steps = service.add, service.steps
        self.transcripts = add(Counter, "transcripts_total", "Transcripts taken in, duplicates included.")
        self.assignments = add(Counter, "assignments_total", "Assignments published.", ["status"])
        self.rejections = add(Counter, "rejections_total", "Messages rejected.", ["reason"])
        self.replays = add(
            Counter, "replays_total", "Messages that the embed stage sent twice, and were dropped."
        )
        self.passages = add(Counter, "passages_total", "Passages gathered from live captions.")
        self.stories = add(Counter, "stories_total", "New stories.")
        self.mentions = add(Counter, "mentions_total", "Mentions published, for all watches.")
        self.delay = add(
            Histogram,
            "delay_seconds",
            "Time from an input message's Kafka timestamp to the commit of its result.",
            buckets=_DELAY_BUCKETS,
        )
        self.reclusterings = add(Counter, "reclusterings_total", "Re-clusterings, by outcome.", ["outcome"])
        self.reclustering_running = add(Gauge, "reclustering_running", "1 during a re-clustering.")
        self.reclustering_seconds = add(
            Gauge, "reclustering_duration_seconds", "How long the last good re-clustering took."
        )
        self.reclustering_failures = add(
            Gauge, "reclustering_consecutive_failures", "Re-clusterings that failed since the last good one."
        )
        self.snapshot_time = add(
            Gauge,
            "snapshot_timestamp_seconds",
            "When the snapshot was last brought up to date, which is tried every five minutes.",
        )
        self.checkpoint_time = add(
            Gauge, "checkpoint_timestamp_seconds", "When the newest checkpoint in Kafka was made."
        )
        self.journal_bytes = add(Gauge, "journal_bytes", "The journal's size since that checkpoint.")
        self.state_bytes = add(Gauge, "state_bytes", "The size of the state's SQLite file.")
        self.disk_free_bytes = add(Gauge, "disk_free_bytes", "The free room on the state's disk.")
        self.leading = add(Gauge, "writer_leading", "1 while this process writes, and 0 in a standby.")
        self.state_age = add(Gauge, "state_age_seconds", "How long ago its state was last level with Kafka.")
        self.engine, self.newsroom, self.sources = EngineCollector(), NewsroomCollector(), SourceCollector()
        for collector in (self.engine, self.newsroom, self.sources):
            service.registry.register(collector)
        service.before_scrape = self.newsroom.refresh_rankings
        service.public.register(WordingCollector(self.newsroom, shown=False))
        service.private.register(WordingCollector(self.newsroom, shown=True))

        self.snapshot_time.set_to_current_time()
        # A series that first appears at 1 shows no increase.
        for counter, values in (
            (self.assignments, ("assigned", "pending", "empty")),
            (self.rejections, get_args(Reason)),
            (self.reclusterings, ("success", "failure")),
        ):
            for value in values:
                counter.labels(value)

    def stop_leading(self) -> None:
        """Its rankings would stand beside those of the next leader."""
        self.leading.set(0)
        self.engine.stats = self.newsroom.folder = None


class EngineCollector(Collector):
    """The engine's figures as of the last commit."""

    def __init__(self) -> None:
        self.stats: Stats | None = None

    def collect(self) -> Iterator[Metric]:
        if (stats := self.stats) is None:
            return
        for name, text, value in (
            ("tree_leaves", "Leaves in the tree.", stats.leaves),
            ("tree_capacity_leaves", "Leaves that the memory budget allows.", stats.capacity),
            ("tree_bytes", "Memory that the tree uses.", stats.tree_bytes),
            ("tree_mean_depth", "Mean depth of recent leaves.", stats.mean_depth),
            ("generation", "The current clustering's number; 0 before the first.", stats.generation),
            ("topics", "Live topics.", len(stats.labels)),
            ("watches", "Saved watches.", len(stats.watches)),
        ):
            yield GaugeMetricFamily(f"perchcast_{name}", text, value)
        for score, text in _QUALITY.items():
            if stats.quality.get(score) is not None:
                yield GaugeMetricFamily(f"perchcast_clustering_{score}", text, stats.quality[score])
        yield CounterMetricFamily("perchcast_words_total", "Content words put in the tree.", stats.words)
        yield CounterMetricFamily("perchcast_duplicates_total", "Duplicates ignored.", stats.duplicates)
        yield CounterMetricFamily(
            "perchcast_foreign_transcripts_total",
            "Transcripts in a language that is not served.",
            stats.foreign,
        )
        steps = CounterMetricFamily(
            "perchcast_engine_seconds_total", "Time inside the engine, by step.", labels=["step"]
        )
        for step, seconds in stats.step_seconds.items():
            steps.add_metric([step], seconds)
        yield steps
