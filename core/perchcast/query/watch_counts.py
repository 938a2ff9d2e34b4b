"""Count every watch's mentions in a period."""

import sys
import threading
from collections import Counter, defaultdict

import msgspec
import numpy as np

from perchcast.query.periods import Period
from perchcast.query.saved_watches import SavedWatch, saved_watches
from perchcast.query.scanning import in_period, places_among
from perchcast.query.usual import MOST_SEGMENTS_READ, baseline, news_seconds
from perchcast.state.identity import identity
from perchcast.state.index import Numbers
from perchcast.state.selection import Selection
from perchcast.state.store import State

_SEGMENTS_KEPT, _SEGMENTS_WITH_MENTIONS_KEPT = 4_000_000, 300_000  # two months of fifty channels, in 100 MB
_SEGMENTS_AT_ONCE = 20_000  # what a count has read stays known, also if it is then interrupted


_Mention = tuple[str, str, float, int]
"""Its watch, transcript, time and segment."""


class WatchCount(msgspec.Struct):
    """`mentions` and `transcripts` leave out the `routine` mentions, such as those in adverts."""

    watch: str
    mentions: int
    transcripts: int
    routine: int = 0
    usual: float | None = None
    """Null where nothing was recorded before."""


class WatchCounter:
    """A watch that is older than the period is counted by what it published.

    For a newer one the text is read, and each segment's mentions are cached until a watch changes.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._read_for: object = None
        self._known: Numbers = np.empty(0, np.int64)
        self._found: dict[int, list[_Mention]] = {}

    def count(self, state: State, selection: Selection) -> list[WatchCount]:
        """Every watch, the one with most mentions first."""
        if not (watches := saved_watches(state)):
            return []
        first = int(state.index.selected(selection.from_earlier()).min(initial=sys.maxsize))
        older = {
            w.name: w.wanted
            for w in watches
            if w.subject or (w.first_segment is not None and w.first_segment <= first)
        }
        newer = [each for each in watches if each.name not in older and not each.subject]
        found = self._mentions(state, newer, selection.from_earlier()) if newer else []
        if older:
            published, at_edges = state.mentions.within(selection)
            found += [each for each in published if each[0] in older]
            for number, names in at_edges.items():
                if named := {
                    name: older[name]
                    for name in names
                    if name in older and getattr(older[name], "number", True)
                }:
                    scanned = places_among(state, named, selection.from_earlier(), np.array([number]))
                    found += [(name, place.id, place.time, place.first_segment) for name, place in scanned]
        found = [each for each in found if in_period(each[2], selection)]
        routine = state.segments.routine_among({number for *_, number in found})
        news = [each for each in found if each[3] not in routine]
        mentions, every = (Counter(watch for watch, *_ in own) for own in (news, found))
        transcripts = Counter(watch for watch, _ in {each[:2] for each in news})
        counts = [
            WatchCount(name, mentions[name], transcripts[name], every[name] - mentions[name])
            for name in (each.name for each in watches)
        ]
        return sorted(counts, key=lambda each: -each.mentions)

    def beside_usual(self, state: State, period: Period) -> list[WatchCount]:
        if not (counts := self.count(state, period.selection)):
            return []
        if week := baseline(state, period.selection, MOST_SEGMENTS_READ):
            before = {each.watch: each.mentions for each in self.count(state, week.selection)}
            seconds = news_seconds(state, period.selection)
            for each in counts:
                each.usual = round(week.usual(before[each.watch], seconds), 1)
        return counts

    def _mentions(self, state: State, watches: list[SavedWatch], selection: Selection) -> list[_Mention]:
        numbers, found = state.index.selected(selection), list[_Mention]()
        for first in range(0, len(numbers), _SEGMENTS_AT_ONCE):
            with self._lock:
                self._read(state, watches, selection, part := numbers[first : first + _SEGMENTS_AT_ONCE])
                found += [each for number in part.tolist() for each in self._found.get(number, ())]
        return found

    def _read(self, state: State, watches: list[SavedWatch], selection: Selection, numbers: Numbers) -> None:
        """A stored segment never changes its text or time. One pass over the text serves all watches."""
        is_full = len(self._known) > _SEGMENTS_KEPT or len(self._found) > _SEGMENTS_WITH_MENTIONS_KEPT
        if (read_for := (identity(state).tree_id, watches)) != self._read_for or is_full:
            self._read_for, self._known, self._found = read_for, self._known[:0], {}
        if len(unread := numbers[~np.isin(numbers, self._known)]):
            wanted = {watch.name: watch.wanted for watch in watches}
            found = defaultdict(list)
            for name, place in places_among(state, wanted, selection, unread):
                found[place.first_segment].append((name, place.id, place.time, place.first_segment))
            self._found |= found
            self._known = np.concatenate([self._known, unread])
