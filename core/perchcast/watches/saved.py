"""Saved queries, whose mentions are published as transcripts arrive."""

import logging
from bisect import bisect_right
from collections.abc import Callable
from itertools import chain, islice, zip_longest
from typing import TYPE_CHECKING, Literal, get_args

import msgspec

from perchcast.errors import Missing, PerchcastError
from perchcast.records import Mention, Watch
from perchcast.state.database import storable
from perchcast.state.identity import identity
from perchcast.state.segments import SegmentRow
from perchcast.state.store import State
from perchcast.state.transcripts import TranscriptRow
from perchcast.watches.matcher import Match, Matcher, without_overlaps
from perchcast.watches.meaning import Subject, SubjectMatcher, embed_subject
from perchcast.watches.reporting import mention
from perchcast.watches.syntax import MAX_CHARACTERS, parse

if TYPE_CHECKING:
    from perchcast.vectors.embedder import Embedder

log = logging.getLogger(__name__)

MAX_WATCHES, MAX_NAME_CHARACTERS = 2000, 64
MAX_MENTIONS = 10_000
"""From one transcript, for all watches together: about 6 MB in its transaction."""

WatchBy = Literal["query", "meaning"]

_NOTE = "watch/"


class SavedWatch(Watch):
    """A watch by meaning keeps its embedded subject, so that matching needs no model."""

    subject: Subject | None = None


def list_watches(state: State) -> list[Watch]:
    """In the order of their names."""
    return state.notes.with_prefix(_NOTE, Watch)


def saved_watches(state: State) -> list[SavedWatch]:
    """In the order of their names."""
    return state.notes.with_prefix(_NOTE, SavedWatch)


def saved_watch(state: State, name: str) -> SavedWatch:
    """Raises `Missing` for an unknown name."""
    if (watch := state.notes.get(_NOTE + storable(name), SavedWatch)) is None:
        raise Missing(f"there is no watch {name[:MAX_NAME_CHARACTERS]!r}; `perchcast watch list` lists them")
    return watch


def check_watch(name: str, query: str, by: str = "query") -> None:
    """Refuse what is wrong whatever the state holds."""
    if not 0 < len(name) <= MAX_NAME_CHARACTERS or not name.isprintable() or name != name.strip():
        raise PerchcastError(
            f"a watch's name has 1 to {MAX_NAME_CHARACTERS} printable characters, and no space at either end"
        )
    if by not in get_args(WatchBy):
        raise PerchcastError(f"a watch is by query or by meaning, not by {by[:20]!r}")
    if query != storable(query):
        raise PerchcastError("the query is not valid Unicode; check the terminal's encoding")
    if by == "query":
        parse(query)
    elif not query.strip() or len(query) > MAX_CHARACTERS:
        raise PerchcastError(f"give a subject of 1 to {MAX_CHARACTERS:,} characters")


class Watches:
    """The engine's step for a state's watches. `embedder` is called only to save a watch by meaning."""

    def __init__(self, state: State, tree_id: str, embedder: Callable[[], "Embedder"]) -> None:
        self._state, self._tree_id, self._embedder = state, tree_id, embedder
        self._watches = {watch.name: watch for watch in saved_watches(state)}
        self._unsent: list[Mention] = []
        self._matchers: tuple[Matcher, SubjectMatcher] | None = None

    @property
    def names(self) -> list[str]:
        return sorted(self._watches)

    def put(self, name: str, query: str, by: WatchBy = "query") -> None:
        """Save a watch, in place of any that has its name. It sees the transcripts that come after it."""
        check_watch(name, query, by)
        if name not in self._watches and len(self._watches) >= MAX_WATCHES:
            raise PerchcastError(f"a state has at most {MAX_WATCHES:,} watches; remove one first")
        watch = SavedWatch(name, query, by)
        if by == "meaning":
            embedder = self._embedder()
            identity(self._state).model.require(embedder.info)
            watch.subject = embed_subject(query, embedder)
        self._state.notes.set(_NOTE + name, watch)
        self._watches[name], self._matchers = watch, None

    def remove(self, name: str) -> None:
        name = saved_watch(self._state, name).name
        self._state.notes.delete([_NOTE + name])
        del self._watches[name]
        self._matchers = None

    def mentions(self, transcript: TranscriptRow, segments: list[SegmentRow]) -> list[Mention]:
        """The mentions to publish, in the order of the text. The caller stores `transcript.mentions`."""
        found = self._matches(transcript, segments)
        if places := {*_published(transcript), *((name, *match[:2]) for name, match in found)}:
            transcript.mentions = msgspec.msgpack.encode(sorted(places))
        return self._records(transcript, segments, found)

    def retract(self, transcript: TranscriptRow, segments: list[SegmentRow]) -> None:
        """Take back what was published of a transcript, also for watches that have changed since."""
        starts = [each.char_start for each in segments]
        found = [
            (name, Match(start, end, [segments[bisect_right(starts, start) - 1]]))
            for name, start, end in _published(transcript)
        ]
        if transcript.tree_nodes is None and not found:  # format 2 did not keep them
            found = self._matches(transcript, segments)
        for each in self._records(transcript, segments, found):
            self._unsent.append(msgspec.structs.replace(each, excerpt="", words="", retracted=True))

    def records(self) -> list[Mention]:
        """The retractions since the last call."""
        unsent, self._unsent = self._unsent, []
        return unsent

    def _records(
        self, transcript: TranscriptRow, segments: list[SegmentRow], found: list[tuple[str, Match]]
    ) -> list[Mention]:
        routine = self._state.stories.routine_among(each.story for each in segments) if found else ()
        return [mention(match, transcript, self._tree_id, name, routine) for name, match in found]

    def _matches(self, transcript: TranscriptRow, segments: list[SegmentRow]) -> list[tuple[str, Match]]:
        if not self._watches:
            return []
        queries, subjects = self._matchers = self._matchers or self._build()
        found = queries.match(segments) | subjects.match(segments)
        named = [[(name, match) for match in without_overlaps(found[name])] for name in sorted(found)]
        return sorted(_within_limit(named, transcript.id), key=lambda each: (each[1].char_start, each[0]))

    def _build(self) -> tuple[Matcher, SubjectMatcher]:
        watches, language = self._watches.values(), identity(self._state).model.languages[0]
        return (
            Matcher({watch.name: parse(watch.query) for watch in watches if not watch.subject}, language),
            SubjectMatcher({watch.name: watch.subject for watch in watches if watch.subject}),
        )


def _published(transcript: TranscriptRow) -> list[tuple[str, int, int]]:
    return (
        msgspec.msgpack.decode(transcript.mentions, type=list[tuple[str, int, int]])
        if transcript.mentions
        else []
    )


def _within_limit(by_watch: list[list[tuple[str, Match]]], name: str) -> list[tuple[str, Match]]:
    """Past the limit, the watches take turns, so that only those with most mentions lose any."""
    if (total := sum(map(len, by_watch))) <= MAX_MENTIONS:
        return list(chain.from_iterable(by_watch))
    log.warning(
        "%r has %d mentions, of which %d are published; `mentions` finds all", name, total, MAX_MENTIONS
    )
    return list(islice(filter(None, chain.from_iterable(zip_longest(*by_watch))), MAX_MENTIONS))
