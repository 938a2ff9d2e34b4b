"""The recent segments, against which a new one is a repeat, and its words are rare or common."""

from collections.abc import Iterable

from perchcast.state.segments import SegmentRow
from perchcast.state.store import State
from perchcast.stories.profiles import Background, Profile
from perchcast.stories.repeats import Shingles

WINDOW = 16_384  # segments: about 2.5 million words, or two years of one daily newscast


class Recent:
    """It holds the stored segments with the `WINDOW` numbers up to `last`, so a restart changes nothing."""

    def __init__(self, state: State, dimensions: int, last: int) -> None:
        self._state, self._last = state, last
        self.shingles, self.background = Shingles(), Background(dimensions, WINDOW)
        self._profiles: dict[int, Profile] = {}
        for segment in state.segments.between(last - WINDOW + 1, last + 1):
            self._count(segment)

    def add(self, segment: SegmentRow) -> Profile:
        """Take in the next segment, and drop those that it pushes out."""
        if segment.segment > WINDOW:
            self.forget(self._state.segments.between(self._last - WINDOW + 1, segment.segment - WINDOW + 1))
        self._last = segment.segment
        return self._count(segment)

    def forget(self, segments: Iterable[SegmentRow]) -> None:
        for segment in segments:
            if (profile := self._profiles.pop(segment.segment, None)) is not None:
                self.shingles.count(segment.text, -1)
                self.background.count(segment, profile, -1)

    def profile(self, segment: SegmentRow) -> Profile:
        """Of any segment. A recent one's is at hand."""
        return self._profiles.get(segment.segment) or Profile.of(segment)

    def _count(self, segment: SegmentRow) -> Profile:
        profile = self._profiles[segment.segment] = Profile.of(segment)
        self.shingles.count(segment.text, 1)
        self.background.count(segment, profile, 1)
        return profile
