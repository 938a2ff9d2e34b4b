"""Jobs that go through the archive a few rows at a time, and so leave time for the input."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import msgspec

from perchcast.commands import Reassign, Resend
from perchcast.engine.arrival import stored_names
from perchcast.engine.assigner import Assigner
from perchcast.engine.assignments import empty_code
from perchcast.engine.publishing import KINDS
from perchcast.engine.watches import Watches
from perchcast.errors import PerchcastError
from perchcast.query.filters import Filter
from perchcast.query.groups import records
from perchcast.records import Answer, Assignment, Code, Record
from perchcast.settings import Categories
from perchcast.state.notes import counters
from perchcast.state.segments import SegmentRow
from perchcast.state.store import State
from perchcast.state.transcripts import TranscriptRow
from perchcast.topics.schedule import Action, Flow

_UNPUBLISHED, _CATEGORISING = "unpublished", "categorising"
_TRANSCRIPTS_A_STEP, _SEGMENTS_A_STEP = 200, 200  # under a second, even with 100 watches
_ROWS_A_STEP = 1000

_Name = Literal["reassigning", "resending"]
_Step = list[tuple[TranscriptRow, list[SegmentRow]]]


class _Job(msgspec.Struct):
    """A job under way. It is stored with each step's results, so everything is sent once.

    After the transcripts, `resend` goes through the deletions, the stories and the storylines.
    """

    offset: int | None
    since: float | None
    until: float | None
    last_revision: int
    reached: tuple[float, str] = (0, "")
    done: int = 0
    deletion: str = ""
    story: int = -1
    storyline: int = -1

    def covers(self, time: float) -> bool:
        return (self.since is None or time >= self.since) and (self.until is None or time < self.until)


@dataclass(frozen=True)
class Jobs:
    """`encode` gives the code of a transcript from its row and its segments."""

    state: State
    assigner: Assigner
    watches: Watches
    encode: Callable[[TranscriptRow, Sequence[SegmentRow]], Code]

    def mark_unpublished(self) -> None:
        """Nothing stored so far has been published, so a reassignment sends its codes too."""
        self.state.notes.set(_UNPUBLISHED, counters(self.state.notes).revision)

    def start(self, command: Reassign | Resend, offset: int | None) -> str:
        """The transcripts that come after this are left out. Gives the job's name."""
        notes, verb = self.state.notes, type(command).__name__.lower()
        if offset is None and isinstance(command, Resend):
            raise PerchcastError("a state at rest has no consumers; give --brokers, or use `export`")
        period = Filter(command.since, command.until).selection(self.state)
        if (
            other := notes.get(name := f"{verb}ing", _Job)
        ) and offset is not None:  # at rest, it was interrupted
            raise PerchcastError(f"another {verb} is under way, and has done {other.done:,} transcripts")
        notes.set(name, _Job(offset, period.since, period.until, counters(notes).revision))
        return name

    def set_categories(self, categories: Categories) -> None:
        """With another list, all stored transcripts are categorised anew."""
        if self.assigner.topics.set_categories(categories):
            self.state.notes.set(_CATEGORISING, _Job(None, None, None, counters(self.state.notes).revision))

    @property
    def is_categorising(self) -> bool:
        return self.state.notes.get(_CATEGORISING, _Job) is not None

    def categorise_some(self) -> None:
        if (job := self.state.notes.get(_CATEGORISING, _Job)) is None:
            return
        if (found := self._next_transcripts(job)) is None:
            return self.state.notes.delete([_CATEGORISING])
        self.assigner.categorise([each for _, own in found for each in own])
        self.state.notes.set(_CATEGORISING, job)

    def step(self, name: _Name) -> list[Record]:
        """The job's next few records, if it is under way. Its last is the answer."""
        is_waiting = (
            name == "reassigning"
            and self.assigner.topics.schedule.next_action(Flow.PAUSED) is not Action.TAKE
        )
        if is_waiting or (job := self.state.notes.get(name, _Job)) is None:
            return []
        if (found := self._reassign(job) if name == "reassigning" else self._resend(job)) is not None:
            self.state.notes.set(name, job)
            return found
        self.state.notes.delete([name])
        counted = f"{job.done:,} transcript{'s' * (job.done != 1)}"
        message = f"reassigned {counted}" if name == "reassigning" else f"sent {counted} again"
        answer = Answer(tree_id=self.assigner.known.tree_id, offset=job.offset, applied=True, message=message)
        return [answer] if name == "reassigning" else [*self.state.topics.all(), answer]

    def _next_transcripts(self, job: _Job) -> _Step | None:
        rows = self.state.transcripts.arrived_after(*job.reached, job.last_revision, _TRANSCRIPTS_A_STEP)
        found, segments = _Step(), 0
        for row in rows:
            job.reached = row.arrived, row.id
            if job.covers(row.event_time):
                found.append((row, self.state.segments.of(row.id)))
                if (segments := segments + len(found[-1][1])) >= _SEGMENTS_A_STEP:
                    break
        return found if rows else None

    def _reassign(self, job: _Job) -> list[Record] | None:
        if (found := self._next_transcripts(job)) is None:
            return None
        found, model = [each for each in found if not each[0].pending], self.assigner.known.model
        job.done += len(found)
        unpublished, codes = self.state.notes.get(_UNPUBLISHED, int) or 0, []
        for row, own in found:
            if (row.assignment_revision or row.revision) <= unpublished:
                codes.append(self.encode(row, own))
            if own and own[0].story is None and not model.is_foreign(row.language):  # it is served by now
                self.assigner.groups.add_stored(row, own)
                self.state.names.store(stored_names(self.state, model, own))
        return [*codes, *self.assigner.assign([row for row, _ in found])]

    def _resend(self, job: _Job) -> list[Record] | None:
        """Stories and topics are sent whatever the period, for their merges."""
        state, found = self.state, list[Record]()
        if (transcripts := self._next_transcripts(job)) is not None:
            job.done += len(transcripts)
            found += [self.encode(row, own) for row, own in transcripts]
            segments = [each for _, own in transcripts for each in own]
            found += self.assigner.as_stored([row for row, _ in transcripts], segments)
            return found + [
                each for row, own in transcripts for each in self.watches.mentions(row, own, resent=True)
            ]
        if deletions := state.deletions.after(job.deletion, _ROWS_A_STEP):
            job.deletion = deletions[-1].id
            for deletion in (each for each in deletions if job.covers(each.event_time)):
                found += [
                    empty_code(deleted := msgspec.json.decode(deletion.record, type=Assignment)),
                    deleted,
                ]
            return found
        for kind in KINDS:
            if rows := state.groups(kind).after(getattr(job, kind), _ROWS_A_STEP):
                setattr(job, kind, rows[-1].id)
                return records(state, kind, [row for row in rows if row.sent])
        return None
