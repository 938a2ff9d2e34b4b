"""The recent segments, against which a new one is a repeat, and its words are rare or common."""

from collections import OrderedDict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from perchcast.state.segments import SegmentRow
from perchcast.state.store import State
from perchcast.stories.profiles import DocumentFrequencies, Profile
from perchcast.stories.repeats import Shingles, hashed_words

WINDOW = 16_384  # segments: about 2.5 million words, or two years of one daily newscast


class _Counted(NamedTuple):
    """What a segment added to the counts, so that it can be taken away after it has left the state."""

    profile: Profile
    words: NDArray[np.uint32]


class Recent:
    """At most `WINDOW` stored segments. The counts depend only on which, so a restart changes nothing."""

    def __init__(self, dimensions: int, *, repeats: bool = True) -> None:
        """Without `repeats`, it leaves out the shingles, which take most of the time."""
        self.shingles, self.background = Shingles(), DocumentFrequencies(dimensions, WINDOW)
        self._repeats = repeats
        self._counted: OrderedDict[int, _Counted] = OrderedDict()

    def load(self, state: State, first: int | None, last: int) -> None:
        """Hold the stored segments from `first` to `last`. Neither may be lower than at the call before."""
        stored = set(state.segments.numbers_between(last - WINDOW + 1 if first is None else first, last + 1))
        self.forget(self._counted.keys() - stored)
        for segment in state.segments.many(stored - self._counted.keys()):
            self.add(segment)

    @property
    def first(self) -> int | None:
        """The number of the oldest."""
        return next(iter(self._counted), None)

    def add(self, segment: SegmentRow) -> Profile:
        """Take in the next segment. If there is no room, the oldest makes way."""
        if len(self._counted) >= WINDOW:
            self._count(self._counted.popitem(last=False)[1], -1)
        counted = _Counted(Profile.of(segment), hashed_words(segment.text if self._repeats else ""))
        self._counted[segment.segment] = counted
        self._count(counted, 1)
        return counted.profile

    def forget(self, numbers: Iterable[int]) -> None:
        for number in numbers:
            if counted := self._counted.pop(number, None):
                self._count(counted, -1)

    def sum(self, segments: Iterable[SegmentRow]) -> Profile:
        """The profile of any segments. Those of recent ones are at hand."""
        return Profile.sum(
            [
                own.profile if (own := self._counted.get(each.segment)) else Profile.of(each)
                for each in segments
            ]
        )

    def profiles(self, numbers: Iterable[int]) -> list[Profile]:
        """Of recent segments."""
        return [self._counted[number].profile for number in numbers]

    def __len__(self) -> int:
        return len(self._counted)

    def _count(self, counted: _Counted, times: int) -> None:
        self.shingles.count(counted.words, times)
        self.background.count(counted.profile, times)
