"""Take a batch of embedded transcripts through every step.

The tree and the stories take one transcript after another, in memory. All else is done once for the batch.
"""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from perchcast.codes.arrays import Nodes
from perchcast.engine.airings import identify, keep_stories, words_digest
from perchcast.engine.archive import Archive
from perchcast.engine.arrival import names_of, parts, pieces_of, previous_passage, segment_rows
from perchcast.engine.assignments import assignment
from perchcast.engine.groups import GroupStore
from perchcast.engine.outbox import Outbox
from perchcast.engine.spikes import Spikes
from perchcast.engine.stats import Meter
from perchcast.engine.topics import PlacedSegment, TopicAssigner
from perchcast.engine.watches import Watches
from perchcast.records import Code, SegmentName
from perchcast.state.groups import Standing
from perchcast.state.identity import Identity
from perchcast.state.segments import SegmentRow
from perchcast.state.store import State
from perchcast.state.transcripts import TranscriptRow
from perchcast.vectors.embedded import Embedded, Piece

log = logging.getLogger(__name__)


@dataclass
class _Arrival:
    """A transcript, or a part of a long one, whose records have yet to be written."""

    row: TranscriptRow
    segments: list[SegmentRow]
    pieces: list[Piece]
    names: dict[int, list[SegmentName]]
    replaced: list[SegmentRow]
    code: Code
    standings: dict[int | None, Standing] = field(default_factory=dict)
    """As of its arrival, so that its assignment is the same wherever its batch ends."""


