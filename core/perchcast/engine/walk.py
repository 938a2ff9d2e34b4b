"""Go through a period's stored transcripts a few at a time, so that a long job leaves time for the input."""

import msgspec

from perchcast.commands import Reassign, Resend
from perchcast.errors import PerchcastError
from perchcast.query.filters import Filter
from perchcast.state.notes import counters
from perchcast.state.segments import SegmentRow
from perchcast.state.store import State
from perchcast.state.transcripts import TranscriptRow

_TRANSCRIPTS_A_STEP, _SEGMENTS_A_STEP = 200, 200  # under a second, even with 100 watches

Step = list[tuple[TranscriptRow, list[SegmentRow]]]


class Walk(msgspec.Struct):
    """A job under way. It is stored with each step's results, so every transcript is sent once."""

    offset: int | None
    since: float | None
    until: float | None
    last_revision: int
    reached: tuple[float, str] = (0, "")
    done: int = 0

    @classmethod
    def start(cls, state: State, key: str, command: Reassign | Resend, offset: int | None) -> None:
        """The transcripts that come after this are left out."""
        period = Filter(command.since, command.until).selection(state)
        if (other := state.notes.get(key, cls)) and offset is not None:  # at rest, that run was interrupted
            name = type(command).__name__.lower()
            raise PerchcastError(f"another {name} is under way, and has done {other.done:,} transcripts")
        state.notes.set(key, cls(offset, period.since, period.until, counters(state.notes).revision))

    def covers(self, event_time: float) -> bool:
        return (self.since is None or event_time >= self.since) and (
            self.until is None or event_time < self.until
        )

    def step(self, state: State) -> Step | None:
        """The next transcripts with their segments, or None after the last. The caller stores the walk."""
        if not (
            rows := state.transcripts.arrived_after(*self.reached, self.last_revision, _TRANSCRIPTS_A_STEP)
        ):
            return None
        found, segments = Step(), 0
        for row in rows:
            self.reached = row.arrived, row.id
            if self.covers(row.event_time):
                found.append((row, state.segments.of(row.id)))
                if (segments := segments + len(found[-1][1])) >= _SEGMENTS_A_STEP:
                    break
        return found

    @property
    def transcripts_done(self) -> str:
        return f"{self.done:,} transcript{'s' * (self.done != 1)}"
