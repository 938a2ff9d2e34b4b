"""The recent segments, against which a new one is a repeat, and its words are rare or common."""

from collections import OrderedDict
from collections.abc import Iterable

from perchcast.state.segments import SegmentRow
from perchcast.state.store import State
from perchcast.stories.profiles import DocumentFrequencies, Profile
from perchcast.stories.repeats import Shingles

WINDOW = 16_384  # segments: about 2.5 million words, or two years of one daily newscast


class Recent:
    """At most `WINDOW` stored segments, numbered from `first` to `last`, so a restart changes nothing."""

    def __init__(
        self, state: State, dimensions: int, first: int | None, last: int, *, repeats: bool = True
    ) -> None:
        """Without `repeats`, it leaves out the stored segments' shingles, which take most of the time."""
        self._state = state
        self.shingles, self.background = Shingles(), DocumentFrequencies(dimensions, WINDOW)
        self._profiles: OrderedDict[int, Profile] = OrderedDict()
        for segment in state.segments.between(last - WINDOW + 1 if first is None else first, last + 1):
            self._count(segment, repeats=repeats)

    @property
    def first(self) -> int | None:
        """The number of the oldest."""
        return next(iter(self._profiles), None)

    def add(self, segment: SegmentRow) -> Profile:
        """Take in the next segment. If there is no room, the oldest makes way."""
        if len(self._profiles) >= WINDOW:
            self.forget([self._state.segments[self.first]])
        return self._count(segment)

    def forget(self, segments: Iterable[SegmentRow]) -> None:
        for segment in segments:
            if (profile := self._profiles.pop(segment.segment, None)) is not None:
                self.shingles.count(segment.text, -1)
                self.background.count(segment, profile, -1)

    def sum(self, segments: Iterable[SegmentRow]) -> Profile:
        """The profile of any segments. Those of recent ones are at hand."""
        return Profile.sum([self._profiles.get(each.segment) or Profile.of(each) for each in segments])

    def profiles(self, numbers: Iterable[int]) -> list[Profile]:
        """Of recent segments."""
        return list(map(self._profiles.__getitem__, numbers))

    def __len__(self) -> int:
        return len(self._profiles)

    def _count(self, segment: SegmentRow, *, repeats: bool = True) -> Profile:
        profile = self._profiles[segment.segment] = Profile.of(segment)
        if repeats:
            self.shingles.count(segment.text, 1)
        self.background.count(segment, profile, 1)
        return profile
