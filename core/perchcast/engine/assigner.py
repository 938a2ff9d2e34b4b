"""Assign stored transcripts again: as they were, or under the current topics and categories."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from perchcast.engine.archive import Archive
from perchcast.engine.assignments import assignment
from perchcast.engine.groups import GroupStore
from perchcast.engine.topics import PlacedSegment, TopicAssigner
from perchcast.records import Assignment
from perchcast.state.identity import Identity
from perchcast.state.packing import unpack_concepts
from perchcast.state.segments import SegmentRow
from perchcast.state.store import State
from perchcast.state.transcripts import TranscriptRow

_MOST_REVISED_SEGMENTS = 3000  # all that provisional topics can have placed, unless most were repeats


@dataclass
class Assigner:
    state: State
    known: Identity
    archive: Archive
    topics: TopicAssigner
    groups: GroupStore
    _edited: set[str] = field(default_factory=set)

    def send_again(self, names: Iterable[str]) -> None:
        """An edit has changed these transcripts' stories or labels, so `revised` gives them."""
        self._edited.update(names)

    def revised(self) -> list[Assignment]:
        """Call it once the groups are stored."""
        if not self._edited:
            return []
        rows, self._edited = self.state.transcripts.many(self._edited), set()
        self._raise_revisions(rows)
        return self.as_stored(rows, self.state.segments.of(*(row.id for row in rows)))

    def as_stored(self, rows: Sequence[TranscriptRow], segments: Sequence[SegmentRow]) -> list[Assignment]:
        """Segments from format 1 or 2 get today's label, and no confidence or concepts."""
        labels = {topic.topic: topic.label for topic in self.state.topics.all()}
        kept = {row.segment: row for row in self.state.placements.many(each.segment for each in segments)}
        placed = {
            each.segment: PlacedSegment(each.topic, own.label, own.confidence, unpack_concepts(own.concepts))
            if (own := kept.get(each.segment))
            else PlacedSegment(each.topic, labels[each.topic], None, np.empty(0))
            for each in segments
            if each.topic is not None
        }
        return self._records(rows, segments, placed)

    def assign(self, rows: Sequence[TranscriptRow], *, always_revise: bool = True) -> list[Assignment]:
        """Store and give new assignments. One whose topics or categories change gets a higher revision."""
        segments = self.state.segments.of(*(row.id for row in rows))
        placed, moved = self._place(segments)
        for row in rows:
            row.generation, row.pending = self.topics.progress.generation, row.pending and not placed
        self.state.transcripts.save(rows, "pending", "generation")
        changed = {each.id for each in moved}
        self._raise_revisions([row for row in rows if always_revise or row.id in changed])
        self.topics.store_placed(placed)
        served = (each for each in segments if each.segment in placed)
        self.state.segments.save(served, "topic", "unfit", "generation", "category")
        stories = self.groups.forests.stories
        for story in filter(None, map(stories.get, {each.story for each in moved})):
            if story.published:  # its topic may have changed
                stories.change(story)
        return self._records(rows, segments, placed)

    def categorise(self, segments: Sequence[SegmentRow]) -> None:
        """Store their categories under the current list. `revised` gives those that have changed."""
        before = {each.segment: each.category for each in segments}
        self.topics.categorise([each for each in segments if each.topic is not None])
        changed = [each for each in segments if each.category != before[each.segment]]
        self.state.segments.save(changed, "category")
        self.send_again(each.id for each in changed)

    def revise_latest(self, first_segment: int, into: Collection[int] | None) -> list[Assignment]:
        """For those of the latest transcripts that now fall `into` these topics, or into any others."""
        names = self.state.segments.latest_ids(first_segment, _MOST_REVISED_SEGMENTS)
        _, moved = self._place([each for each in self.state.segments.of(*names) if each.topic is not None])
        return self.assign(
            self.state.transcripts.many({each.id for each in moved if into is None or each.topic in into})
        )

    def _place(self, segments: Sequence[SegmentRow]) -> tuple[dict[int, PlacedSegment], list[SegmentRow]]:
        """Also gives the segments whose topic or category has changed."""
        before = [(each.topic, each.category) for each in segments]
        placed = self.topics.place(segments)
        return placed, [
            each for each, was in zip(segments, before, strict=True) if was != (each.topic, each.category)
        ]

    def _raise_revisions(self, rows: Sequence[TranscriptRow]) -> None:
        for row in rows:
            row.assignment_revision = self.archive.next_revision()
        self.state.transcripts.save(rows, "assignment_revision")
        self.archive.save()

    def _records(
        self, rows: Sequence[TranscriptRow], segments: Sequence[SegmentRow], placed: dict[int, PlacedSegment]
    ) -> list[Assignment]:
        names, own = self.state.names.of(each.segment for each in segments), defaultdict(list)
        standings = self.state.stories.standings(each.story for each in segments)
        for segment in segments:
            own[segment.id].append(segment)
        return [assignment(self.known, row, own[row.id], placed, names, standings) for row in rows]
