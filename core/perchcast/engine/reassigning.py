"""Assign stored transcripts anew, under the current topics and categories."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import msgspec
import numpy as np

from perchcast.codes.arrays import Nodes
from perchcast.commands import Reassign
from perchcast.engine.archive import Archive
from perchcast.engine.assignments import assignment
from perchcast.errors import PerchcastError
from perchcast.query.filters import Filter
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
_TRANSCRIPTS_A_STEP, _SEGMENTS_A_STEP = 200, 1000  # about a tenth of a second


class _Job(msgspec.Struct):
    """A `reassign` under way. It is stored with each step's results, so every transcript is sent once."""

    offset: int | None
    since: float | None
    until: float | None
    last_revision: int
    reached: tuple[float, str] = (0, "")
    done: int = 0

    def covers(self, row: TranscriptRow) -> bool:
        after = self.since is None or row.event_time >= self.since
        before = self.until is None or row.event_time < self.until
        return after and before and not row.pending


@dataclass(frozen=True)
class Reassigner:
    """`encode` gives the code of a transcript whose words are at these leaves."""

    state: State
    known: Identity
    archive: Archive
    topics: TopicAssigner
    stories: Tracker
    encode: Callable[[TranscriptRow, Nodes], Code]

    def mark_unpublished(self) -> None:
        """Nothing stored so far has been published, so a reassignment sends its codes too."""
        self.state.notes.set(_UNPUBLISHED, counters(self.state.notes).revision)

    def start(self, command: Reassign, offset: int | None) -> None:
        """The transcripts that come after this are left out."""
        period = Filter(command.since, command.until).selection(self.state)
        job = self.state.notes.get(_JOB, _Job)
        if job and offset is not None:  # at rest, it is left from a run that was interrupted
            raise PerchcastError(f"another reassign is under way, and has done {job.done:,} transcripts")
        last = counters(self.state.notes).revision
        self.state.notes.set(_JOB, _Job(offset, period.since, period.until, last))

    def step(self) -> list[Record]:
        """Do the next few transcripts, unless a re-clustering is about to change the topics."""
        job = self.state.notes.get(_JOB, _Job)
        if job is None or self.topics.schedule.next_action(Flow.PAUSED) is not Action.TAKE:
            return []
        waiting = self.state.transcripts.arrived_after(*job.reached, job.last_revision, _TRANSCRIPTS_A_STEP)
        if not waiting:
            self.state.notes.delete([_JOB])
            message = f"reassigned {job.done:,} transcript{'s' * (job.done != 1)}"
            return [Answer(tree_id=self.known.tree_id, offset=job.offset, applied=True, message=message)]
        unpublished = self.state.notes.get(_UNPUBLISHED, int) or 0
        rows, segments, codes = [], list[SegmentRow](), []
        for row in waiting:
            job.reached = row.arrived, row.id
            if job.covers(row):
                rows.append(row)
                segments += (own := self.state.segments.of(row.id))
                if (row.assignment_revision or row.revision) <= unpublished:
                    leaves = np.frombuffer(b"".join(each.leaves for each in own), "<i4")
                    codes.append(self.encode(row, leaves.copy()))
            if len(segments) >= _SEGMENTS_A_STEP:
                break
        job.done += len(rows)
        self.state.notes.set(_JOB, job)
        return [*codes, *self.assign(rows, segments, always_revise=True)]

    def revise_latest(self, first_segment: int) -> list[Assignment]:
        """New assignments for those of the latest transcripts that the current topics place otherwise."""
        names = self.state.segments.latest_ids(first_segment, _MOST_REVISED_SEGMENTS)
        segments = self._served(self.state.segments.of(*names))
        before = [(each.topic, each.category) for each in segments]
        self.topics.place(segments)
        moved = {
            each.id
            for each, was in zip(segments, before, strict=True)
            if was[0] is not None and was != (each.topic, each.category)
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
        self.state.transcripts.save(revised, "assignment_revision", "pending")
        self.state.segments.save(served, "topic", "generation", "category")
        self.archive.save()
        self.stories.topics_changed({each.story for each in moved if each.story is not None})
        own = defaultdict(list)
        for segment in segments:
            own[segment.id].append(segment)
        return [
            assignment(
                self.known,
                row,
                own[row.id],
                [placed[each.segment] for each in own[row.id] if each.segment in placed],
                self.topics.progress.generation,
            )
            for row in rows
        ]
