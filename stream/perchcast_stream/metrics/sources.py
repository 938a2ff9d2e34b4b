"""Each source's volume and health, so that an alert can name the one that is broken."""

import time
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import islice, pairwise
from typing import NamedTuple

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from perchcast.state.store import State
from perchcast.text.zones import DAY
from perchcast_stream.metrics.families import LABEL_CHARACTERS, family

MOST_SOURCES = 100
KINDS = "served", "foreign", "garbled", "rejected"
_SLOT_SECONDS = 300  # shorter pauses do not matter
_OUTAGE_FACTOR = 4  # a weekend is three times a daily programme's pause, and is no outage


class Habit(NamedTuple):
    """`pause` is the longest usual time between transcripts. It is None until a source has sent for a day."""

    heard: float
    pause: float | None = None


class SourceCollector(Collector):
    """The last week's busiest sources, and others that send, as far as there is room."""

    def __init__(self) -> None:
        self._habits: dict[str, Habit] = {}
        self._counts: dict[str, Counter[str]] = {}

    def choose(self, busiest: dict[str, Habit]) -> None:
        """Keep these, and those whose messages were all rejected within the last day."""
        self._habits = {source[:LABEL_CHARACTERS]: habit for source, habit in busiest.items()} | {
            source: habit
            for source, habit in self._habits.items()
            if source not in busiest and self._counts[source]["rejected"] and habit.heard > time.time() - DAY
        }
        self._habits = dict(islice(self._habits.items(), MOST_SOURCES))
        self._counts = {source: self._counts.get(source, Counter()) for source in self._habits}

    def add(self, source: str | None, counts: Mapping[str, float]) -> None:
        """A source has sent something. The keys are `KINDS`, `seconds`, `confidence` and `segments`."""
        name = (source or "")[:LABEL_CHARACTERS]
        if name in self._habits or (name and len(self._habits) < MOST_SOURCES):
            self._habits[name] = self._habits.get(name, Habit(0))._replace(heard=time.time())
            self._counts.setdefault(name, Counter()).update(counts)

    def collect(self) -> Iterator[Metric]:
        gauge, counter, habits, counts = GaugeMetricFamily, CounterMetricFamily, self._habits, self._counts
        heard = {source: habit.heard for source, habit in habits.items()}
        pauses = {source: habit.pause for source, habit in habits.items() if habit.pause}
        kinds = {(source, kind): own[kind] for source, own in counts.items() for kind in KINDS}
        yield family(
            gauge, "source_heard_timestamp_seconds", "When a source last sent a message.", "source", heard
        )
        yield family(
            gauge,
            "source_usual_pause_seconds",
            "A source's longest usual pause in the last week.",
            "source",
            pauses,
        )
        yield family(
            counter,
            "source_messages_total",
            "A source's messages: served, foreign, garbled or rejected.",
            "source kind",
            kinds,
        )
        for name, key, text in (
            ("airtime_seconds", "seconds", "A source's airtime."),
            ("segments", "segments", "A source's segments that were given a topic on arrival."),
            ("confidence", "confidence", "The sum of those segments' confidences."),
        ):
            values = {source: own[key] for source, own in counts.items()}
            yield family(counter, f"source_{name}_total", text, "source", values)


def habits(state: State, now: float, limit: int) -> dict[str, Habit]:
    """Of the sources that were most often active in the last week, by time of arrival."""
    arrivals = state.transcripts.arrivals(now - 7 * DAY, _SLOT_SECONDS)
    busiest = sorted(arrivals, key=lambda source: -len(arrivals[source]))[:limit]
    return {source: habit(arrivals[source]) for source in busiest}


def habit(times: list[float]) -> Habit:
    """A pause far longer than the third longest was an outage, and must not hide the next one."""
    if times[-1] - times[0] < DAY:
        return Habit(times[-1])
    longest = sorted(later - earlier for earlier, later in pairwise(times))[-3:]
    return Habit(times[-1], max(pause for pause in longest if pause <= _OUTAGE_FACTOR * longest[0]))
