"""The stories that a segment can still join: a bounded set, searched by direction."""

from collections import OrderedDict

import numpy as np
from numba import njit
from numpy.typing import NDArray

from perchcast.state.groups import StoryRow
from perchcast.vectors.windows import Ints

CAPACITY = 16_384
CANDIDATES = 12  # 24 gave the same stories on the tuning sets


class ActiveStories:
    """When it is full, the story that has been quiet longest makes way.

    Most stories never get a second report. They may take only half of the room from those that did.
    """

    def __init__(self, dimensions: int) -> None:
        self._directions = np.zeros((CAPACITY + 1, dimensions), np.int8)
        self._ids = np.zeros(CAPACITY + 1, np.int64)
        self._slots: dict[int, int] = {}
        self._quietest_first: dict[bool, OrderedDict[int, None]] = {True: OrderedDict(), False: OrderedDict()}

    def add(self, story: StoryRow) -> int | None:
        """Take in a story that has just gained a segment. Returns the one that had to make way, if any."""
        self.remove(story.id)
        slot = self._slots[story.id] = len(self._slots)
        self._ids[slot], self._directions[slot] = story.id, np.frombuffer(story.direction or b"", np.int8)
        self._quietest_first[story.published][story.id] = None
        if len(self._slots) <= CAPACITY:
            return None
        quietest = next(iter(self._quietest_first[len(self._quietest_first[False]) <= CAPACITY // 2]))
        self.remove(quietest)
        return quietest

    def __contains__(self, story: int) -> bool:
        return story in self._slots

    def remove(self, story: int) -> None:
        if (slot := self._slots.pop(story, None)) is None:
            return
        for stories in self._quietest_first.values():
            stories.pop(story, None)
        if slot != (last := len(self._slots)):
            self._ids[slot], self._directions[slot] = self._ids[last], self._directions[last]
            self._slots[int(self._ids[slot])] = slot

    def nearest(self, direction: NDArray[np.int8]) -> list[int]:
        """The ids of the candidates, the nearest first."""
        held = len(self._slots)
        return _nearest(self._directions[:held], self._ids[:held], direction).tolist()


@njit(cache=True, nogil=True)
def _nearest(directions: NDArray[np.int8], ids: Ints, query: NDArray[np.int8]) -> Ints:
    """A tie goes to the lower id, so that the order of the rows does not matter."""
    ranks, found = np.empty(CANDIDATES + 1, np.int64), 0
    for row in range(len(ids)):
        product = np.int32(0)
        for axis in range(len(query)):  # the casts let this use 16-bit SIMD
            product = np.int32(
                product + np.int32(np.int16(directions[row, axis])) * np.int32(np.int16(query[axis]))
            )
        rank, place = (-np.int64(product) << 40) + ids[row], found
        while place and ranks[place - 1] > rank:
            ranks[place], place = ranks[place - 1], place - 1
        ranks[place], found = rank, min(found + 1, CANDIDATES)
    return ranks[:found] & (2**40 - 1)
