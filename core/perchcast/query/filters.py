"""Narrow a question to a time, some sources, a storyline, a topic, a category, a language or a query."""

import dataclasses
from typing import Annotated, Literal

import msgspec

from perchcast.errors import Missing, PerchcastError
from perchcast.query.scanning import places_among
from perchcast.state.database import as_list, storable
from perchcast.state.groups import GroupRow, StoryRow
from perchcast.state.selection import Selection
from perchcast.state.store import State
from perchcast.text.language_tags import base_language
from perchcast.text.transcript import epoch_seconds
from perchcast.text.zones import DAY
from perchcast.topics.edits import heir_of
from perchcast.watches.syntax import parse

By = Literal["meaning", "phrase", "transcript"]

MOST_HITS, MOST_TOPIC = 100, 2**31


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
    source: str | list[str] | None = None
    topic: Annotated[int, msgspec.Meta(ge=0, le=MOST_TOPIC)] | None = None
    category: str | None = None
    language: str | None = None
    storyline: Annotated[int, msgspec.Meta(ge=0, le=2**53)] | None = None
    query: str | None = None
    """Only the segments in which this has a mention."""

    @property
    def source_names(self) -> list[str]:
        return list(filter(None, [self.source] if isinstance(self.source, str) else self.source or []))

    def selection(self, state: State) -> Selection:
        """The segments that pass."""
        zone, until = state.zone, None
        since = epoch_seconds(self.since, zone.info) if self.since else None
        if self.until:
            until = epoch_seconds(self.until, zone.info)
            if len(self.until) <= len("2026-03-01"):
                until = zone.next_day(until)
            elif self.until[10:11] in "+-Z":
                until += DAY
        if since is not None and until is not None and since >= until:
            raise PerchcastError(f"`since` ({self.since}) must come before `until` ({self.until})")
        selection = Selection(
            since=since,
            until=until,
            sources=tuple(state.airtime.spelling(storable(each)) for each in self.source_names) or None,
            topics=None if self.topic is None else TopicHeirs(state).family(self.topic),
            category=storable(self.category) if self.category else None,
            language=base_language(storable(self.language)) if self.language else None,
            storyline=None if self.storyline is None else whole_storyline(state, self.storyline).id,
        )
        if not self.query:
            return selection
        found = places_among(state, {"": parse(self.query)}, selection)
        return dataclasses.replace(selection, numbers=as_list({place.first_segment for _, place in found}))

    def in_words(self, state: State) -> list[str]:
        """Each condition but the period."""
        line = None if self.storyline is None else whole_storyline(state, self.storyline).title
        topic = None if self.topic is None else TopicHeirs(state).label(self.topic)
        named = {
            "source": ", ".join(self.source_names),
            "storyline": line,
            "topic": topic,
            "category": self.category,
        }
        return [
            f"{name} {value}"
            for name, value in (named | {"language": self.language, "query": self.query}).items()
            if value
        ]


def whole_storyline(state: State, number: int) -> GroupRow:
    """A storyline, or the one that it was merged into."""
    if (row := state.storylines.get(number)) is None:
        raise Missing(f"there is no storyline {number}; `perchcast storylines` lists them")
    return state.storylines[row.whole]


def whole_story(state: State, number: int) -> StoryRow:
    """The same for a story that is listed."""
    if not ((row := state.stories.get(number)) and (row := state.stories[row.whole]).published):
        raise Missing(
            f"there is no story {number}; it may have had only one report, or passed --retention-days"
        )
    return row
