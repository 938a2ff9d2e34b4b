"""Raise a story for a surge, and let later segments join it."""

import math
import statistics
import time
from collections import Counter, defaultdict
from collections.abc import Iterable

import msgspec
import numpy as np

from perchcast.arrival import Arrival
from perchcast.records import Story
from perchcast.settings import Settings
from perchcast.state.identity import identity
from perchcast.state.segments import SegmentRow
from perchcast.state.store import State
from perchcast.state.stories import StoryRow
from perchcast.stories.memory import Memory, remembered, telling
from perchcast.stories.surge import Surge, surge
from perchcast.text.stopwords import speech_habits
from perchcast.text.transcript import iso_time
from perchcast.topics.labels import varied

# In powers of ten against chance. The first gives a shuffled stream one story in about 2,000 segments.
_RAISING, _JOINING = 4.6, 2.5
_MOST_TRANSCRIPTS = 1000
_JOINING_WORDS = 2
_ALONE = 0.9  # a leaf that only one segment has counts a tenth
_SETTLED = 8  # from this many transcripts on the words stay, or a story would drift from subject to subject
_CLOCK_TRANSCRIPTS = 5  # the stream's time is their median, so one wrong date cannot make all else late


class Progress(msgspec.Struct):
    """The next story's id, the latest event times, and how far their median has come."""

    story: int = 0
    times: list[float] = []
    clock: float | None = None


class Tracker:
    """Writes to the database as the engine does. `progress` is the engine's to store."""

    def __init__(self, state: State, settings: Settings, last: int, leaves: int) -> None:
        self._state, self._lateness = state, settings.lateness_hours * 3600
        self._progress = state.notes.get("stories", Progress) or Progress()
        self._tree_id, model = identity(state).tree_id, identity(state).model
        self._unwanted = speech_habits(model.language) | settings.stop_words
        self._memory = memory = Memory(model.dimensions, leaves)
        segments = state.segments.many(remembered(last))
        dated = {row.id for row in state.transcripts.many({each.id for each in segments}) if row.time}
        for segment in segments:
            slot = memory.add(segment, telling(segment, segment.id in dated))
            if segment.story is not None:
                memory.stories[slot] = segment.story

    def add(self, arrival: Arrival) -> None:
        """Add the stories that a stored transcript raises or joins."""
        memory, segments = self._memory, arrival.segments
        on_time = bool(segments) and self._on_time(segments[0].time, arrival.row.arrived)
        changed: dict[int, Story] = {}
        for segment in segments:
            memory.make_room(segment.segment)
            slot = memory.add(segment, telling(segment, arrival.row.time is not None))
            found = surge(memory.neighbours(slot)) if on_time else None
            if found and found.evidence >= _JOINING and (story := self._tell(segment, slot, found)):
                changed[story.story] = story
        arrival.records += changed.values()
        self._state.notes.set("stories", self._progress)

    def forget(self, segments: Iterable[SegmentRow]) -> None:
        """Call it before these segments leave the state."""
        for segment in segments:
            self._memory.forget(segment.segment)

    def _on_time(self, event_time: float, stamp: float) -> bool:
        progress = self._progress
        progress.times = [*progress.times, min(event_time, stamp)][-_CLOCK_TRANSCRIPTS:]
        median = statistics.median_low(progress.times)
        progress.clock = median if progress.clock is None else max(progress.clock, median)
        return event_time >= progress.clock - self._lateness

    def _tell(self, segment: SegmentRow, slot: int, found: Surge) -> Story | None:
        """Join a neighbour's story if the segment has its words, or else raise one."""
        memory, words = self._memory, segment.words.split(" ")
        known = self._known(memory.stories[found.slots].tolist())
        story = _fitting(known, words)
        if story is None and found.evidence >= _RAISING:
            group = self._segments(memory.numbers[[*found.slots, slot]])
            story = _fitting(known, group_words := self._words(group))
            if story is None:
                story = self._raise(group, group_words)
                memory.stories[found.slots] = story.story
            elif set(story.words).isdisjoint(words):
                return None
        if story is not None:
            memory.stories[slot] = story.story
            self._grow(story, segment.id)
        return story

    def _known(self, numbers: list[int]) -> list[Story]:
        return [row.published() for row in map(self._state.stories.get, dict.fromkeys(numbers)) if row]

    def _raise(self, group: list[SegmentRow], words: list[str]) -> Story:
        self._progress.story += 1
        return Story(
            tree_id=self._tree_id,
            story=self._progress.story - 1,
            words=words,
            first_seen=iso_time(group[0].time),
            detected=iso_time(group[-1].time),
            transcripts=[each.id for each in group],
        )

    def _grow(self, story: Story, name: str) -> None:
        members = np.sort(self._memory.numbers[self._memory.stories == story.story])
        if name not in story.transcripts and len(story.transcripts) < _SETTLED:
            story.words = self._words(self._segments(members))
        story.transcripts = list(dict.fromkeys([*story.transcripts, name]))[-_MOST_TRANSCRIPTS:]
        self._state.stories.put([StoryRow(story.story, time.time(), msgspec.json.encode(story))])
        segments = self._segments(members)
        for segment in segments:
            segment.story = story.story
        self._state.segments.save(segments, "story")

    def _segments(self, numbers: np.ndarray) -> list[SegmentRow]:
        return sorted(self._state.segments.many(numbers.tolist()), key=lambda each: each.time)

    def _words(self, segments: list[SegmentRow]) -> list[str]:
        """The usual words of the leaves that many of these segments have, and few others."""
        forms: dict[int, Counter[str]] = defaultdict(Counter)
        holders: Counter[int] = Counter()
        for segment in segments:
            leaves = segment.leaf_nodes.tolist()
            holders.update(set(leaves))
            for leaf, word in zip(leaves, segment.words.split(" "), strict=True):
                forms[leaf][word] += 1
        shared = sorted(holders)
        words = [forms[leaf].most_common(1)[0][0] for leaf in shared]
        weights = [(holders[leaf] - _ALONE) * math.log1p(forms[leaf].total()) for leaf in shared]
        scores = weights * self._memory.rarity(np.array(shared), words) ** 2
        ranked = (words[row] for row in np.argsort(-scores, kind="stable"))
        return varied(word for word in ranked if word not in self._unwanted)


def _fitting(stories: list[Story], words: list[str]) -> Story | None:
    return next(
        (each for each in stories if len(set(each.words).intersection(words)) >= _JOINING_WORDS), None
    )
