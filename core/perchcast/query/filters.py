"""Narrow a question to a time, a source, a topic, a category or a language."""

from typing import Annotated, Literal

import msgspec

from perchcast.errors import Missing, PerchcastError
from perchcast.state.database import storable
from perchcast.state.selection import Selection
from perchcast.state.store import State
from perchcast.text.language_tags import base_language
from perchcast.text.transcript import epoch_seconds
from perchcast.topics.edits import heir_of

By = Literal["meaning", "phrase", "transcript"]

MOST_HITS, MOST_TOPIC = 100, 2**31
_DAY = 86_400


class TopicHeirs:
    """Segments keep the topic that they were published with; answers count them under its heir."""

    def __init__(self, state: State) -> None:
        self._topics = {topic.topic: topic for topic in state.topics.all()}

    def heir(self, topic: int | None) -> int | None:
        """The topic itself, or the one that it was merged into in the end."""
        return None if topic is None else heir_of(self._topics, topic)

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
    category: str | None = None
    language: str | None = None

    def selection(self, state: State) -> Selection:
        """The segments that pass."""
        since = epoch_seconds(self.since) if self.since else None
        until = (
            epoch_seconds(self.until) + _DAY * (len(self.until) <= len("2026-03-01")) if self.until else None
        )
        if since is not None and until is not None and since >= until:
            raise PerchcastError(f"`since` ({self.since}) must come before `until` ({self.until})")
        return Selection(
            since=since,
            until=until,
            source=state.airtime.spelling(storable(self.source)) if self.source else None,
            topics=None if self.topic is None else TopicHeirs(state).family(self.topic),
            category=storable(self.category) if self.category else None,
            language=base_language(storable(self.language)) if self.language else None,
        )