@dataclass
class Batch:
    """`plant` gives a transcript's words their leaves, and sets what its row says of the tree."""

    state: State
    known: Identity
    archive: Archive
    topics: TopicAssigner
    groups: GroupStore
    watches: Watches
    spikes: Spikes
    meter: Meter
    outbox: Outbox
    plant: Callable[[Embedded, TranscriptRow], Nodes]
    encode: Callable[[TranscriptRow, Sequence[SegmentRow]], Code]
    moved: list[str] = field(default_factory=list)
    """The transcripts that have changed their stories or storylines, until they are assigned again."""
    _arrivals: list[_Arrival] = field(default_factory=list)
    _written: int = 0
    _placed: dict[int, PlacedSegment] = field(default_factory=dict)
    _keys: set[object] = field(default_factory=set)

    def needs_stored(self, item: Embedded) -> bool:
        """Whether it may correct, copy or continue one of this batch, whose segments it must read."""
        return not self._keys.isdisjoint(_keys_of(item))

    def add(self, item: Embedded, stamp: int | None) -> list[str]:
        """Gives the ids under which it is stored, one for each part. A correction is a batch by itself."""
        transcript, is_copy = identify(self.state, item.transcript)
        is_held = self.state.transcripts.get(transcript.id) is not None
        if is_held:
            self.finish()
        own = [] if is_copy else parts(replace(item, transcript=transcript))
        if not [part for part in own if self._take(part, stamp)]:
            self.meter.counts["duplicates"] += 1
            return [transcript.id, *self.archive.later_parts(transcript.id, 2)]
        self._keys |= {transcript.id, *_keys_of(item)}
        if is_held:
            self.finish()
            if left_over := self.archive.later_parts(transcript.id, len(own) + 1):  # it has become shorter
                self.archive.delete(self.state.transcripts.many(left_over))
        return [part.transcript.id for part in own]

    def finish(self) -> None:
        """Write what is left, and put the codes, assignments, mentions and alerts into the outbox."""
        self._write()
        self.groups.flush()
        arrivals, placed, timed = self._arrivals, self._placed, self.meter.timed
        self._arrivals, self._written, self._placed, self._keys = [], 0, {}, set()
        with timed("watches"):
            self.watches.learning.add([segment for each in arrivals for segment in each.segments])
        for each in arrivals:
            with timed("assign"):
                assigned = assignment(self.known, each.row, each.segments, placed, each.names, each.standings)
            with timed("watches"):
                mentions = self.watches.mentions(each.row, each.segments)
            if not each.replaced:
                self.spikes.count(each.row, each.segments, each.names, mentions, each.standings)
            self.outbox.add([each.code, assigned, *mentions])
            self.meter.add_transcript(assigned)
            if not each.row.pending:
                self.meter.add_airtime(each.segments, each.replaced)

    def _take(self, item: Embedded, stamp: int | None) -> bool:
        """False for a duplicate or a stale text."""
        if self._arrivals and item.char_range[0] and self.state.transcripts.get(item.transcript.id):
            self.finish()  # a later part is corrected too
        if (admitted := self.archive.admit(item.transcript, stamp)) is None:
            return False
        (row, replaced), groups, timed = admitted, self.groups, self.meter.timed
        row.language, row.is_passage = item.language or self.known.model.languages[0], item.is_passage
        with timed("repeats"):
            said_first = [each.text for each in replaced if not each.repeat]
            cut, repeats = groups.recent.shingles.find(item, pieces := pieces_of(item), said_first)
            pieces = pieces if cut is item else pieces_of(cut)
        with timed("tree"):
            first = self.archive.next_segments(len(repeats))
            segments = segment_rows(cut, pieces, row, self.plant(cut, row), first)
            code = self.encode(row, segments)
        with timed("names"):
            self._arrivals.append(
                arrival := _Arrival(row, segments, pieces, names_of(cut, segments), replaced, code)
            )
        self._count(item, row, len(segments))
        with timed("stories"):
            for segment, repeat in zip(segments, repeats, strict=True):
                segment.repeat = repeat
            if before := previous_passage(self.state, row) if item.is_passage and segments else None:
                segments[0].follows = before.segment
            keep_stories(segments, replaced)
            groups.names.update({each.segment: arrival.names.get(each.segment, []) for each in segments})
            groups.add(row, segments, [each.keys for each in pieces], before)
        self.state.transcripts.put([row])
        if groups.tracker.trailers:
            self._write()
            self.moved += groups.set_trailers_aside()
        if groups.passes.is_due_after(segments, row.arrived, groups.followed, len(groups.recent)):
            self._write()
            with timed("storylines"):
                self.moved += groups.group_storylines(groups.recent, groups.followed)
        arrival.standings = {each.story: groups.forests.standing(each.story) for each in segments}
        return True

    def _count(self, item: Embedded, row: TranscriptRow, segments: int) -> None:
        counts, row.generation = self.meter.counts, self.topics.progress.generation
        counts["words"] += len(item.words)
        if not self.known.model.is_foreign(row.language):
            row.pending = bool(segments) and not self.topics.has_clustering
            return self.topics.schedule.count(segments)
        counts["foreign"] += 1
        if counts["foreign"].bit_count() == 1:  # so that a flood fills no log
            message = "%r is in %r, which --language lacks, so it gets no topic or story; %d such so far"
            log.warning(message, row.id, row.language, counts["foreign"])

    def _write(self) -> None:
        """Give the new segments their topics, and store them with the stories that they changed."""
        if not (new := self._arrivals[self._written :]):
            return
        segments, self._written = [each for own in new for each in own.segments], len(self._arrivals)
        with self.meter.timed("assign"):
            self._placed |= (placed := self.topics.place(segments))
        with self.meter.timed("store"):
            pieces = [each for own in new for each in own.pieces]
            self.groups.flush(lambda: self.state.segments.put(segments, pieces))
            self.topics.store_placed(placed)
            self.state.names.store({number: found for own in new for number, found in own.names.items()})
            self.archive.save()


def _keys_of(item: Embedded) -> list[object]:
    transcript = item.transcript
    keys: list[object] = [transcript.id, words_digest(transcript.full_text) or transcript.id]
    return [*keys, ("passage", transcript.source)] if item.is_passage else keys
