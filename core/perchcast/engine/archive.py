"""Which transcripts the state holds: new ones, corrections, duplicates and expiry."""

import time
from collections.abc import Callable, Sequence
from itertools import count, takewhile

import msgspec

from perchcast.engine.airings import digest, words_digest
from perchcast.engine.arrival import part_id
from perchcast.engine.assignments import assignment, empty_code
from perchcast.errors import PerchcastError
from perchcast.records import Record, Removal
from perchcast.state.identity import identity
from perchcast.state.notes import COUNTERS, counters
from perchcast.state.segments import SegmentRow
from perchcast.state.sent import DeletionRow
from perchcast.state.store import State
from perchcast.state.transcripts import TranscriptRow
from perchcast.text.transcript import Transcript, epoch_seconds, title_and_url
from perchcast.topics.progress import Progress

_DAY = 86_400
_CLOCK_SKEW_SECONDS = 5  # a producer's clock may be this far ahead of ours and still be believed
_EXPIRED_AT_ONCE = 100


class Archive:
    """`on_forget` hears of transcripts, their segments and the cause, just after they have left the state."""

    def __init__(
        self,
        state: State,
        retention_days: float | None,
        on_forget: Callable[[Sequence[TranscriptRow], list[SegmentRow], Removal], None],
    ) -> None:
        self._state, self._retention_days, self._on_forget = state, retention_days, on_forget
        self._counters, self._admitted = counters(state.notes), 0
        self._unsent: list[Record] = []

    def admit(
        self, transcript: Transcript, stamp: int | None
    ) -> tuple[TranscriptRow, list[SegmentRow]] | None:
        """The row to store, and the segments that it replaces. None for a duplicate or a stale text.

        A stamp from the future says nothing of order, so it counts as now and blocks no later correction.
        """
        now = time.time()
        latest = (now + _CLOCK_SKEW_SECONDS) * 1000
        stamp = int(now * 1000) if stamp is None else stamp
        row = TranscriptRow(
            id=transcript.id,
            revision=0,
            digest=digest(transcript.full_text.encode()),
            stamp=stamp if stamp <= latest else 0,
            arrived=now,
            time=transcript.time,
            source=transcript.source,
            event_time=epoch_seconds(transcript.time, self._state.zone.info)
            if transcript.time
            else min(stamp / 1000, now),
            details=_details(transcript),
            meta=bytes(transcript.meta),
            words=words_digest(transcript.full_text),
        )
        row.title, row.url = title_and_url(transcript)
        replaced = []
        if held := self._state.transcripts.get(transcript.id):
            if stamp < held.stamp <= latest:
                return None
            if _is_duplicate(row, held):
                self._state.transcripts.save([row], "stamp")
                return None
            replaced = self._forget([held], "erased")
        elif self._state.deletions.get(transcript.id):
            self._state.deletions.delete([transcript.id])
        row.revision = row.assignment_revision = self.next_revision()
        self._admitted += 1
        return row, replaced

    def later_parts(self, name: str, first: int) -> list[str]:
        """The ids of a long transcript's stored parts, from this number on."""
        return list(takewhile(self._state.transcripts.get, (part_id(name, each) for each in count(first))))

    def next_revision(self) -> int:
        self._counters.revision += 1
        return self._counters.revision

    def next_segments(self, many: int) -> int:
        """The first of this many segment numbers."""
        self._counters.segment += many
        return self._counters.segment - many + 1

    @property
    def last_segment(self) -> int:
        return self._counters.segment

    def save(self) -> None:
        """Write down the numbers that were given out."""
        self._state.notes.set(COUNTERS, self._counters)

    def expire(self) -> bool:
        """Forget some of what has passed retention. Returns whether more is waiting."""
        if self._retention_days is None:
            return False
        oldest = time.time() - self._retention_days * _DAY
        most, self._admitted = _EXPIRED_AT_ONCE + self._admitted, 0  # so that it keeps up with any input
        if expired := self._state.transcripts.arrived_before(oldest, most):
            self._forget(expired, "expired")
        self._state.deletions.delete(self._state.deletions.before(oldest, most))
        return len(expired) == most

    def delete(self, names: Sequence[str]) -> None:
        """Erase transcripts, with all their parts. It is counted, so that checkpoints are renewed."""
        rows = self._state.transcripts.many(
            [*names, *(part for name in names for part in self.later_parts(name, 2))]
        )
        if missing := set(names) - {row.id for row in rows}:
            raise PerchcastError(f"no transcript has the id {min(missing)[:200]!r}, so none was deleted")
        self._counters.deletions += 1
        self._forget(rows, "erased")
        known, generation = identity(self._state), Progress.load(self._state).generation
        for row in rows:
            gone = TranscriptRow(
                row.id, self.next_revision(), b"", 0, 0, row.time, row.source, row.event_time
            )
            gone.language, gone.generation = row.language, generation
            empty = msgspec.structs.replace(assignment(self._state, known, gone, [], []), deleted=True)
            self._state.deletions.put(
                [DeletionRow(row.id, time.time(), row.event_time, msgspec.json.encode(empty))]
            )
            self._unsent += [empty_code(empty), empty]
        self.save()

    def records(self) -> list[Record]:
        """What consumers have yet to be told of deletions."""
        unsent, self._unsent = self._unsent, []
        return unsent

    def _forget(self, rows: Sequence[TranscriptRow], why: Removal) -> list[SegmentRow]:
        """Remove transcripts, and give their segments. Their leaves stay in the tree."""
        segments = self._state.segments.of(*(row.id for row in rows))
        self._state.transcripts.delete(row.id for row in rows)
        self._on_forget(rows, segments, why)
        return segments


def _is_duplicate(row: TranscriptRow, held: TranscriptRow) -> bool:
    if held.details is None:  # format 1 kept no more than this
        return (row.digest, row.time, row.source) == (held.digest, held.time, held.source)
    return (row.digest, row.details) == (held.digest, held.details)


def _details(transcript: Transcript) -> bytes:
    cues = [(cue.start, cue.end, cue.speaker) for cue in transcript.cues or []]
    fields = transcript.time, transcript.source, transcript.language, transcript.meta, cues
    labels = title_and_url(transcript)
    is_in_meta = labels == title_and_url(Transcript(id="", meta=transcript.meta))  # as format 2 had them
    return digest(msgspec.json.encode(fields if is_in_meta else (*fields, *labels)))
