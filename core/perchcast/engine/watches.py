"""Publish the watches' mentions as transcripts arrive, and retract them when text is erased."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import msgspec
from cachetools import LRUCache

from perchcast.engine.learning import Learning
from perchcast.engine.outbox import Outbox
from perchcast.errors import PerchcastError
from perchcast.query.filters import whole_storyline
from perchcast.query.names import Naming
from perchcast.query.saved_watches import (
    MAX_WATCHES,
    NOTE,
    SavedWatch,
    WatchBy,
    check_watch,
    find_watch,
    learned_subject,
    saved_watch,
    saved_watches,
)
from perchcast.records import Mention
from perchcast.state.identity import identity
from perchcast.state.notes import counters
from perchcast.state.segments import SegmentRow
from perchcast.state.selection import EVERYTHING, Selection
from perchcast.state.store import State
from perchcast.state.transcripts import TranscriptRow
from perchcast.watches.expressions import Expression, terms
from perchcast.watches.features import Features
from perchcast.watches.matcher import Match, dismissal_key
from perchcast.watches.meaning import Subject, embed_subject
from perchcast.watches.reporting import mention
from perchcast.watches.scanner import Scanner
from perchcast.watches.syntax import parse

if TYPE_CHECKING:
    from perchcast.vectors.embedder import Embedder

MENTIONS_AT_ONCE = 5000
"""About 3 MB of records. Past this many, the rest wait for the next transaction."""
_CHARACTERS_AT_ONCE, _CONTEXT_CHARACTERS = 20_000, 40
_DUE = "mentions due"
MAX_ANSWERS, _SEEDS, _SEGMENTS_NAMED = 1000, 24, 20_000


class Watches:
    """The engine's step for a state's watches. `embedder` is called only to save a watch by meaning."""

    def __init__(
        self, state: State, outbox: Outbox, embedder: Callable[[], "Embedder"], cache: LRUCache[int, Features]
    ) -> None:
        self._state, self._known, self._embedder = state, identity(state), embedder
        self._wanted: dict[str, Expression | Subject] = {}
        self._scanner: Scanner | None = None
        self._due = state.notes.get(_DUE, list[tuple[Any, ...]]) or []
        """Ranges of segments, and whether they are resent."""
        self._corrected: dict[str, list[tuple[str, str]]] = {}
        self._outbox, self._given = outbox, 0
        self.learning, self._learned = Learning(state, cache, self._publish_moves), dict[int, str]()
        for watch in saved_watches(state):
            self._wanted[watch.name] = watch.wanted
            if watch.first_segment is None or (
                watch.subject and not watch.subject.number
            ):  # an older format's
                self.restore(watch)
            elif watch.subject:
                self._learned[watch.subject.number] = watch.name
                self.learning.resume(watch.subject)

    @property
    def names(self) -> list[str]:
        return sorted(self._wanted)

    @property
    def is_behind(self) -> bool:
        """Whether mentions wait for `catch_up`. Nothing else may change the state until then."""
        return bool(self._due)

    def put(self, name: str, query: str, by: WatchBy = "query", storyline: int | None = None) -> None:
        """Save a watch, in place of any that has its name. A query sees only what comes after it."""
        if storyline is not None:
            if query:
                raise PerchcastError("give a watch either a text or a storyline to start from")
            query, by = f"storyline {storyline}", "meaning"
        check_watch(name, query, by, self._known.model.languages[0])
        if name not in self._wanted and len(self._wanted) >= MAX_WATCHES:
            raise PerchcastError(f"a state has at most {MAX_WATCHES:,} watches; remove one first")
        watch = SavedWatch(name, query, by, dismissed=getattr(find_watch(self._state, name), "dismissed", []))
        if storyline is not None:
            own = Selection(storyline=whole_storyline(self._state, storyline).id)
            if not (seeds := self._state.segments.spread(own, _SEEDS)):
                raise PerchcastError(f"storyline {storyline} has no segments left")
            watch.subject = Subject(language=seeds[0].language, seeds=[each.origin for each in seeds])
        elif by == "meaning":
            self._known.model.require(self._embedder().info)
            watch.subject = embed_subject(query, self._embedder())
        elif names := [each.text for each in terms(parse(query)) if each.kind == "name"]:
            naming = Naming(self._state, EVERYTHING, latest=_SEGMENTS_NAMED)
            watch.spellings = {each: sorted(naming.spellings(each)) for each in names}
        self.restore(watch)

    def restore(self, watch: SavedWatch) -> None:
        """Save a watch that has been checked. One by meaning keeps the answers of any that it replaces."""
        held, subject, languages = self._wanted.get(watch.name), watch.subject, self._known.model.languages
        watch.first_segment = 0 if subject else counters(self._state.notes).segment + 1
        if subject:
            subject.language = subject.language if subject.language in languages else languages[0]
            is_kept = isinstance(held, Subject) and held.number
            subject.number = held.number if is_kept else max(self._learned, default=0) + 1  # type: ignore[union-attr]
            subject.answers = held.answers if is_kept else subject.answers  # type: ignore[union-attr]
            self._learned[subject.number] = watch.name
        elif held:
            self.remove(watch.name)
        self._state.notes.set(NOTE + watch.name, watch)
        self._wanted[watch.name], self._scanner = watch.wanted, None
        if subject:
            self.learning.learn(subject)
            if not is_kept:
                self._retract_others(watch.name, subject)

    def remove(self, name: str) -> None:
        watch = saved_watch(self._state, name)
        self._state.notes.delete([NOTE + watch.name])
        del self._wanted[watch.name]
        self._scanner = None
        if watch.subject and self._learned.pop(watch.subject.number, None):
            self.learning.remove(watch.subject.number)

    def answer(self, name: str, yes: Sequence[int], no: Sequence[int]) -> dict[int, list[bool]]:
        """Say which segments are on a watch's subject. Gives their answers as they were, by origin."""
        known, segments = learned_subject(self._state, name).answers, self._state.segments.many({*yes, *no})
        served = {each.segment for each in segments if not self._known.model.is_foreign(each.language)}
        if not (yes or no) or set(yes) & set(no):
            raise PerchcastError("give each segment either --yes or --no")
        if missing := {*yes, *no} - served:
            raise PerchcastError(
                f"there is no segment {min(missing)} to answer on; `perchcast watch ask` lists some"
            )
        before = {each.origin: known.get(each.origin, []) for each in segments}
        if len(self._state.segments.with_origins({*known, *before})) > MAX_ANSWERS:
            raise PerchcastError(f"a watch has at most {MAX_ANSWERS:,} answers")
        self.set_answers(
            name, {each.origin: [*before[each.origin][-1:], each.segment in yes] for each in segments}
        )
        return before

    def set_answers(self, name: str, answers: dict[int, list[bool]]) -> None:
        """An empty list takes a segment's answer away."""
        watch, subject = saved_watch(self._state, name), learned_subject(self._state, name)
        stored = self._state.segments.with_origins(answers := subject.answers | answers)
        subject.answers = {origin: own for origin, own in answers.items() if own and origin in stored}
        watch.subject = self._wanted[name] = subject
        self._state.notes.set(NOTE + name, watch)
        self.learning.learn(subject)

    def dismiss(self, name: str, number: int, char_start: int) -> tuple[int, str]:
        """Gives the segment's origin, and the mention's key."""
        watch, segments = saved_watch(self._state, name), self._state.segments.many([number])
        found = [
            match for own, match in self._scan(segments) if (own, match.char_start) == (name, char_start)
        ]
        if not found or len(watch.dismissed) >= MAX_ANSWERS:
            raise PerchcastError(
                f"a watch has at most {MAX_ANSWERS:,} dismissed mentions; narrow its query"
                if found
                else f"{name!r} has no mention there; `perchcast mentions --csv` gives their places"
            )
        self.set_dismissed(name, segments[0].origin, key := dismissal_key(found[0]), dismissed=True)
        return segments[0].origin, key

    def set_dismissed(self, name: str, origin: int, key: str, *, dismissed: bool) -> None:
        """Consumers get the retraction of what they were sent, or the mention again."""
        state, watch = self._state, saved_watch(self._state, name)
        watch.dismissed = [each for each in watch.dismissed if each != key] + [key] * dismissed
        state.notes.set(NOTE + name, watch)
        self._wanted[name], self._scanner = watch.wanted, None
        for segment in state.segments.many(state.segments.with_origins([origin]).values()):
            if segment.segment >= (watch.first_segment or 0):
                row, sent = state.transcripts[segment.id], set(state.mentions.places(segment.segment))
                now = {(name, *match[:2]): match for own, match in self._scan([segment]) if own == name}
                gone = sorted(each for each in sent - now.keys() if each[0] == name)
                self._retract(row, [(name, Match(start, end, [segment])) for _, start, end in gone])
                self._resend(row, [(name, match) for place, match in now.items() if place not in sent])
                state.mentions.set_places(segment.segment, sent - {*gone} | now.keys())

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
            self.learning.forget(segments)
        self._state.mentions.delete(
            each.segment for each in self._state.mentions.many(s.segment for s in segments)
        )

    def end_batch(self) -> None:
        """A transcript that was forgotten, and comes again after this, is no correction."""
        self._corrected, self._given = {}, 0
        self.learning.renew()

    def _publish(self, transcript: TranscriptRow, segments: Sequence[SegmentRow]) -> list[Mention]:
        found, places = self._scan(segments), defaultdict(set)
        for name, match in found:
            places[match.segments[0].segment].add((name, match.char_start, match.char_end))
        for number, own in places.items():
            if not own <= (before := set(self._state.mentions.places(number))):
                self._state.mentions.set_places(number, own | before)
        return self._records(transcript, found)

    def _scan(self, segments: Sequence[SegmentRow]) -> list[tuple[str, Match]]:
        if self._scanner is None:
            queries = {name: each for name, each in self._wanted.items() if not isinstance(each, Subject)}
            state = self._state
            self._scanner = Scanner(queries, self._known.model.languages, state.segments.get, state.names.of)
        found, rows = list(self._scanner.scan(segments)), {each.segment: each for each in segments}
        for number, segment in self._state.chances.watches_of(rows) if self._learned else ():
            found.append((self._learned[number], self.learning.subjects[number].match(rows[segment])))
        return sorted(found, key=lambda each: (each[1].char_start, each[0]))

    def _publish_moves(self, number: int, entered: list[int], left: list[int]) -> None:
        """Segments that have aired before now count for a watch by meaning, or no longer do."""
        name, subject, mentions = self._learned[number], self.learning.subjects[number], self._state.mentions
        for segment in self._state.segments.many([*entered, *left]):
            row, sent = self._state.transcripts[segment.id], set(mentions.places(segment.segment))
            place, counts = (name, segment.char_start, segment.char_end), segment.segment not in left
            if counts and place not in sent:
                self._resend(row, [(name, subject.match(segment))])
            elif not counts and place in sent:
                self._retract(row, [(name, Match(*place[1:], [segment]))])
            mentions.set_places(segment.segment, sent | {place} if counts else sent - {place})

    def _retract_others(self, name: str, subject: Subject) -> None:
        """Take back what an earlier watch of this name published. Its members are sent again when read."""
        members = set(self._state.chances.members(subject.number))
        for segment in self._state.segments.many(self._state.mentions.segments_of(name)):
            sent = set(self._state.mentions.places(segment.segment))
            kept = (name, segment.char_start, segment.char_end) if segment.segment in members else None
            gone = sorted(place for place in sent if place[0] == name and place != kept)
            self._retract(
                self._state.transcripts[segment.id], [(name, Match(a, b, [segment])) for _, a, b in gone]
            )
            self._state.mentions.set_places(segment.segment, sent - set(gone))

    def _resend(self, transcript: TranscriptRow, found: list[tuple[str, Match]]) -> None:
        self._outbox.add(
            msgspec.structs.replace(each, resent=True) for each in self._records(transcript, found)
        )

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
            self._resend(row, kept)
            self._state.mentions.set_places(first.segment, sent - opening | {(n, *m[:2]) for n, m in kept})

    def _retract(self, transcript: TranscriptRow, found: list[tuple[str, Match]]) -> None:
        self._outbox.add(
            msgspec.structs.replace(each, excerpt="", marks=[], words="", speaker=None, retracted=True)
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
