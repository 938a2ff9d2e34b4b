"""Every Prometheus metric. A process exposes only the groups of the stages that it runs.

Labels are bounded: `topic` and `category` by the live ones, `story`, `watch` and `source` by the constants
below, and the others by fixed lists.
"""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import TYPE_CHECKING, Any, get_args

import prometheus_client
from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from perchcast.errors import Reason
from perchcast.records import Story

if TYPE_CHECKING:
    from perchcast.engine.stats import Stats, Volume
    from perchcast_stream.metrics.sources import Habit

RECENT_STORIES, MOST_WATCHES, MOST_SOURCES = 20, 200, 100
_LABEL_CHARACTERS = 160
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
        """Both hold `registry`. Only `private` has the headlines, which are sentences from transcripts."""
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
        self.engine, self.newsroom = EngineCollector(), NewsroomCollector()
        service.registry.register(self.engine)
        service.registry.register(self.newsroom)
        service.public.register(HeadlineCollector(self.newsroom, shown=False))
        service.private.register(HeadlineCollector(self.newsroom, shown=True))

        self.snapshot_time.set_to_current_time()
        # A series that first appears at 1 shows no increase.
        for counter, values in (
            (self.assignments, ("assigned", "pending", "empty")),
            (self.rejections, get_args(Reason)),
            (self.reclusterings, ("success", "failure")),
        ):
            for value in values:
                counter.labels(value)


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


class NewsroomCollector(Collector):
    """The series that come and go with topics, categories, stories, watches and sources.

    Labels and headlines change, so figures carry only the id. For names, join them:
    `... * on (topic) group_left (label) perchcast_topic_info`.
    """

    def __init__(self) -> None:
        self._labels: dict[int, str] = {}
        self._segments: dict[int, float] = {}
        self._airtime: dict[int, float] = {}
        self._categories: dict[str, float] = {}
        self._watches: dict[str, float] = {}
        self._heard: dict[str, float] = {}
        self._pauses: dict[str, float] = {}
        self._recent: dict[int, tuple[Story, float]] = {}
        self._top: list[Story] = []

    def update(self, stats: Stats, volume: list[Volume], mentioned: Iterable[str | None]) -> None:
        """Add a commit's segments, and its mentions by their watches. What no longer exists is dropped."""
        self._labels, self._top = stats.labels, stats.top_stories
        self._segments = _added(
            self._segments, stats.labels, ((each.topic, each.segments) for each in volume)
        )
        self._airtime = _added(self._airtime, stats.labels, ((each.topic, each.seconds) for each in volume))
        by_category = ((each.category, each.seconds) for each in volume)
        self._categories = _added(self._categories, stats.categories, by_category)
        self._watches = _added(self._watches, stats.watches[:MOST_WATCHES], ((name, 1) for name in mentioned))
        heard = self._heard | {each.source[:_LABEL_CHARACTERS]: time.time() for each in volume if each.source}
        self._heard = dict(islice(heard.items(), MOST_SOURCES))

    def choose_sources(self, habits: dict[str, Habit]) -> None:
        """Keep only these sources. Others are added when they send, as far as there is room."""
        named = {source[:_LABEL_CHARACTERS]: habit for source, habit in habits.items()}
        self._heard = {source: habit.heard for source, habit in named.items()}
        self._pauses = {source: habit.pause for source, habit in named.items() if habit.pause}

    def show(self, story: Story, updated: float | None = None) -> None:
        """List a news story that has just changed, in place of the one that has been quiet longest."""
        stories = {number: each for number, each in self._recent.items() if number != story.story}
        if story.transcripts and not (story.routine or story.muted) and story.merged_into is None:
            stories[story.story] = story, updated or time.time()
        self._recent = dict(list(stories.items())[-RECENT_STORIES:])

    def headlines(self) -> dict[int, str]:
        recent = (story for story, _ in self._recent.values())
        return {story.story: story.headline for story in (*self._top, *recent)}

    def collect(self) -> Iterator[Metric]:
        gauge, counter, recent = GaugeMetricFamily, CounterMetricFamily, self._recent.values()
        yield _family(
            gauge,
            "topic_info",
            "A live topic's label.",
            "topic label",
            dict.fromkeys(self._labels.items(), 1),
        )
        yield _family(
            counter, "topic_segments_total", "Segments assigned to a live topic.", "topic", self._segments
        )
        yield _family(
            counter,
            "topic_airtime_seconds_total",
            "Their airtime, estimated from the words where a transcript has no times.",
            "topic",
            self._airtime,
        )
        yield _family(
            counter,
            "category_airtime_seconds_total",
            "Airtime assigned to a category.",
            "category",
            self._categories,
        )
        yield _family(
            counter, "watch_mentions_total", "Mentions published for a watch.", "watch", self._watches
        )
        yield _family(
            gauge,
            "source_heard_timestamp_seconds",
            "When a source last sent a transcript.",
            "source",
            self._heard,
        )
        yield _family(
            gauge,
            "source_usual_pause_seconds",
            "A source's longest usual pause in the last week.",
            "source",
            self._pauses,
        )
        yield _family(
            gauge,
            "top_story_airtime_seconds",
            "Airtime in the stream's latest 24 hours, of the stories that have most.",
            "story",
            {story.story: story.airtime for story in self._top},
        )
        sizes = {story.story: len(story.transcripts) for story, _ in recent}
        times = {story.story: updated for story, updated in recent}
        yield _family(gauge, "story_transcripts", "Transcripts in a recent story.", "story", sizes)
        yield _family(
            gauge,
            "story_updated_timestamp_seconds",
            "When a recent story was last published.",
            "story",
            times,
        )


class HeadlineCollector(Collector):
    """Where headlines are not shown, a story is named by its id, so that a dashboard's joins still work."""

    def __init__(self, newsroom: NewsroomCollector, *, shown: bool) -> None:
        self._newsroom, self._shown = newsroom, shown

    def collect(self) -> Iterator[Metric]:
        headlines = self._newsroom.headlines().items()
        series = {(story, headline if self._shown else f"Story {story}"): 1 for story, headline in headlines}
        yield _family(
            GaugeMetricFamily,
            "story_info",
            "The headline of a recent or top story.",
            "story headline",
            series,
        )


def _added(
    counts: dict[Any, float], keys: Iterable[Any], gains: Iterable[tuple[Any, float]]
) -> dict[Any, float]:
    """Counts for exactly these keys. Each starts at 0: a series that starts at 1 shows no increase."""
    counts = {key: counts.get(key, 0) for key in keys}
    for key, gain in gains:
        if key in counts:
            counts[key] += gain
    return counts


def _family(kind: Any, name: str, text: str, labels: str, values: Mapping[Any, float]) -> Metric:
    """A key of `values` is a label's value or, for several labels, a tuple of them."""
    family = kind(f"perchcast_{name}", text, labels=labels.split())
    for key, value in values.items():
        parts = key if isinstance(key, tuple) else [key]
        family.add_metric([str(part)[:_LABEL_CHARACTERS] for part in parts], value)
    return family
