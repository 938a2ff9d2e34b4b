"""The recent segments, against which a new one is a repeat, and its words are rare or common."""

from collections import OrderedDict
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from perchcast.state.segments import SegmentRow
from perchcast.stories.profiles import DocumentFrequencies, Profile
from perchcast.stories.repeats import Shingles, hashed_words

WINDOW = 16_384  # segments: about 2.5 million words, or two years of one daily newscast


class _Counted(NamedTuple):
    """What a segment added to the counts, so that it can be taken away after it has left the state."""

    profile: Profile
    words: NDArray[np.uint32]


class Recent:
    """At most `WINDOW` stored segments. The counts depend only on which, so a restart changes nothing."""

    def __init__(self, dimensions: int) -> None:
        self.dimensions = dimensions
        self.shingles, self.background = Shingles(), DocumentFrequencies(dimensions, WINDOW)
        self._counted: OrderedDict[int, _Counted] = OrderedDict()

    def hold(self, numbers: set[int], load: Callable[[set[int]], list[SegmentRow]]) -> None:
        """Hold just these segments. Those that it lacks must be newer than those that it has."""
        self.forget(self._counted.keys() - numbers)
        for segment in load(numbers - self._counted.keys()):
            self.add(segment, hashed_words(segment.text))

    @property
    def first(self) -> int | None:
        """The number of the oldest."""
        return next(iter(self._counted), None)

    def add(self, segment: SegmentRow, token_keys: NDArray[np.uint32]) -> Profile:
        """Take in the next segment. If there is no room, the oldest makes way."""
        if len(self._counted) >= WINDOW:
            self._count(self._counted.popitem(last=False)[1], -1)
        counted = _Counted(Profile.of(segment), token_keys)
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
