"""A part of the archive."""

import math
from dataclasses import dataclass, replace
from typing import Any, Self

from perchcast.state.database import as_list, one_of
from perchcast.text.zones import DAY

LONGEST_SEGMENT_SECONDS = 3600
_SHORT_SECONDS = 2 * DAY  # so short a period has fewer segments than a long-running storyline
ROUTINE = "(SELECT routine FROM stories WHERE stories.id = segments.story)"
STORYLINE = "(SELECT storyline FROM stories WHERE stories.id = segments.story)"


@dataclass(frozen=True, kw_only=True)
class Selection:
    """The segments that meet every condition given. Times are event times; `until` is left out."""

    since: float | None = None
    until: float | None = None
    sources: tuple[str, ...] | None = None
    topics: list[int] | None = None
    story: int | list[int] | None = None
    storyline: int | list[int] | None = None
    numbers: str | None = None
    """Only these segments, as an `as_list`."""
    categories: tuple[str, ...] | None = None
    languages: tuple[str, ...] | None = None

    @property
    def has_daily_totals(self) -> bool:
        return self.story is None and self.storyline is None and self.numbers is None

    @property
    def period(self) -> "Selection":
        """All that aired between its times."""
        return Selection(since=self.since, until=self.until)

    def of_group(self, kind: str, ids: int | list[int]) -> Self:
        """Its part in these stories or storylines."""
        return replace(self, story=ids) if kind == "story" else replace(self, storyline=ids)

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
            f"{one_of('segments.topic')} AND NOT segments.unfit": None
            if self.topics is None
            else as_list(self.topics),
            one_of("segments.story"): _ids(self.story),
            f"{story} IN (SELECT id FROM stories WHERE {one_of('storyline')} AND NOT muted)": _ids(
                self.storyline
            ),
            one_of("segments.segment"): self.numbers,
            one_of("segments.category"): None if self.categories is None else as_list(self.categories),
            one_of("segments.language"): None if self.languages is None else as_list(self.languages),
        }
        given = {condition: value for condition, value in conditions.items() if value is not None}
        return " AND ".join(given) or "TRUE", list(given.values())


def _ids(given: int | list[int] | None) -> str | None:
    return None if given is None else as_list([given] if isinstance(given, int) else given)


EVERYTHING = Selection()
