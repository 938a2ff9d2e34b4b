"""Count every watch's mentions in a period."""

import threading
from collections import Counter, OrderedDict, defaultdict

import msgspec
import numpy as np

from perchcast.query.mentions import in_period, places_among, widened
from perchcast.state.identity import identity
from perchcast.state.index import TranscriptPart
from perchcast.state.selection import Selection
from perchcast.state.store import State
from perchcast.watches.saved import SavedWatch, saved_watches
from perchcast.watches.syntax import parse

_TRANSCRIPTS_KEPT = 20_000  # some weeks of fifty channels

_Times = dict[str, list[float]]
"""When each watch was mentioned."""


class WatchCount(msgspec.Struct):
    watch: str
    mentions: int
    transcripts: int


class WatchCounter:
    """It remembers what it has read until a watch changes, so a page's refresh reads only what is new."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._read_for: tuple[str, list[SavedWatch]] | None = None
        self._known: OrderedDict[TranscriptPart, _Times] = OrderedDict()

    def count(self, state: State, selection: Selection) -> list[WatchCount]:
        """Every watch, the one with most mentions first."""
        if not (watches := saved_watches(state)):
            return []
        mentions: Counter[str] = Counter()
        transcripts: Counter[str] = Counter()
        with self._lock:
            found = self._times(state, watches, widened(selection))
        for by_watch in found:
            for name, times in by_watch.items():
                mentions[name] += (count := sum(in_period(time, selection) for time in times))
                transcripts[name] += count > 0
        counts = [WatchCount(each.name, mentions[each.name], transcripts[each.name]) for each in watches]
        return sorted(counts, key=lambda each: -each.mentions)

    def _times(self, state: State, watches: list[SavedWatch], selection: Selection) -> list[_Times]:
        """For each selected transcript."""
        if (read_for := (identity(state).tree_id, watches)) != self._read_for:
            self._read_for, self._known = read_for, OrderedDict()
        parts = state.index.selected_by_transcript(selection)
        if unread := [part for part in parts if part not in self._known]:
            self._known.update(_read(state, watches, selection, unread))
        found = [self._known[part] for part in parts]
        for part in parts:
            self._known.move_to_end(part)
        while len(self._known) > _TRANSCRIPTS_KEPT:
            self._known.popitem(last=False)
        return found


def _read(
    state: State, watches: list[SavedWatch], selection: Selection, parts: list[TranscriptPart]
) -> dict[TranscriptPart, _Times]:
    """One pass over the text serves all watches."""
    wanted = {watch.name: watch.subject or parse(watch.query) for watch in watches}
    numbers = np.sort(np.concatenate([part.numbers() for part in parts]))
    times: dict[str, _Times] = {part.id: defaultdict(list) for part in parts}
    for name, place in places_among(state, wanted, selection, numbers):
        times[place.id][name].append(place.time)
    return {part: times[part.id] for part in parts}
