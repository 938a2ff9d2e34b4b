"""The series of topics, categories, stories and watches."""

from __future__ import annotations

import hmac
import time
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from perchcast.records import Story
from perchcast_stream.metrics.families import added, family

if TYPE_CHECKING:
    from perchcast.engine.stats import Stats, Volume

RECENT_STORIES, MOST_WATCHES = 20, 200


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
        self._recent: dict[int, tuple[Story, float]] = {}
        self._top: list[Story] = []
        self.storylines: dict[int, tuple[str, float]] = {}

    def update(self, stats: Stats, volume: list[Volume], mentioned: Iterable[str | None]) -> None:
        """Add a commit's segments, and its mentions by their watches. What no longer exists is dropped."""
        self.labels, self._top = stats.labels, stats.top.stories
        self.storylines = {row.storyline: (row.title, seconds) for row, seconds in stats.top.storylines}
        self._segments = added(self._segments, stats.labels, ((each.topic, each.segments) for each in volume))
        self._airtime = added(self._airtime, stats.labels, ((each.topic, each.seconds) for each in volume))
        by_category = ((each.category, each.seconds) for each in volume)
        self._categories = added(self._categories, stats.categories, by_category)
        self.watches = added(self.watches, stats.watches[:MOST_WATCHES], ((name, 1) for name in mentioned))

    def show(self, story: Story, updated: float | None = None) -> None:
        """List a news story that has just changed, in place of the one that has been quiet longest."""
        stories = {number: each for number, each in self._recent.items() if number != story.story}
        if story.transcripts and not (story.routine or story.muted) and story.merged_into is None:
            stories[story.story] = story, updated or time.time()
        self._recent = dict(list(stories.items())[-RECENT_STORIES:])

    def clear_rankings(self) -> None:
        self._recent, self._top, self.storylines, self.labels = {}, [], {}, {}

    def headlines(self) -> dict[int, str]:
        recent = (story for story, _ in self._recent.values())
        return {story.story: story.headline for story in (*self._top, *recent)}

    def collect(self) -> Iterator[Metric]:
        gauge, counter, recent = GaugeMetricFamily, CounterMetricFamily, self._recent.values()
        yield family(
            counter, "topic_segments_total", "Segments assigned to a live topic.", "topic", self._segments
        )
        yield family(
            counter,
            "topic_airtime_seconds_total",
            "Their airtime, estimated from the words where a transcript has no times.",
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
            {story.story: story.airtime for story in self._top},
        )
        yield family(
            gauge,
            "top_storyline_airtime_seconds",
            "The same for storylines.",
            "storyline",
            {number: seconds for number, (_, seconds) in self.storylines.items()},
        )
        sizes = {story.story: story.transcript_count for story, _ in recent}
        times = {story.story: updated for story, updated in recent}
        yield family(gauge, "story_transcripts", "Transcripts in a recent story.", "story", sizes)
        yield family(
            gauge,
            "story_updated_timestamp_seconds",
            "When a recent story was last published.",
            "story",
            times,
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
            CounterMetricFamily, "watch_mentions_total", "Mentions published for a watch.", "watch", mentions
        )
        headlines = newsroom.headlines().items()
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
            for number, (name, _) in self._newsroom.storylines.items()
        }
        yield family(GaugeMetricFamily, "storyline_info", "A top storyline's name.", "storyline name", names)


def _alias(watch: str, tree_id: str) -> str:
    """The tree's id is not in the metrics, so a guess at the name cannot be checked."""
    return "Watch " + hmac.digest(tree_id.encode(), watch.encode(), "sha256")[:4].hex()
