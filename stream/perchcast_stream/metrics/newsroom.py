"""The series of topics, categories, stories and watches."""

from __future__ import annotations

import hmac
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from perchcast_stream.metrics.families import added, family
from perchcast_stream.metrics.rankings import Rankings, read_rankings

if TYPE_CHECKING:
    from perchcast.engine.stats import Stats, Volume

MOST_WATCHES = 200


class NewsroomCollector(Collector):
    """The series that come and go with topics, categories, stories and watches.

    Labels and headlines change, so figures carry only the id. For names, join them:
    `... * on (topic) group_left (label) perchcast_topic_info`.
    """

    def __init__(self) -> None:
        self.tree_id = ""
        self.labels: dict[int, str] = {}
        self._segments: dict[int, float] = {}
        self._airtime: dict[int, float] = {}
        self._categories: dict[str, float] = {}
        self.watches: dict[str, float] = {}
        self.folder: Path | None = None
        """The state's, while this process writes it."""
        self.rankings, self._is_stale = Rankings(), False

    def update(self, stats: Stats, volume: list[Volume], mentioned: Iterable[str | None]) -> None:
        """Add a commit's segments, and its mentions by their watches. What no longer exists is dropped."""
        self.labels, self._is_stale = stats.labels, True
        self._segments = added(self._segments, stats.labels, ((each.topic, each.segments) for each in volume))
        self._airtime = added(self._airtime, stats.labels, ((each.topic, each.seconds) for each in volume))
        by_category = ((each.category, each.seconds) for each in volume)
        self._categories = added(self._categories, stats.categories, by_category)
        self.watches = added(self.watches, stats.watches[:MOST_WATCHES], ((name, 1) for name in mentioned))

    def refresh_rankings(self) -> None:
        """Call it before a scrape, off the event loop. It reads the state only after a commit."""
        if self.folder and self._is_stale:
            self._is_stale = False
            self.rankings = read_rankings(self.folder)
        if not self.folder:
            self.rankings, self.labels = Rankings(), {}

    def collect(self) -> Iterator[Metric]:
        gauge, counter, ranked = GaugeMetricFamily, CounterMetricFamily, self.rankings
        yield family(
            counter, "topic_segments_total", "Segments assigned to a live topic.", "topic", self._segments
        )
        yield family(
            counter,
            "topic_airtime_seconds_total",
            "A live topic's airtime. A correction counts only for what it adds.",
            "topic",
            self._airtime,
        )
        yield family(
            counter,
            "category_airtime_seconds_total",
            "Airtime assigned to a category.",
            "category",
            self._categories,
        )
        yield family(
            gauge,
            "top_story_airtime_seconds",
            "Airtime in the stream's latest 24 hours, of the stories that have most.",
            "story",
            ranked.stories,
        )
        yield family(
            gauge,
            "top_storyline_airtime_seconds",
            "Airtime in the stream's latest 24 hours, of the storylines that have most.",
            "storyline",
            ranked.storylines,
        )
        yield family(
            gauge, "story_transcripts", "Transcripts in a recent story.", "story", ranked.transcripts
        )
        yield family(
            gauge,
            "story_updated_timestamp_seconds",
            "When a recent story last grew.",
            "story",
            ranked.updated,
        )


class WordingCollector(Collector):
    """The series that hold transcripts' words or watches' names.

    Where those are not `shown`, ids stand in for them, so that a dashboard's joins still work.
    """

    def __init__(self, newsroom: NewsroomCollector, *, shown: bool) -> None:
        self._newsroom, self._shown = newsroom, shown

    def collect(self) -> Iterator[Metric]:
        newsroom = self._newsroom
        labels = {
            (topic, own if self._shown else f"Topic {topic}"): 1 for topic, own in newsroom.labels.items()
        }
        yield family(GaugeMetricFamily, "topic_info", "A live topic's label.", "topic label", labels)
        mentions = {
            name if self._shown else _alias(name, newsroom.tree_id): count
            for name, count in newsroom.watches.items()
        }
        yield family(
            CounterMetricFamily,
            "watch_mentions_total",
            f"Mentions of each of the first {MOST_WATCHES} watches by name.",
            "watch",
            mentions,
        )
        headlines = newsroom.rankings.headlines.items()
        series = {(story, headline if self._shown else f"Story {story}"): 1 for story, headline in headlines}
        yield family(
            GaugeMetricFamily,
            "story_info",
            "The headline of a recent or top story.",
            "story headline",
            series,
        )
        names = {
            (number, name if self._shown else f"Storyline {number}"): 1
            for number, name in newsroom.rankings.names.items()
        }
        yield family(GaugeMetricFamily, "storyline_info", "A top storyline's name.", "storyline name", names)


def _alias(watch: str, tree_id: str) -> str:
    """The tree's id is not in the metrics, so a guess at the name cannot be checked."""
    return "Watch " + hmac.digest(tree_id.encode(), watch.encode(), "sha256")[:4].hex()
