"""The open stories that a segment, or another story, may belong with."""

from typing import NamedTuple

from cachetools import LRUCache

from perchcast.state.identity import identity
from perchcast.state.segments import SegmentRow
from perchcast.state.store import State
from perchcast.state.stories import FIRST_SAMPLED, LATEST_SAMPLED, Routine, StoryRow
from perchcast.stories.active import ActiveStories
from perchcast.stories.matching import Features, margins
from perchcast.stories.profiles import Profile
from perchcast.stories.recent import Recent

_CACHED_CHARACTERS = 12_000_000  # of the members' text; about 40 MB in all

Ranked = list[tuple[float, int]]
"""Each story's margin over the threshold and its id, the best first."""


class _Known(NamedTuple):
    features: Features
    routine: Routine | None


class Candidates:
    """It caches each story's members and features until the story changes."""

    def __init__(self, state: State, recent: Recent) -> None:
        self._state, self._recent, self._model = state, recent, identity(state).model
        self._active = ActiveStories(self._model.dimensions)
        for row in state.stories.active():
            self._active.add(row)
        self._known: dict[int, _Known] = {}
        self._members: LRUCache[int, list[SegmentRow]] = LRUCache(_CACHED_CHARACTERS, _size)

    def members(self, row: StoryRow) -> list[SegmentRow]:
        """The segments that stand for a story in matching.

        Only their text, times and reports stay current.
        """
        if (found := self._members.get(row.story)) is None:
            found = self._members[row.story] = self._state.stories.own_sample(row)
        return found

    def add_member(self, row: StoryRow, earlier: list[SegmentRow], segment: SegmentRow) -> None:
        members = [*earlier, segment]
        del members[FIRST_SAMPLED:-LATEST_SAMPLED]
        self._members[row.story] = members

    def for_segment(
        self, segment: SegmentRow, profile: Profile, routine: Routine | None, also: int | None
    ) -> Ranked:
        """News joins only news, and routine only routine, unless it repeats something.

        `also` is tried too.
        """
        nearest = self._active.nearest(self._recent.background.direction(profile))
        nearest += [also] if also is not None and also not in nearest and also in self._active else []
        self._learn(nearest)
        fitting = [
            each for each in nearest if segment.repeat or bool(self._known[each].routine) == bool(routine)
        ]
        return self._ranked(self._of_segments([segment], profile), fitting)

    def for_story(self, row: StoryRow, others: list[int]) -> Ranked:
        """For a story that has just been opened."""
        return self._ranked(
            self._known[row.story].features, [each for each in others if each in self._active]
        )

    def open(self, row: StoryRow) -> None:
        """A story has just grown. If too many are open, the one that has been quiet longest is closed."""
        if not (members := self.members(row)):
            return self.close(row)
        profile = self._recent.sum(members)
        row.direction = self._recent.background.direction(profile).tobytes()
        self._known[row.story] = self._of_story(row, members, profile)
        if (quietest := self._active.add(row)) is not None:
            self.close(closed := self._state.stories[quietest])
            self._state.stories.save([closed], "direction")

    def close(self, row: StoryRow) -> None:
        """No further segment can join it. The caller stores the row."""
        row.direction = None
        self._active.remove(row.story)
        self.changed(row)

    def changed(self, row: StoryRow) -> None:
        """It has lost segments, or gained some other than through `add_member`."""
        self._known.pop(row.story, None)
        self._members.pop(row.story, None)

    def _learn(self, stories: list[int]) -> None:
        if missing := {story for story in stories if story not in self._known}:
            for row in self._state.stories.many(missing):
                members = self.members(row)
                self._known[row.story] = self._of_story(row, members, self._recent.sum(members))

    def _ranked(self, features: Features, stories: list[int]) -> Ranked:
        if not stories:
            return []
        self._learn(stories)
        found = margins(self._recent.background, features, [self._known[each].features for each in stories])
        return sorted(zip(found, stories, strict=True), reverse=True)

    def _of_story(self, row: StoryRow, members: list[SegmentRow], profile: Profile) -> _Known:
        """The sums and times of an editor's merge are the whole's, so its parts go by their members."""
        features = self._of_segments(members, profile)
        if not row.pinned:
            originals = 1 if row.routine else row.segments - row.repeats
            features = features._replace(
                segments=originals, first_seen=row.first_seen, last_seen=row.last_seen
            )
        return _Known(features, row.routine)

    def _of_segments(self, members: list[SegmentRow], profile: Profile) -> Features:
        words = sum(len(each.leaves) for each in members) / 4 / len(members)
        languages = frozenset(each.language or self._model.languages[0] for each in members)
        times = [each.time for each in members]
        return Features(profile, words, len(members), min(times), max(times), languages)


def _size(members: list[SegmentRow]) -> int:
    return min(_CACHED_CHARACTERS, sum(len(each.text) + 400 for each in members) + 100)
