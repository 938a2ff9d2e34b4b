"""The open stories that a segment, or another story, may belong with."""

from perchcast.state.identity import identity
from perchcast.state.segments import SegmentRow
from perchcast.state.store import State
from perchcast.state.stories import StoryRow
from perchcast.stories.active import ActiveStories
from perchcast.stories.matching import Features, margins
from perchcast.stories.profiles import Profile
from perchcast.stories.recent import Recent

Ranked = list[tuple[float, int]]
"""Each story's margin over the threshold and its id, the best first."""


class Candidates:
    """It caches each story's features until the story changes."""

    def __init__(self, state: State, recent: Recent) -> None:
        self._state, self._recent, self._model = state, recent, identity(state).model
        self._active = ActiveStories(self._model.dimensions)
        for row in state.stories.active():
            self._active.add(row)
        self._features: dict[int, Features] = {}

    def for_segment(self, segment: SegmentRow, profile: Profile) -> Ranked:
        nearest = self._active.nearest(self._recent.background.direction(profile))
        return self._ranked(self._of_segments([segment], profile), nearest)

    def for_story(self, row: StoryRow, others: list[int]) -> Ranked:
        """For a story that has just been opened."""
        return self._ranked(self._features[row.story], others)

    def open(self, row: StoryRow, members: list[SegmentRow], profile: Profile) -> None:
        """A story has just grown. If too many are open, the one that has been quiet longest is closed."""
        row.direction = self._recent.background.direction(profile).tobytes()
        self._features[row.story] = self._of_story(row, members, profile)
        if (quietest := self._active.add(row)) is not None:
            self.close(closed := self._state.stories[quietest])
            self._state.stories.save([closed], "direction")

    def close(self, row: StoryRow) -> None:
        """No further segment can join it. The caller stores the row."""
        row.direction = None
        self._active.remove(row.story)
        self.changed(row)

    def changed(self, row: StoryRow) -> None:
        self._features.pop(row.story, None)

    def _ranked(self, features: Features, stories: list[int]) -> Ranked:
        if not stories:
            return []
        if missing := {story for story in stories if story not in self._features}:
            for row in self._state.stories.many(missing):
                members = self._state.stories.sample(row)
                self._features[row.story] = self._of_story(row, members, self._recent.sum(members))
        found = margins(self._recent.background, features, [self._features[each] for each in stories])
        return sorted(zip(found, stories, strict=True), reverse=True)

    def _of_story(self, row: StoryRow, members: list[SegmentRow], profile: Profile) -> Features:
        originals = 1 if row.routine else row.segments - row.repeats
        features = self._of_segments(members, profile)
        return features._replace(segments=originals, first_seen=row.first_seen, last_seen=row.last_seen)

    def _of_segments(self, members: list[SegmentRow], profile: Profile) -> Features:
        words = sum(len(each.leaf_nodes) for each in members) / len(members)
        languages = frozenset(each.language or self._model.languages[0] for each in members)
        return Features(profile, words, len(members), members[0].time, members[-1].time, languages)
