"""Narrow a question to a time, a source or a topic."""

from datetime import UTC, datetime
from typing import Annotated, Any, Literal

import msgspec

from perchcast.errors import PerchcastError
from perchcast.state import published
from perchcast.state.database import Database
from perchcast.text.transcript import epoch_seconds

By = Literal["meaning", "phrase", "transcript"]

MOST_HITS, MOST_TOPIC = 100, 2**31
_DAY = 86_400
_LAST_SECOND = 253_402_300_799  # of the year 9999, which a cue's offset can pass


class Missing(PerchcastError):
    """The state holds no such transcript, topic, story or node."""


class Lineage:
    """Segments keep the topic that they were published with; answers count them under its heir."""

    def __init__(self, db: Database) -> None:
        self._topics = {topic.topic: topic for topic in published.topics(db, retired=True)}

    def heir(self, topic: int | None) -> int | None:
        """The topic itself, or the one that it was merged into in the end."""
        while topic in self._topics and (merged := self._topics[topic].merged_into) is not None:
            topic = merged
        return topic

    def label(self, topic: int | None) -> str | None:
        """The heir's label."""
        heir = self.heir(topic)
        return self._topics[heir].label if heir in self._topics else None

    def family(self, topic: int) -> list[int]:
        """Every topic that has the same heir."""
        if topic not in self._topics:
            raise Missing(f"there is no topic {topic}; `perchcast topics` lists them")
        return [other for other in self._topics if self.heir(other) == self.heir(topic)]


class Filter(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Times are event times in ISO 8601. `until` is left out, but a bare date counts to its end."""

    since: str | None = None
    until: str | None = None
    source: str | None = None
    topic: Annotated[int, msgspec.Meta(ge=0, le=MOST_TOPIC)] | None = None

    def sql(self, db: Database) -> tuple[str, list[Any]]:
        """A condition on `segments`, and its parameters."""
        conditions: dict[str, Any] = {}
        if self.since:
            conditions["segments.time >= ?"] = epoch_seconds(self.since)
        if self.until:
            whole_day = len(self.until) <= len("2026-03-01")
            conditions["segments.time < ?"] = epoch_seconds(self.until) + _DAY * whole_day
        if len(conditions) == 2 and conditions["segments.time >= ?"] >= conditions["segments.time < ?"]:
            raise PerchcastError(f"`since` ({self.since}) must come before `until` ({self.until})")
        if self.source:
            conditions["segments.source = ?"] = storable(self.source)
        if self.topic is not None:
            conditions[one_of("segments.topic")] = as_list(Lineage(db).family(self.topic))
        return " AND ".join(conditions) or "TRUE", list(conditions.values())


def storable(text: str) -> str:
    """A command line can hold lone surrogates, which SQLite refuses."""
    return text.encode(errors="replace").decode()


def one_of(column: str) -> str:
    """A condition whose one parameter is an `as_list`, since SQLite limits the number of parameters."""
    return f"{column} IN (SELECT value FROM json_each(?))"


def as_list(values: list[int] | list[str]) -> str:
    """The parameter for `one_of`."""
    return msgspec.json.encode(values).decode()


def moment(seconds: float) -> str:
    """An event time in ISO 8601, to the second."""
    return datetime.fromtimestamp(min(seconds, _LAST_SECOND), UTC).isoformat(timespec="seconds")[:19] + "Z"
