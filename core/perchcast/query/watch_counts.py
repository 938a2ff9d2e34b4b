"""Count every watch's mentions in a period."""

import threading
from collections import Counter, defaultdict

import msgspec
import numpy as np

from perchcast.query.scanning import in_period, places_among, widened
from perchcast.state.identity import identity
from perchcast.state.index import Numbers
from perchcast.state.selection import Selection
from perchcast.state.store import State
from perchcast.watches.saved import SavedWatch, saved_watches

_SEGMENTS_KEPT, _SEGMENTS_WITH_MENTIONS_KEPT = 4_000_000, 300_000  # two months of fifty channels, in 100 MB
_SEGMENTS_AT_ONCE = 20_000  # what a count has read stays known, also if it is then interrupted

_Mention = tuple[str, str, float]
"""Its watch, transcript and time."""


class WatchCount(msgspec.Struct):
    watch: str
    mentions: int
    transcripts: int


class WatchCounter:
    """It caches each segment's mentions until a watch changes, so a page's refresh reads only what is new."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._read_for: object = None
        self._known: Numbers = np.empty(0, np.int64)
        self._found: dict[int, list[_Mention]] = {}

    def count(self, state: State, selection: Selection) -> list[WatchCount]:
        """Every watch, the one with most mentions first."""
        if not (watches := saved_watches(state)):
            return []
        found = [
            each
            for each in self._mentions(state, watches, widened(selection))
            if in_period(each[2], selection)
        ]
        mentions = Counter(watch for watch, *_ in found)
        transcripts = Counter(watch for watch, _ in {each[:2] for each in found})
        counts = [WatchCount(each.name, mentions[each.name], transcripts[each.name]) for each in watches]
        return sorted(counts, key=lambda each: -each.mentions)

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
            wanted, found = (
                {watch.name: watch.wanted for watch in watches},
                defaultdict(list),
            )
            for name, place in places_among(state, wanted, selection, unread):
                found[place.first_segment].append((name, place.id, place.time))
            self._found |= found
            self._known = np.concatenate([self._known, unread])
