"""Which transcripts the state holds: new ones, corrections, duplicates and expiry."""

import time
from collections.abc import Callable, Sequence
from itertools import count, takewhile

import msgspec
from msgspec.structs import replace

from perchcast.engine.airings import digest, words_digest
from perchcast.engine.arrival import part_id
from perchcast.engine.assignments import assignment, empty_code
from perchcast.engine.outbox import Outbox
from perchcast.engine.reclustering import load_progress
from perchcast.errors import PerchcastError
from perchcast.records import Assignment, Removal
from perchcast.state.identity import identity
from perchcast.state.notes import COUNTERS, counters
from perchcast.state.segments import SegmentRow
from perchcast.state.sent import DeletionRow, ErasureRow
from perchcast.state.store import State
from perchcast.state.transcripts import TranscriptRow
from perchcast.text.transcript import Transcript, epoch_seconds, title_and_url
from perchcast.text.zones import DAY

_CLOCK_SKEW_SECONDS = 5  # a producer's clock may be this far ahead of ours and still be believed
_EXPIRED_AT_ONCE = 100
_VERSIONS_REMEMBERED = 100  # a file that grows all day is corrected without end

_Version = tuple[bytes | None, str | None, str | None]
"""A digest of a transcript's words, its time and its source."""


class Archive:
    """`on_forget` hears of transcripts, their segments and the cause, just after they have left the state."""

    def __init__(
        self,
        state: State,
        retention_days: float | None,
        outbox: Outbox,
        on_forget: Callable[[Sequence[TranscriptRow], list[SegmentRow], Removal], None],
    ) -> None:
        self._state, self._retention_days, self._on_forget = state, retention_days, on_forget
        self._counters, self._admitted, self._outbox = counters(state.notes), 0, outbox
        if self._counters.deletions and not self._counters.deleted_at:  # formats 2 and 3 kept no time
            self._counters.deleted_at = time.time()
            self.save()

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
            row.former = msgspec.msgpack.encode(_versions(held)[-_VERSIONS_REMEMBERED:])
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
        oldest = time.time() - self._retention_days * DAY
        most, self._admitted = _EXPIRED_AT_ONCE + self._admitted, 0  # so that it keeps up with any input
        if expired := self._state.transcripts.arrived_before(oldest, most):
            self._forget(expired, "expired")
            # Compaction puts these in the place of the records with text. No consumer prefers revision 0.
            self._outbox.add(replace(self._without_text(row, 0), expired=True) for row in expired)
            self.save()
        self._state.deletions.delete(self._state.deletions.before(oldest, most))
        return len(expired) == most

    def erase(self, names: Sequence[str]) -> None:
        """Delete transcripts with all their parts, and refuse every version of them from now on."""
        rows = self._state.transcripts.many(
            [*names, *(part for name in names for part in self.later_parts(name, 2))]
        )
        if missing := set(names) - {row.id for row in rows}:
            raise PerchcastError(f"no transcript has the id {min(missing)[:200]!r}, so none was deleted")
        self._state.erasures.put(
            ErasureRow(digest(repr((row.id, words, *aired)).encode()), row.id, words, *aired)
            for row in rows
            if row.id in names
            for words, *aired in _versions(row)
            if words
        )
        self.delete(rows)

    def allow_again(self, names: Sequence[str]) -> None:
        """Lift the refusal of the airings that had these ids, also where they were erased under another."""
        erasures = self._state.erasures
        own = erasures.of(names)
        if missing := set(names) - {row.id for row in own}:
            raise PerchcastError(f"no erased transcript had the id {min(missing)[:200]!r}")
        twins = ((row, twin) for row in own for twin in erasures.with_words(row.words))
        erasures.delete(
            {twin.key for row, twin in twins if (row.time, row.source) == (twin.time, twin.source)}
        )

    def delete(self, rows: Sequence[TranscriptRow]) -> None:
        """Remove transcripts, and tell consumers. It is counted, so that checkpoints are renewed."""
        self._counters.deletions += 1
        self._counters.deleted_at = time.time()
        self._forget(rows, "erased")
        for row in rows:
            empty = replace(self._without_text(row, self.next_revision()), deleted=True)
            self._state.deletions.put(
                [DeletionRow(row.id, time.time(), row.event_time, msgspec.json.encode(empty))]
            )
            self._outbox.add([empty_code(empty), empty])
        self.save()

    def _forget(self, rows: Sequence[TranscriptRow], why: Removal) -> list[SegmentRow]:
        """Remove transcripts, and give their segments. Their leaves stay in the tree."""
        segments = self._state.segments.of(*(row.id for row in rows))
        self._state.transcripts.delete(row.id for row in rows)
        self._counters.removed_at = time.time()
        self._on_forget(rows, segments, why)
        return segments

    def _without_text(self, row: TranscriptRow, revision: int) -> Assignment:
        gone = TranscriptRow(row.id, revision, b"", 0, 0, row.time, row.source, row.event_time)
        gone.language, gone.generation = row.language, load_progress(self._state).generation
        return assignment(identity(self._state), gone, [], {}, {}, {})


def _versions(row: TranscriptRow) -> list[_Version]:
    former = msgspec.msgpack.decode(row.former, type=list[_Version]) if row.former else []
    return list(dict.fromkeys([*former, (row.words, row.time, row.source)]))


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
