"""Assign stored transcripts anew, under the current topics and categories."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field

from perchcast.commands import Reassign
from perchcast.engine.archive import Archive
from perchcast.engine.arrival import stored_names
from perchcast.engine.assignments import assignment, store_placed, stored_placed
from perchcast.engine.walk import Walk
from perchcast.records import Answer, Assignment, Code, Record
from perchcast.state.identity import Identity
from perchcast.state.notes import counters
from perchcast.state.segments import SegmentRow
from perchcast.state.store import State
from perchcast.state.transcripts import TranscriptRow
from perchcast.stories.tracker import Tracker
from perchcast.topics.assigner import TopicAssigner
from perchcast.topics.schedule import Action, Flow

_JOB, _UNPUBLISHED = "reassigning", "unpublished"
_MOST_REVISED_SEGMENTS = 3000  # all that provisional topics can have placed, unless most were repeats


@dataclass
class Reassigner:
    """`encode` gives the code of a transcript from its row and its segments."""

    state: State
    known: Identity
    archive: Archive
    topics: TopicAssigner
    stories: Tracker
    encode: Callable[[TranscriptRow, Sequence[SegmentRow]], Code]

    _unsent: list[str] = field(default_factory=list)

    def send_again(self, names: Sequence[str]) -> None:
        """An edit has changed these transcripts' stories, so `records` gives their assignments, with the same
        topics.
        """
        self._unsent += names

    def records(self) -> list[Assignment]:
        if not self._unsent:
            return []
        rows, self._unsent = self.state.transcripts.many(set(self._unsent)), []
        labels, found = {topic.topic: topic.label for topic in self.state.topics.all()}, []
        for row in rows:
            row.assignment_revision, segments = self.archive.next_revision(), self.state.segments.of(row.id)
            found.append(
                assignment(self.state, self.known, row, segments, stored_placed(self.state, segments, labels))
            )
        self.state.transcripts.save(rows, "assignment_revision")
        self.archive.save()
        return found

    def mark_unpublished(self) -> None:
        """Nothing stored so far has been published, so a reassignment sends its codes too."""
        self.state.notes.set(_UNPUBLISHED, counters(self.state.notes).revision)

    def start(self, command: Reassign, offset: int | None) -> None:
        Walk.start(self.state, _JOB, command, offset)

    def step(self) -> list[Record]:
        """Do the next few transcripts, unless a re-clustering is about to change the topics."""
        job = self.state.notes.get(_JOB, Walk)
        if job is None or self.topics.schedule.next_action(Flow.PAUSED) is not Action.TAKE:
            return []
        if (found := job.step(self.state)) is None:
            self.state.notes.delete([_JOB])
            message = f"reassigned {job.transcripts_done}"
            return [Answer(tree_id=self.known.tree_id, offset=job.offset, applied=True, message=message)]
        found, unpublished = (
            [each for each in found if not each[0].pending],
            self.state.notes.get(_UNPUBLISHED, int) or 0,
        )
        job.done += len(found)
        self.state.notes.set(_JOB, job)
        codes = [
            self.encode(row, own)
            for row, own in found
            if (row.assignment_revision or row.revision) <= unpublished
        ]
        for row, own in found:
            if self._served(own) and own[0].story is None:  # its language has been added since it came
                self.stories.add_formerly_foreign(row, own)
                names = stored_names(self.state, self.known.model, own)
                self.state.names.store((each.segment for each in own), names)
        segments = self.state.segments.of(*(row.id for row, _ in found))
        return [*codes, *self.assign([row for row, _ in found], segments, always_revise=True)]

    def revise_latest(self, first_segment: int, into: Collection[int] | None) -> list[Assignment]:
        """New assignments for those of the latest transcripts that now fall `into` these topics, or any
        others.
        """
        names = self.state.segments.latest_ids(first_segment, _MOST_REVISED_SEGMENTS)
        segments = self._served(self.state.segments.of(*names))
        before = [(each.topic, each.category) for each in segments]
        self.topics.place(segments)
        moved = {
            each.id
            for each, was in zip(segments, before, strict=True)
            if was[0] is not None
            and was != (each.topic, each.category)
            and (into is None or each.topic in into)
        }
        return self.assign(
            self.state.transcripts.many(moved), self.state.segments.of(*moved), always_revise=True
        )

    def _served(self, segments: Sequence[SegmentRow]) -> list[SegmentRow]:
        return [each for each in segments if not self.known.model.is_foreign(each.language)]

    def assign(
        self, rows: Sequence[TranscriptRow], segments: Sequence[SegmentRow], *, always_revise: bool
    ) -> list[Assignment]:
        """Store and give new assignments. One whose topics or categories change gets a higher revision.

        All segments are placed at once, which is several times faster for each.
        """
        served = self._served(segments)
        before = [(each.topic, each.category) for each in served]
        placed = dict(zip((each.segment for each in served), self.topics.place(served), strict=False))
        moved = [each for each, was in zip(served, before, strict=True) if was != (each.topic, each.category)]
        changed = {each.id for each in moved}
        revised = [row for row in rows if always_revise or row.id in changed]
        for row in revised:
            row.assignment_revision, row.pending = self.archive.next_revision(), False
        for row in rows:
            row.generation = self.topics.progress.generation
        self.state.transcripts.save(rows, "assignment_revision", "pending", "generation")
        store_placed(self.state, served, list(placed.values()))
        self.state.segments.save(served, "topic", "unfit", "generation", "category")
        self.archive.save()
        self.stories.topics_changed({each.story for each in moved if each.story is not None})
        own = defaultdict(list)
        for segment in segments:
            own[segment.id].append(segment)
        return [
            assignment(
                self.state,
                self.known,
                row,
                own[row.id],
                [placed[each.segment] for each in own[row.id] if each.segment in placed],
            )
            for row in rows
        ]
