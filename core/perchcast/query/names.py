"""Who and what was named within a filter, with the spellings of one name counted together."""

import math
from collections import Counter, defaultdict
from functools import cache
from typing import Literal

import msgspec

from perchcast.errors import Missing
from perchcast.names.resolving import are_alike, heirs
from perchcast.query.usual import baseline, news_seconds
from perchcast.records import NameKind
from perchcast.state.identity import identity
from perchcast.state.name_edits import heir_of, key_of, name_edits
from perchcast.state.names import Heard
from perchcast.state.selection import Selection
from perchcast.state.store import State

NameSort = Literal["mentions", "rising"]

_SPELLINGS, _SOURCES, _STORYLINES = 8, 20, 10
_CONTEXT_SEGMENTS = 5000  # the latest of all sources help to tell whom a surname means, and who presents
# A presenter or a channel is named on one source, and in many storylines.
_ONE_SOURCE, _ONE_STORYLINE, _FEWEST_STORYLINES = 0.8, 0.4, 5


class NameCount(msgspec.Struct):
    """Adverts are left out. `usual` is given with `rising`, unless nothing was recorded before."""

    name: str
    kind: NameKind
    mentions: int
    spellings: list[str]
    sources: list[str]
    usual: float | None = None


class StorylineCount(msgspec.Struct):
    storyline: int
    name: str
    mentions: int


class NameProfile(msgspec.Struct):
    """One name's mentions by day and storyline, who is named with it, and a query that finds it."""

    name: NameCount
    days: dict[str, int]
    storylines: list[StorylineCount]
    named_with: list[NameCount]
    query: str
    muted: bool
    alike: list[NameCount]
    """Other names that may be the same, for an editor to merge."""


