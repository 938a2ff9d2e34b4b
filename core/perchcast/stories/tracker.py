"""Raise a story for a surge, and let later segments join it."""

import json
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

import msgspec
import numpy as np

from perchcast.records import Story
from perchcast.settings import Settings
from perchcast.state.database import Database
from perchcast.state.identity import identity
from perchcast.state.segments import StoredSegment, select_segments
from perchcast.stories.memory import NO_STORY, Memory, remembered, telling
from perchcast.stories.surge import Surge, surge
from perchcast.text.stopwords import speech_habits
from perchcast.text.transcript import Transcript, iso_time
from perchcast.topics.labels import varied

# In powers of ten against chance. The first gives a shuffled stream one story in about 2,000 segments.
_RAISING, _JOINING = 4.25, 2.5
_MOST_TRANSCRIPTS = 1000
_DESCRIBED = 20
_CLOCK_TRANSCRIPTS = 5  # the stream's time is their median, so one wrong date cannot make all else late


class Progress(msgspec.Struct):
    """The next story's id, the latest event times, and how far their median has come."""

    story: int = 0
    times: list[float] = []
    clock: float | None = None


class Tracker:
    """Writes to the database as the engine does. `progress` is the engine's to store."""

    def __init__(self, db: Database, settings: Settings, progress: Progress, last: int, leaves: int) -> None:
        self._db, self._progress, self._lateness = db, progress, settings.lateness_hours * 3600
        self._tree_id, model = identity(db).tree_id, identity(db).model
        self._unwanted = speech_habits(model.language) | settings.stop_words
        self._memory = memory = Memory(model.dimensions, leaves)
        sql = f"""SELECT segments.*, transcripts.time IS NOT NULL FROM segments JOIN transcripts USING (id)
            WHERE segment IN (SELECT segment FROM segments INDEXED BY segments_by_topic WHERE {remembered(last)})"""
        for *row, dated in db.query(sql):
            memory.add(segment := StoredSegment(*row), telling(segment, dated))
        for story, members in db.query("SELECT story, members FROM stories ORDER BY story"):
            slots = map(memory.slot_of.get, np.frombuffer(members, "<i8").tolist())
            memory.stories[[slot for slot in slots if slot is not None]] = story

    def add(self, transcript: Transcript, segments: Sequence[StoredSegment], stamp: float) -> list[Story]:
        """The stories that a stored transcript raises or joins. A late one only becomes part of the past."""
        memory, on_time = self._memory, bool(segments) and self._on_time(segments[0].time, stamp)
        changed: dict[int, Story] = {}
        for segment in segments:
            told = telling(segment, transcript.time is not None)
            memory.make_room(segment.segment)
            found = surge(memory.neighbours(segment, told)) if on_time else None
            slot = memory.add(segment, told)
            if found and found.evidence >= _JOINING and (story := self._tell(segment, slot, found)):
                changed[story.story] = story
        return list(changed.values())

    def forget(self, names: Iterable[str]) -> None:
        """Call it before these transcripts leave the database."""
        sql = "SELECT segment FROM segments WHERE id IN (SELECT value FROM json_each(?))"
        for (number,) in self._db.query(sql, json.dumps(list(names))):
            self._memory.forget(number)

    def _on_time(self, event_time: float, stamp: float) -> bool:
        progress = self._progress
        progress.times = [*progress.times, min(event_time, stamp)][-_CLOCK_TRANSCRIPTS:]
        median = statistics.median_low(progress.times)
        progress.clock = median if progress.clock is None else max(progress.clock, median)
        return event_time >= progress.clock - self._lateness

    def _tell(self, segment: StoredSegment, slot: int, found: Surge) -> Story | None:
        """Join the story that has the nearest neighbour or half of them, or else raise one."""
        stories = self._memory.stories
        counts = Counter(stories[found.slots].tolist())
        known = [number for number, count in counts.items() if 2 * count >= len(found.slots)]
        number = next((each for each in [int(stories[found.slots[0]]), *known] if each != NO_STORY), NO_STORY)
        if record := self._db.value("SELECT record FROM stories WHERE story = ?", number):
            story, joining = msgspec.json.decode(record, type=Story), [segment]
        elif found.evidence >= _RAISING:
            joining = [*self._segments(self._memory.numbers[found.slots]), segment]
            story = Story(
                tree_id=self._tree_id,
                story=self._progress.story,
                words=[],
                first_seen=iso_time(min(each.time for each in joining)),
                detected=iso_time(segment.time),
                transcripts=[],
            )
            stories[found.slots] = story.story
            self._progress.story += 1
        else:
            return None
        stories[slot] = story.story
        members = np.sort(self._memory.numbers[stories == story.story])
        names = dict.fromkeys([*story.transcripts, *(each.id for each in joining)])
        story.transcripts = list(names)[-_MOST_TRANSCRIPTS:]
        story.words = self._words(self._segments(members[-_DESCRIBED:]))
        arrived = self._db.value("SELECT arrived FROM transcripts WHERE id = ?", segment.id)
        self._db.write(
            "story", [(story.story, arrived, msgspec.json.encode(story), members.astype("<i8").tobytes())]
        )
        return story

    def _segments(self, numbers: np.ndarray) -> list[StoredSegment]:
        clause = "WHERE segment IN (SELECT value FROM json_each(?)) ORDER BY time, segment"
        return select_segments(self._db, clause, json.dumps(numbers.tolist()))

    def _words(self, segments: list[StoredSegment]) -> list[str]:
        """The usual words of the leaves that many of these segments have, and few others."""
        forms: dict[int, Counter[str]] = defaultdict(Counter)
        holders: Counter[int] = Counter()
        for segment in segments:
            leaves = (segment.leaf_nodes // 2).tolist()
            holders.update(set(leaves))
            for leaf, word in zip(leaves, segment.words.split(" "), strict=True):
                forms[leaf][word] += 1
        ranked = np.array(sorted(holders))
        shares = np.array([holders[leaf] - 0.9 for leaf in ranked]) / len(segments)
        uses = np.array([forms[leaf].total() for leaf in ranked])
        scores = shares * np.log1p(uses) * self._memory.rarity(ranked) ** 2
        words = (forms[leaf].most_common(1)[0][0] for leaf in ranked[np.argsort(-scores, kind="stable")])
        return varied(word for word in words if word not in self._unwanted)
