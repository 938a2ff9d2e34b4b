"""Send what is stored again, unchanged, for a consumer that starts late or has lost its copy."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import msgspec

from perchcast.commands import Resend
from perchcast.engine.assignments import assignment, empty_code, stored_placed
from perchcast.engine.walk import Step, Walk
from perchcast.errors import PerchcastError
from perchcast.records import Answer, Assignment, Code, Record
from perchcast.state.identity import Identity
from perchcast.state.segments import SegmentRow
from perchcast.state.store import State
from perchcast.state.transcripts import TranscriptRow
from perchcast.storylines.publishing import storyline_record
from perchcast.watches.publishing import Watches

_JOB = "resending"
_ROWS_A_STEP = 1000


class _Job(Walk):
    """After the transcripts, it goes through the deletions, the stories and the storylines."""

    deletion: str = ""
    story: int = -1
    storyline: int = -1


@dataclass(frozen=True)
class Resender:
    """`encode` gives the code of a transcript from its row and its segments."""

    state: State
    known: Identity
    watches: Watches
    encode: Callable[[TranscriptRow, Sequence[SegmentRow]], Code]

    def start(self, command: Resend, offset: int | None) -> None:
        if offset is None:
            raise PerchcastError("a state at rest has no consumers; give --brokers, or use `export`")
        _Job.start(self.state, _JOB, command, offset)

    def step(self) -> list[Record]:
        """The next few records. Stories and topics are sent whatever the period, for their merges."""
        if (job := self.state.notes.get(_JOB, _Job)) is None:
            return []
        records: list[Record] = []
        if (transcripts := job.step(self.state)) is not None:
            job.done += len(transcripts)
            records += self._results(transcripts)
        elif deletions := self.state.deletions.after(job.deletion, _ROWS_A_STEP):
            job.deletion = deletions[-1].id
            for row in (row for row in deletions if job.covers(row.event_time)):
                records += [empty_code(deleted := msgspec.json.decode(row.record, type=Assignment)), deleted]
        elif stories := self.state.stories.after(job.story, _ROWS_A_STEP):
            job.story = stories[-1].story
            records += [record for row in stories if (record := row.last_record())]
        elif storylines := self.state.storylines.after(job.storyline, _ROWS_A_STEP):
            job.storyline = storylines[-1].storyline
            records += [storyline_record(self.state, row) for row in storylines if row.sent]
        else:
            self.state.notes.delete([_JOB])
            message = f"sent {job.transcripts_done} again"
            answer = Answer(tree_id=self.known.tree_id, offset=job.offset, applied=True, message=message)
            return [*self.state.topics.all(), answer]
        self.state.notes.set(_JOB, job)
        return records

    def _results(self, transcripts: Step) -> list[Record]:
        labels = {topic.topic: topic.label for topic in self.state.topics.all()}
        records: list[Record] = []
        for row, segments in transcripts:
            placed = stored_placed(self.state, segments, labels)
            records += [self.encode(row, segments), assignment(self.state, self.known, row, segments, placed)]
            records += self.watches.mentions(row, segments, resent=True)
        return records
