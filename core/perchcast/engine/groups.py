"""Load stories and storylines for the steps that work on them in memory, and flush what those change."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import msgspec
from cachetools import LRUCache

from perchcast.records import Removal, SegmentName
from perchcast.state.groups import Kind, StoryRow
from perchcast.state.identity import identity
from perchcast.state.segments import SegmentRow
from perchcast.state.selection import Selection
from perchcast.state.store import State
from perchcast.state.transcripts import TranscriptRow
from perchcast.stories.candidates import Candidates
from perchcast.stories.forest import Forest, Forests
from perchcast.stories.linkage import Reports
from perchcast.stories.recent import WINDOW, Recent
from perchcast.stories.repeats import hashed_words
from perchcast.stories.routine import RoutineClassifier, fit_invented
from perchcast.stories.storylines import Passes
from perchcast.stories.tracker import Tracker
from perchcast.vectors.embedder import Embedder

_PROGRESS, _PASSES, _ROUTINE = "stories", "storylines", "routine"


class _Progress(msgspec.Struct):
    """The next ids, the last segment that has been through `add`, and the first that is recent."""

    story: int = 0
    followed: int = 0
    recent: int | None = None
    storyline: int = 0


def load_recent(state: State, recent: Recent, first: int | None = None, last: int | None = None) -> None:
    """Make it hold the stored segments from `first` to `last`; by default, those that are recent."""
    progress = state.notes.get(_PROGRESS, _Progress) or _Progress()
    last = last or progress.followed
    first = first or progress.recent or last - WINDOW + 1
    recent.hold(set(state.segments.numbers_between(first, last + 1)), state.segments.many)


class GroupStore:
    """Only this writes the rows of groups, so the forests' copies are always the current ones."""

    def __init__(self, state: State, embedder: Callable[[], Embedder], recent: Recent) -> None:
        self._state, self._model, self.recent = state, identity(state).model, recent
        progress = state.notes.get(_PROGRESS, _Progress) or _Progress()
        self.followed, self.passes = progress.followed, state.notes.get(_PASSES, Passes) or Passes()
        self.forests = Forests(
            Forest(state.stories.where, progress.story), Forest(state.storylines.where, progress.storyline)
        )
        if (invented := state.arrays.get(_ROUTINE)) is None:
            state.arrays.set(_ROUTINE, invented := fit_invented(embedder()))
        self.routine = RoutineClassifier(invented, self._model.english_only)
        self.names: LRUCache[int, list[SegmentName]] = LRUCache(WINDOW)
        """By segment. The caller adds those that are not stored yet."""
        self.tracker = Tracker(self.forests, self._load_candidates(), self._names_of)

    def forest(self, kind: Kind) -> Forest[Any]:
        return self.forests.stories if kind == "story" else self.forests.storylines

    def add(
        self,
        transcript: TranscriptRow,
        segments: Sequence[SegmentRow],
        token_keys: Iterable[Any],
        before: SegmentRow | None = None,
    ) -> None:
        """Give a transcript's segments their stories. Live captions go on from the segment `before`."""
        told = None
        if before and (
            story := self.forests.stories.get(before.story if before.part is None else before.part)
        ):
            told = story.id if story.linked else story.whole
        for segment, keys in zip(segments, token_keys, strict=True):
            is_new = segment.segment > self.followed
            profile = self.recent.add(segment, keys) if is_new else self.recent.sum([segment])
            self.followed = max(self.followed, segment.segment)
            if not self._model.is_foreign(segment.language):
                merged = len(self.tracker.merges)
                self.tracker.add(segment, profile, self.routine.classify(segment, keys), transcript, told)
                for gone, heir in self.tracker.merges[merged:]:
                    for each in segments:
                        each.story = heir if each.story == gone else each.story
            told = None

    def add_stored(self, transcript: TranscriptRow, segments: Sequence[SegmentRow]) -> None:
        """The same for stored segments with no story: of an older format, or in a language added since."""
        self.add(transcript, segments, [hashed_words(each.text) for each in segments])
        self.flush(lambda: self._state.segments.save(segments, "story", "report"))
        self.tracker.trailers.clear()  # what consumers were told long ago stays

    def flush(self, write_segments: Callable[[], None] = lambda: None) -> None:
        """Write each changed story once, then the segments, and then move those of the merged stories.

        Storylines are written when they are published.
        """
        state, forests = self._state, self.forests
        state.stories.put(forests.stories.take_dirty())
        write_segments()
        state.stories.move_segments(self.tracker.merges)
        self.tracker.merges.clear()
        self.tracker.candidates.mark_stored()
        ids = forests.stories.next_id, forests.storylines.next_id
        state.notes.set(_PROGRESS, _Progress(ids[0], self.followed, self.recent.first, ids[1]))
        state.notes.set(_PASSES, self.passes)

    def group_storylines(self, recent: Recent, last: int) -> list[str]:
        """One pass over these recent segments, up to number `last`. Call it after a flush.

        Gives the transcripts that must be assigned again, since no record tells of their move.
        """
        members = self._state.storylines.members(recent.first or 0, last)
        moved = self.passes.run(
            self.forests, Reports(members, recent) if members else None, last, len(recent)
        )
        unlisted = [row.id for row in moved if not row.published]
        return self._state.segments.selected_transcripts(Selection(story=unlisted)) if unlisted else []

    def set_trailers_aside(self) -> list[str]:
        """Move the earlier airings of new trailers out of the news. Call it after a flush.

        Gives the transcripts that must be assigned again.
        """
        stories, names = self.forests.stories, []
        while self.tracker.trailers:
            numbers, *ids = self.tracker.trailers.pop()
            news, trailer = (stories[stories[id].whole] for id in ids)
            self._state.stories.place_segments((number, trailer.id, None) for number in numbers)
            self.forests.change_story(news, "withdrawn")
            stories.change(news, lost="withdrawn")
            for row in (news, trailer):
                self.recount(row)
            self.tracker.publish_if_confirmed(trailer, self.sample(trailer))
            names += [each.id for each in self._state.segments.many(numbers)]
        self.flush()
        return names

    def forget(self, segments: Sequence[SegmentRow], why: Removal) -> None:
        """Take segments that have left the state out of their stories."""
        self.recent.forget(each.segment for each in segments)
        for each in segments:
            self.names.pop(each.segment, None)
        seen = [each for each in segments if each.segment <= self.followed]
        for row in filter(
            None, map(self.forests.stories.get, {n for each in seen for n in (each.story, each.part)})
        ):
            self.forests.change_story(row, why)
            self.forests.stories.change(row, lost=why)
            row.began = row.first_seen if why == "expired" else row.began
            self.recount(row)

    def recount(self, row: StoryRow) -> None:
        """For a story whose stored segments have changed other than through `add`."""
        self.tracker.recount(row, self._state.stories.airings(row.id, self.followed))
        if not self.tracker.candidates.members(row):
            self.tracker.candidates.close(row)

    def sample(self, row: StoryRow, *, own: bool = False) -> list[SegmentRow]:
        return self._state.segments.many(self._state.stories.sample(row, own=own))

    def reload_candidates(self) -> None:
        """Put them in the order that a restart would give them."""
        self.flush()
        self.tracker.candidates = self._load_candidates()

    def _names_of(self, segment: SegmentRow) -> list[SegmentName]:
        if (found := self.names.get(number := segment.segment)) is None:
            found = self.names[number] = self._state.names.of([number]).get(number, [])
        return found

    def _load_candidates(self) -> Candidates:
        active = self._state.stories.active()
        return Candidates(self.forests.stories, active, lambda row: self.sample(row, own=True), self.recent)
