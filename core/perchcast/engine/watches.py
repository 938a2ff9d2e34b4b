"""Publish the watches' mentions as transcripts arrive, and retract them when text is erased."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import msgspec

from perchcast.engine.outbox import Outbox
from perchcast.errors import PerchcastError
from perchcast.query.saved_watches import (
    MAX_WATCHES,
    NOTE,
    SavedWatch,
    WatchBy,
    check_watch,
    saved_watch,
    saved_watches,
)
from perchcast.records import Mention
from perchcast.state.identity import identity
from perchcast.state.notes import counters
from perchcast.state.segments import SegmentRow
from perchcast.state.store import State
from perchcast.state.transcripts import TranscriptRow
from perchcast.watches.matcher import Match
from perchcast.watches.meaning import embed_subject
from perchcast.watches.reporting import mention
from perchcast.watches.scanner import Scanner

if TYPE_CHECKING:
    from perchcast.vectors.embedder import Embedder

MENTIONS_AT_ONCE = 5000
"""About 3 MB of records. Past this many, the rest wait for the next transaction."""
_CHARACTERS_AT_ONCE, _CONTEXT_CHARACTERS = 20_000, 40
_DUE = "mentions due"


class Watches:
    """The engine's step for a state's watches. `embedder` is called only to save a watch by meaning."""

    def __init__(self, state: State, outbox: Outbox, embedder: Callable[[], "Embedder"]) -> None:
        self._state, self._known, self._embedder = state, identity(state), embedder
        self._wanted = {watch.name: watch.wanted for watch in saved_watches(state)}
        self._scanner: Scanner | None = None
        self._due = state.notes.get(_DUE, list[tuple[Any, ...]]) or []
        """Ranges of segments, and whether they are resent."""
        self._corrected: dict[str, list[tuple[str, str]]] = {}
        self._outbox, self._given = outbox, 0
        for watch in (each for each in saved_watches(state) if each.first_segment is None):  # from format 2
            self.restore(watch)

    @property
    def names(self) -> list[str]:
        return sorted(self._wanted)

    @property
    def is_behind(self) -> bool:
        """Whether mentions wait for `catch_up`. Nothing else may change the state until then."""
        return bool(self._due)

    def put(self, name: str, query: str, by: WatchBy = "query") -> None:
        """Save a watch, in place of any that has its name. It sees the transcripts that come after it."""
        check_watch(name, query, by, self._known.model.languages[0])
        if name not in self._wanted and len(self._wanted) >= MAX_WATCHES:
            raise PerchcastError(f"a state has at most {MAX_WATCHES:,} watches; remove one first")
        watch = SavedWatch(name, query, by)
        if by == "meaning":
            self._known.model.require(self._embedder().info)
            watch.subject = embed_subject(query, self._embedder())
        self.restore(watch)

    def restore(self, watch: SavedWatch) -> None:
        """Save a watch that has been checked before."""
        watch.first_segment = counters(self._state.notes).segment + 1
        self._state.notes.set(NOTE + watch.name, watch)
        self._wanted[watch.name], self._scanner = watch.wanted, None

    def remove(self, name: str) -> None:
        name = saved_watch(self._state, name).name
        self._state.notes.delete([NOTE + name])
        del self._wanted[name]
        self._scanner = None

    def mentions(
        self, transcript: TranscriptRow, segments: Sequence[SegmentRow], *, resent: bool = False
    ) -> list[Mention]:
        """The mentions to publish now, in the order of the text."""
        before, self._corrected = self._corrected.get(transcript.id, []), {}
        found: list[Mention] = []
        for part in _slices(segments) if self._wanted else ():
            if self._due or self._given + len(found) >= MENTIONS_AT_ONCE:
                self._due.append((part[0].segment, segments[-1].segment + 1, resent or bool(before)))
                self._state.notes.set(_DUE, self._due)
                break
            found += self._publish(transcript, part)
        self._given += len(found)
        for each in found if resent else _sent_before(found, segments, before):
            each.resent = True
        return found

    def catch_up(self) -> list[Mention]:
        """The next of the mentions that had to wait."""
        (first, end, *resent), *later = self._due
        self._due, self._given, found = [], 0, []
        if segments := self._state.segments.between(first, end):
            found = self.mentions(self._state.transcripts[segments[0].id], segments, resent=any(resent))
        self._due += later
        self._state.notes.set(_DUE, self._due)
        return found

    def forget(self, transcript: TranscriptRow, segments: Sequence[SegmentRow], *, retract: bool) -> None:
        """With `retract`, take back what was published of a transcript, also for changed watches."""
        if retract:
            found = [
                (name, Match(start, end, [segment]))
                for segment in segments
                for name, start, end in self._state.mentions.places(segment.segment)
            ]
            if transcript.tree_nodes is None and not found:  # format 2 did not keep them
                found = list(self._scan(segments))
            self._retract(transcript, found)
            self._corrected = {
                transcript.id: [(name, _context(segments, match.char_start)) for name, match in found]
            }
            self._retract_across(segments[-1:])
        self._state.mentions.delete(
            each.segment for each in self._state.mentions.many(s.segment for s in segments)
        )

    def end_batch(self) -> None:
        """A transcript that was forgotten, and comes again after this, is no correction."""
        self._corrected, self._given = {}, 0

    def _publish(self, transcript: TranscriptRow, segments: Sequence[SegmentRow]) -> list[Mention]:
        found, places = self._scan(segments), defaultdict(set)
        for name, match in found:
            places[match.segments[0].segment].add((name, match.char_start, match.char_end))
        for number, own in places.items():
            if not own <= (before := set(self._state.mentions.places(number))):
                self._state.mentions.set_places(number, own | before)
        return self._records(transcript, found)

    def _scan(self, segments: Sequence[SegmentRow]) -> list[tuple[str, Match]]:
        self._scanner = self._scanner or Scanner(
            self._wanted, self._known.model.languages, self._state.segments.get
        )
        return sorted(self._scanner.scan(segments), key=lambda each: (each[1].char_start, each[0]))

    def _retract_across(self, erased: Sequence[SegmentRow]) -> None:
        """A mention that began in an erased passage holds some of its words, and belongs to the next one."""
        for first in self._state.segments.many(
            self._state.segments.following(each.segment for each in erased)
        ):
            row, sent = self._state.transcripts[first.id], set(self._state.mentions.places(first.segment))
            opening = {(name, start, end) for name, start, end in sent if start == 0}
            self._retract(row, [(name, Match(start, end, [first])) for name, start, end in sorted(opening)])
            found = [
                each
                for each in self._scan([first])
                if each[1].char_start == 0 or (each[0], *each[1][:2]) not in sent
            ]
            kept = [each for each in found if each[0] in {name for name, *_ in opening}]
            self._outbox.add(msgspec.structs.replace(each, resent=True) for each in self._records(row, kept))
            self._state.mentions.set_places(first.segment, sent - opening | {(n, *m[:2]) for n, m in kept})

    def _retract(self, transcript: TranscriptRow, found: list[tuple[str, Match]]) -> None:
        self._outbox.add(
            msgspec.structs.replace(each, excerpt="", marks=[], words="", retracted=True)
            for each in self._records(transcript, found)
        )

    def _records(self, transcript: TranscriptRow, found: list[tuple[str, Match]]) -> list[Mention]:
        standings = (
            self._state.stories.standings(match.segments[0].story for _, match in found) if found else {}
        )
        return [
            mention(match, transcript, self._known.tree_id, name, standings[match.segments[0].story])
            for name, match in found
        ]


def _sent_before(
    found: list[Mention], segments: Sequence[SegmentRow], before: list[tuple[str, str]]
) -> Iterator[Mention]:
    """Of a correction's mentions, as many of each watch as it replaces; first those in the same words."""
    left, contexts = Counter(watch for watch, _ in before), set(before)
    for each in (
        sorted(found, key=lambda m: (m.watch, _context(segments, m.char_start)) not in contexts)
        if before
        else ()
    ):
        if left[each.watch or ""]:
            left[each.watch or ""] -= 1
            yield each


def _context(segments: Sequence[SegmentRow], place: int) -> str:
    """The text that follows a character of the transcript."""
    segment = segments[bisect_right(segments, place, key=lambda each: each.char_start) - 1]
    return segment.text[place - segment.char_start :][:_CONTEXT_CHARACTERS]


def _slices(segments: Sequence[SegmentRow]) -> Iterator[Sequence[SegmentRow]]:
    first = 0
    for end, segment in enumerate(segments, 1):
        if end == len(segments) or segment.char_end - segments[first].char_start >= _CHARACTERS_AT_ONCE:
            yield segments[first:end]
            first = end
