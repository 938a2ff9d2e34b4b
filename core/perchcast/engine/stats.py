"""What the engine counts for the metrics."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

from perchcast.records import Assignment
from perchcast.state.segments import SegmentRow
from perchcast.text.languages import NO_LANGUAGE


@dataclass(frozen=True)
class Stats:
    """Counts and seconds are since the engine was opened."""

    leaves: int
    capacity: int
    tree_bytes: int
    mean_depth: float
    generation: int
    duplicates: int
    words: int
    stories: int
    step_seconds: dict[str, float]
    quality: dict[str, float]
    labels: dict[int, str]
    foreign: int
    watches: list[str]
    categories: list[str]


class Volume(NamedTuple):
    """What one topic has gained in one category, from one source."""

    topic: int | None
    category: str | None
    source: str | None
    segments: int
    seconds: float


class Meter:
    """Running counts, which last as long as the engine."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.step_seconds: dict[str, float] = defaultdict(float)
        self._by_source: dict[str | None, Counter[str]] = defaultdict(Counter)
        self._gains: dict[tuple[int | None, str | None, str | None], tuple[int, float]] = {}

    @contextmanager
    def timed(self, step: str) -> Iterator[None]:
        started = time.perf_counter()
        yield
        self.step_seconds[step] += time.perf_counter() - started

    def add_airtime(self, segments: Sequence[SegmentRow], replaced: Sequence[SegmentRow] = ()) -> None:
        """A correction counts only for what it adds to the segments that it replaces."""
        counted = sum(each.airtime for each in replaced)
        for index, each in enumerate(segments):
            count, seconds = self._gains.get(key := (each.topic, each.category, each.source), (0, 0.0))
            self._gains[key] = count + (index >= len(replaced)), seconds + max(each.airtime - counted, 0)
            counted = max(counted - each.airtime, 0)

    def add_transcript(self, record: Assignment) -> None:
        kind = "garbled" if record.language == NO_LANGUAGE else "foreign" if record.foreign else "served"
        confidences = [each.confidence for each in record.segments if each.confidence is not None]
        self._by_source[record.source].update(
            {kind: 1, "confidence": sum(confidences), "segments": len(confidences)}
        )

    def take_sources(self) -> dict[str | None, Counter[str]]:
        """Each source's transcripts by kind, and its confidences' sum and count, since the last call."""
        by_source, self._by_source = self._by_source, defaultdict(Counter)
        return by_source

    def take_volume(self) -> list[Volume]:
        """What has been added since the last call."""
        gains, self._gains = self._gains, {}
        return [Volume(*key, *gain) for key, gain in gains.items()]
