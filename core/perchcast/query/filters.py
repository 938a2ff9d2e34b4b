"""Narrow a question to a time, some sources, a storyline, a topic, a category, a query or a watch."""

import dataclasses
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Annotated, Literal, TypeVar

import msgspec
from rapidfuzz.process import extractOne

from perchcast.errors import Missing, PerchcastError
from perchcast.query.names import Naming
from perchcast.query.saved_watches import saved_watch
from perchcast.query.scanning import members, places_among
from perchcast.state.database import as_list, storable
from perchcast.state.groups import GroupRow, StoryRow
from perchcast.state.identity import identity, remembered_settings
from perchcast.state.selection import Selection
from perchcast.state.store import State
from perchcast.text.language_tags import base_language
from perchcast.text.transcript import epoch_seconds
from perchcast.text.zones import DAY
from perchcast.topics.edits import heir_of
from perchcast.watches.expressions import Expression, fields
from perchcast.watches.meaning import Subject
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


_Topic = Annotated[int, msgspec.Meta(ge=0, le=MOST_TOPIC)]
_Storyline = Annotated[int, msgspec.Meta(ge=0, le=2**53)]
_T = TypeVar("_T")


class Filter(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Times are event times in ISO 8601. `until` is left out, but a bare date counts to its end.

    Where a field has several values, any of them will do.
    """

    since: str | None = None
    until: str | None = None
    source: str | list[str] | None = None
    topic: _Topic | list[_Topic] | None = None
    category: str | list[str] | None = None
    language: str | list[str] | None = None
    storyline: _Storyline | list[_Storyline] | None = None
    query: str | list[str] | None = None
    """Only the segments in which this has a mention."""
    watch: str | list[str] | None = None
    """The same for a watch."""

    def selection(self, state: State) -> Selection:
        """The segments that pass. Raises `Missing` for a value that the state does not know."""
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
        heirs = TopicHeirs(state) if listed(self.topic) else None
        selection = Selection(
            since=since,
            until=until,
            sources=known_values(state, "source", listed(self.source)),
            topics=[each for topic in listed(self.topic) for each in heirs.family(topic)] if heirs else None,
            categories=known_values(state, "category", listed(self.category)),
            languages=known_values(state, "language", map(base_language, listed(self.language))),
            storyline=[whole_storyline(state, each).id for each in listed(self.storyline)] or None,
        )
        for wanted in filter(None, (self.queries(state), self.watches(state))):
            selection = mentioning(state, wanted, selection)
        return selection

    def queries(self, state: State) -> dict[str, Expression | Subject]:
        return {query: parse_known(state, query, self) for query in listed(self.query)}

    def watches(self, state: State) -> dict[str, Expression | Subject]:
        return {name: saved_watch(state, name).wanted for name in listed(self.watch)}

    def in_words(self, state: State) -> list[str]:
        """Each condition but the period."""
        named: dict[str, Iterable[object]] = {
            "source": listed(self.source),
            "storyline": (whole_storyline(state, each).title for each in listed(self.storyline)),
            "topic": map(TopicHeirs(state).label, listed(self.topic)),
            **{name: listed(getattr(self, name)) for name in ("category", "language", "query", "watch")},
        }
        return [f"{name} {text}" for name, own in named.items() if (text := ", ".join(map(str, own)))]


def listed(given: _T | list[_T] | None) -> list[_T]:
    """A filter's values. An empty text is none."""
    return [
        each for each in (given if isinstance(given, list) else [given]) if each is not None and each != ""
    ]


def mentioning(state: State, wanted: Mapping[str, Expression | Subject], selection: Selection) -> Selection:
    """The selected segments in which any of these has a mention."""
    queries = {name: each for name, each in wanted.items() if not isinstance(each, Subject)}
    numbers = {place.first_segment for _, place in places_among(state, queries, selection)}
    for subject in (each for each in wanted.values() if isinstance(each, Subject)):
        numbers |= state.segments.within(members(state, subject).tolist(), selection)
    return dataclasses.replace(selection, numbers=as_list(numbers))


def parse_known(state: State, query: str, where: Filter) -> Expression:
    """A query on the archive. A watch's may name a source that has yet to air, and this may not."""
    plain = Filter(*msgspec.structs.astuple(where)[: Filter.__struct_fields__.index("query")])
    naming = cache(lambda: Naming(state, plain.selection(state)))
    expression = parse(query, lambda name: naming().spellings(name))
    known_values(state, "source", (each.value for each in fields(expression) if each.name == "source"))
    return expression


def known_values(
    state: State, field: Literal["source", "category", "language"], given: Iterable[str]
) -> tuple[str, ...] | None:
    """As they are stored, in any case. An empty result would read as no coverage, so others are refused."""
    if not (given := list(map(storable, given))):
        return None
    known = state.airtime.values(field)
    known += [name for name, _ in remembered_settings(state).categories] if field == "category" else []
    known += identity(state).model.languages if field == "language" else []
    for value in given:
        if value.casefold() not in map(str.casefold, known):
            nearest = extractOne(value, known, processor=str.casefold)
            hint = f"the nearest is {nearest[0]!r}" if nearest else "the state has none"
            raise Missing(f"there is no {field} {value[:200]!r}; {hint}")
    return tuple(dict.fromkeys(each for each in known if each.casefold() in map(str.casefold, given)))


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
