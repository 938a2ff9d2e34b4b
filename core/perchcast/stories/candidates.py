"""The open stories that a segment, or another story, may belong with."""

from collections.abc import Callable, Iterable
from operator import attrgetter

from cachetools import LRUCache

from perchcast.state.groups import FIRST_SAMPLED, LATEST_SAMPLED, Routine, StoryRow
from perchcast.state.segments import SegmentRow
from perchcast.stories.active import ActiveStories
from perchcast.stories.forest import Forest
from perchcast.stories.matching import Features, margins
from perchcast.stories.profiles import Profile
from perchcast.stories.recent import Recent

_CACHED_CHARACTERS = 12_000_000  # of the members' text; about 40 MB in all

Ranked = list[tuple[float, int]]
"""Each story's margin over the threshold and its id, the best first."""


class Candidates:
    """It caches each story's members and features until the story changes.

    `load_members` reads a story's from the state. `active` are the open stories, the quietest first.
    """

    def __init__(
        self,
        stories: Forest[StoryRow],
        active: Iterable[StoryRow],
        load_members: Callable[[StoryRow], list[SegmentRow]],
        recent: Recent,
    ) -> None:
        self._stories, self._load_members, self._recent = stories, load_members, recent
        self._active = ActiveStories(recent.dimensions)
        for row in active:
            self._active.add(row)
        self._features: dict[int, Features] = {}
        self._members: LRUCache[int, list[SegmentRow]] = LRUCache(_CACHED_CHARACTERS, _size)
        self._unstored: dict[int, list[SegmentRow]] = {}

    def members(self, row: StoryRow) -> list[SegmentRow]:
        """The segments that stand for it in matching. Only their text, times and reports stay current."""
        if row.id in self._unstored or not (row.segments or row.pinned):
            return self._unstored.get(row.id, [])
        if (found := self._members.get(row.id)) is None:
            found = self._members[row.id] = self._load_members(row)
        return found

    def set_members(self, row: StoryRow, segments: list[SegmentRow]) -> list[SegmentRow]:
        """Keep the first and the latest of these, and give them."""
        members = self._unstored[row.id] = sorted(segments, key=attrgetter("segment"))
        del members[FIRST_SAMPLED:-LATEST_SAMPLED]
        return members

    def mark_stored(self) -> None:
        """From now on, the state has every member, so the cache may drop any."""
        self._members.update(self._unstored)
        self._unstored = {}

    def for_segment(
        self, segment: SegmentRow, profile: Profile, routine: Routine | None, also: int | None
    ) -> Ranked:
        """News joins only news, and routine only routine, unless it repeats something.

        `also` is tried too.
        """
        nearest = self._active.nearest(self._recent.background.direction(profile))
        nearest += [also] if also is not None and also not in nearest and also in self._active else []
        fitting = [
            each for each in nearest if segment.repeat or bool(self._stories[each].routine) == bool(routine)
        ]
        return self._ranked(self._of_segments([segment], profile), fitting)

    def for_story(self, row: StoryRow, others: list[int]) -> Ranked:
        """For a story that has just been opened."""
        return self._ranked(self._features[row.id], [each for each in others if each in self._active])

    def open(self, row: StoryRow) -> None:
        """A story has just grown. If too many are open, the one that has been quiet longest is closed."""
        if not self.members(row):
            return self.close(row)
        features = self._features[row.id] = self._of_story(row)
        row.direction = self._recent.background.direction(features.profile).tobytes()
        if (quietest := self._active.add(row)) is not None:
            self._stories.store(closed := self._stories[quietest])
            closed.direction = None
            self._features.pop(quietest, None)

    def close(self, row: StoryRow) -> None:
        """No further segment can join it."""
        row.direction = None
        self._active.remove(row.id)
        self.changed(row)

    def changed(self, row: StoryRow) -> None:
        """It has lost or gained segments other than through `set_members`."""
        for cache in (self._features, self._members, self._unstored):
            cache.pop(row.id, None)

    def _ranked(self, features: Features, stories: list[int]) -> Ranked:
        if not stories:
            return []
        for story in [each for each in stories if each not in self._features]:
            self._features[story] = self._of_story(self._stories[story])
        found = margins(self._recent.background, features, [self._features[each] for each in stories])
        return sorted(zip(found, stories, strict=True), reverse=True)

    def _of_story(self, row: StoryRow) -> Features:
        """The sums and times of an editor's merge are the whole's, so its parts go by their members."""
        features = self._of_segments(members := self.members(row), self._recent.sum(members))
        if row.pinned:
            return features
        originals = 1 if row.routine else row.segments - row.repeats
        return features._replace(segments=originals, first_seen=row.first_seen, last_seen=row.last_seen)

    def _of_segments(self, members: list[SegmentRow], profile: Profile) -> Features:
        words = sum(len(each.leaves) for each in members) / 4 / len(members)
        languages = frozenset(each.language for each in members)
        times = [each.time for each in members]
        return Features(profile, words, len(members), min(times), max(times), languages)


def _size(members: list[SegmentRow]) -> int:
    return min(_CACHED_CHARACTERS, sum(len(each.text) + 400 for each in members) + 100)
