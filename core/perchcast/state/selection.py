"""A part of the archive."""

import math
from dataclasses import dataclass, replace
from typing import Any, Self

from perchcast.state.database import as_list, one_of

LONGEST_SEGMENT_SECONDS = 3600
_SHORT_SECONDS = 2 * 86_400  # so short a period has fewer segments than a long-running storyline
# Format 1 served one language, and did not write it down for each segment.
LANGUAGE = """coalesce(segments.language,
    (SELECT json_extract(CAST(value AS TEXT), '$') FROM notes WHERE key = 'first language'))"""
ROUTINE = "(SELECT routine FROM stories WHERE story = segments.story)"
STORYLINE = "(SELECT storyline FROM stories WHERE story = segments.story)"


@dataclass(frozen=True, kw_only=True)
class Selection:
    """The segments that meet every condition given. Times are event times; `until` is left out."""

    since: float | None = None
    until: float | None = None
    sources: tuple[str, ...] | None = None
    topics: list[int] | None = None
    story: int | None = None
    storyline: int | None = None
    numbers: str | None = None
    """Only these segments, as an `as_list`."""
    category: str | None = None
    language: str | None = None

    @property
    def has_daily_totals(self) -> bool:
        return self.story is None and self.storyline is None and self.numbers is None

    @property
    def period(self) -> "Selection":
        """All that aired between its times."""
        return Selection(since=self.since, until=self.until)

    def from_earlier(self) -> Self:
        """With the segments that start before the period, and may reach into it."""
        return self if self.since is None else replace(self, since=self.since - LONGEST_SEGMENT_SECONDS)

    def within(self, since: float, until: float) -> Self:
        """The part of it that lies between these times."""
        return replace(
            self,
            since=since if self.since is None else max(since, self.since),
            until=until if self.until is None else min(until, self.until),
        )

    def sql(self) -> tuple[str, list[Any]]:
        """For the stores: a condition on `segments`, and its parameters."""
        is_short = (self.until or math.inf) - (self.since or 0) <= _SHORT_SECONDS
        story = "+segments.story" if is_short else "segments.story"  # the plus makes SQLite go by time
        conditions = {
            "segments.time >= ?": self.since,
            "segments.time < ?": self.until,
            one_of("segments.source COLLATE NOCASE"): None if self.sources is None else as_list(self.sources),
            one_of("segments.topic"): None if self.topics is None else as_list(self.topics),
            "segments.story = ?": self.story,
            f"{story} IN (SELECT story FROM stories WHERE storyline = ?)": self.storyline,
            one_of("segments.segment"): self.numbers,
            "segments.category = ?": self.category,
            f"{LANGUAGE} = ?": self.language,
        }
        given = {condition: value for condition, value in conditions.items() if value is not None}
        return " AND ".join(given) or "TRUE", list(given.values())


EVERYTHING = Selection()