class Naming:
    """The names of the selected segments, or of so many of the `latest` of them."""

    def __init__(
        self, state: State, selection: Selection, earlier: Selection | None = None, latest: int | None = None
    ) -> None:
        self._state, self._edits, self._key = state, name_edits(state), cache(key_of)
        self._heard = state.names.in_news(selection, latest or -1)
        self._earlier = state.names.in_news(earlier) if earlier else []
        context = state.names.in_news(Selection(until=selection.until), latest or _CONTEXT_SEGMENTS)
        self._known = list({each.segment: each for each in [*context, *self._earlier, *self._heard]}.values())
        kinds: dict[str, Counter[NameKind]] = defaultdict(Counter)
        self._storylines: dict[str, set[int | None]] = defaultdict(set)
        for heard in self._known:
            for name, kind, count in heard.names:
                kinds[self._key(name)][kind] += count
                self._storylines[self._key(name)].add(heard.storyline)
        self._kinds = {key: own.most_common(1)[0][0] for key, own in kinds.items()}
        people, others = (
            {
                key: own.total()
                for key, own in kinds.items()
                if key and (self._kinds[key] == "person") == wanted
            }
            for wanted in (True, False)
        )
        self._heirs = heirs(people, others, self._storylines, identity(state).model.languages[0])
        self._parts = {part for name in people if " " in name for part in name.split()}
        self._by_name = self._grouped(self._heard)

    def most_named(self, kind: NameKind | None, limit: int, named_with: str | None = None) -> list[NameCount]:
        groups = self._by_name
        if named_with is not None:
            own = self._find(named_with)
            together = {heard.segment for heard, *_ in groups[own]}
            groups = self._grouped([each for each in self._heard if each.segment in together])
            del groups[own]
        return self._listed(groups, {key: _mentions(own) for key, own in groups.items()}, kind, limit)

    def rising(self, kind: NameKind | None, limit: int, scale: float) -> list[NameCount]:
        """By how surprising their number of segments is, under a Poisson law.

        `scale` turns a count in the earlier period into the usual one.
        """
        before, scores = self._grouped(self._earlier), {}
        for key, own in self._by_name.items():
            count, usual = (len({each[0].segment for each in one}) for one in (own, before.get(key, [])))
            if count > (expected := (usual + 0.5) * scale):
                scores[key] = count * math.log(count / expected) - count + expected
        found = self._listed(self._by_name, scores, kind, limit)
        for each in found:
            each.usual = round(_mentions(before.get(self._find(each.name), [])) * scale, 1)
        return found

    def profile(self, name: str, limit: int) -> NameProfile:
        own, days, lines = self._by_name[key := self._find(name)], Counter[str](), Counter[int | None]()
        for heard, _, count in own:
            days[self._state.zone.date(heard.time)] += count
            lines[heard.storyline] += count
        rows = [row for row in self._state.storylines.many(lines.keys() - {None}) if row.published]
        counts = [StorylineCount(row.id, row.title, lines[row.id]) for row in rows]
        entry, lines_of = self._entry(key, own), self._storylines
        alike = {
            other: _mentions(heard)
            for other, heard in self._by_name.items()
            if other and other != key and not lines_of[other].isdisjoint(lines) and are_alike(key, other)
        }
        return NameProfile(
            entry,
            dict(sorted(days.items())),
            sorted(counts, key=lambda each: -each.mentions)[:_STORYLINES],
            self.most_named(None, limit, name),
            f'name:"{key}"' if '"' in entry.name else f'name:"{entry.name}"',
            key in self._edits and self._edits[key].muted,
            self._listed(self._by_name, alike, None, _SPELLINGS),
        )

    def spellings(self, name: str) -> frozenset[str]:
        """The folded spellings that count for a name, or for one of its spellings."""
        whole = self._whole(self._renamed().get(self._key(name), name))
        return frozenset({whole, *(key for key in self._kinds if self._whole(key) == whole)})

    def _whole(self, name: str) -> str:
        """An editor's merge stands before any guess. To give a name the spelling of another merges them."""
        key = self._key(name)
        if not (key in self._edits and self._edits[key].merged_into):
            key = self._heirs.get(key, key)
        key = heir_of(self._edits, key)
        given = self._key(self._edits[key].name) if key in self._edits else ""
        return heir_of(self._edits, self._heirs.get(given, given)) if given and given in self._kinds else key

    def _renamed(self) -> dict[str, str]:
        return {self._key(each.name): each.key for each in self._edits.values() if each.name}

    def _find(self, name: str) -> str:
        if (key := self._whole(self._renamed().get(self._key(name), name))) not in self._by_name:
            raise Missing(f"{name!r} is not named within the filters; `perchcast names` lists the names")
        return key

    def _grouped(self, segments: list[Heard]) -> dict[str, list[tuple[Heard, str, int]]]:
        groups, whole = defaultdict(list), cache(self._whole)
        for heard in segments:
            for name, _, count in heard.names:
                groups[whole(name)].append((heard, name, count))
        return dict(groups)

    def _listed(
        self,
        groups: dict[str, list],
        scores: dict[str, int] | dict[str, float],
        kind: NameKind | None,
        limit: int,
    ) -> list[NameCount]:
        everywhere, found = self._grouped(self._known), list[NameCount]()
        sources = Counter(each.source for each in self._known)
        for key in sorted(scores, key=lambda key: (-scores[key], key)):
            is_muted = key in self._edits and self._edits[key].muted
            if key and kind in (None, self._kinds.get(key)) and not is_muted:
                if key in self._edits or not self._is_channels_own(key, everywhere[key], sources):
                    found.append(self._entry(key, groups[key]))
                if len(found) == limit:
                    break
        return found

    def _is_channels_own(
        self, key: str, own: list[tuple[Heard, str, int]], sources: Counter[str | None]
    ) -> bool:
        """A channel's name, a presenter, or one word that may mean several people, such as a first name."""
        ((source, there),) = Counter(heard.source for heard, *_ in own).most_common(1)
        if (
            source
            and (name := self._key(source))
            and (f" {key} " in f" {name} " or f" {name} " in f" {key} ")
        ):
            return self._kinds.get(key) != "place"
        lines = Counter(heard.storyline for heard, *_ in own)
        is_scattered = len(lines) >= _FEWEST_STORYLINES and max(lines.values()) <= _ONE_STORYLINE * len(own)
        is_local = there >= _ONE_SOURCE * len(own) and sources[source] < sources.total() / 2
        is_ambiguous = key in self._parts
        return self._kinds.get(key) == "person" and (is_ambiguous or (is_scattered and is_local))

    def _entry(self, key: str, own: list[tuple[Heard, str, int]]) -> NameCount:
        spellings, sources = Counter[str](), Counter[str | None]()
        for heard, name, count in own:
            spellings[name] += count
            sources[heard.source] += count
        common = [name for name, _ in spellings.most_common()]
        shown = next((each for each in common if self._key(each) == key), common[0])
        return NameCount(
            (key in self._edits and self._edits[key].name) or shown,
            self._kinds.get(key) or self._kinds[self._key(shown)],
            spellings.total(),
            common[:_SPELLINGS],
            [source for source, _ in sources.most_common(_SOURCES) if source],
        )


def _mentions(own: list[tuple[Heard, str, int]]) -> int:
    return sum(count for *_, count in own)


def rising(state: State, period: Selection, kind: NameKind | None, limit: int) -> list[NameCount]:
    """Where nothing was recorded before, these are the most named, with no `usual`."""
    if (week := baseline(state, period)) is None:
        return Naming(state, period).most_named(kind, limit)
    return Naming(state, period, week.selection).rising(
        kind, limit, week.usual(1, news_seconds(state, period))
    )
