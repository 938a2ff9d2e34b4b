"""The past that a new segment is compared with: bounded, and thinner the further back it lies."""

import zlib
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from perchcast.codes.arrays import Nodes, Point
from perchcast.concepts.passages import unit
from perchcast.state.segments import StoredSegment

# Every segment of the last 4,096, then every 8th, then every 64th: 4,096 of each, and 299,008 back in all.
_KEPT = 4096
_REACHES = ((1, _KEPT), (8, 9 * _KEPT), (64, 73 * _KEPT))
_CANDIDATES = 64  # by mean vector, before their leaves are compared
_LEAF_WEIGHT = 0.5
_TELLING_SECONDS = 1800
NO_STORY = -1


class Neighbours(NamedTuple):
    """Nearest first. An age is the share of the memory that is no older, by event time."""

    slots: NDArray[np.int64]
    similarities: NDArray[np.float64]
    ages: NDArray[np.float64]


def telling(segment: StoredSegment, dated: bool) -> int:
    """One telling is a transcript or, where the minute on air is known, half an hour of a source.

    Live captions cut one report into several transcripts, and these must not vouch for each other.
    """
    if dated and segment.source and segment.start is not None:
        return zlib.crc32(f"{segment.source} {segment.time // _TELLING_SECONDS}".encode())
    return zlib.crc32(segment.id.encode())


def remembered(last: int) -> str:
    """An SQL condition for the segments that the memory holds once `last` has come."""
    return " OR ".join(f"(segment % {step} = 0 AND segment > {last - reach})" for step, reach in _REACHES)


class Memory:
    """What it holds follows from the segments' numbers alone, so it is the same after a restart."""

    def __init__(self, dimensions: int, leaves: int) -> None:
        slots = len(_REACHES) * _KEPT + 1
        self.numbers = np.zeros(slots, np.int64)  # 0 marks a free slot
        self.stories = np.full(slots, NO_STORY)
        self.slot_of: dict[int, int] = {}
        self.holders = np.zeros(leaves, np.int32)  # how many segments have each leaf
        self._times, self._tellings = np.zeros(slots), np.zeros(slots, np.int64)
        self._vectors, self._total = np.zeros((slots, dimensions), np.int8), np.zeros(dimensions, np.int64)
        self._leaves: list[Nodes] = [np.empty(0, np.int32)] * slots
        self._free = list(range(slots))[::-1]

    def __len__(self) -> int:
        return len(self.slot_of)

    def add(self, segment: StoredSegment, told: int) -> int:
        """Remember a segment, and return its slot."""
        slot = self.slot_of[segment.segment] = self._free.pop()
        self.numbers[slot], self._times[slot], self._tellings[slot] = segment.segment, segment.time, told
        self._vectors[slot], self._leaves[slot] = segment.mean_vector, np.unique(segment.leaf_nodes) // 2
        self._total += self._vectors[slot]
        self.holders[self._leaves[slot]] += 1
        return slot

    def make_room(self, number: int) -> None:
        """Forget what falls out of reach when the segment with this number comes."""
        for (_, reach), (thinner, _) in zip(_REACHES, [*_REACHES[1:], (0, 0)], strict=True):
            if not thinner or (number - reach) % thinner:
                self.forget(number - reach)

    def forget(self, number: int) -> None:
        """Drop a segment, if it is held."""
        if (slot := self.slot_of.pop(number, None)) is not None:
            self.numbers[slot], self.stories[slot] = 0, NO_STORY
            self._total -= self._vectors[slot]
            self.holders[self._leaves[slot]] -= 1
            self._free.append(slot)

    def neighbours(self, segment: StoredSegment, told: int) -> Neighbours:
        """The segments most like this one, by mean vector and by rare leaves; one from each other telling."""
        centre = (self._total / max(1, len(self))).astype(np.float32)
        query = segment.mean_vector - centre
        slots = _candidates(self._vectors, self.numbers, self._tellings, query.astype(np.int16), told)
        if not len(slots):
            return Neighbours(slots, np.empty(0), np.empty(0))
        cosines = unit(self._vectors[slots] - centre) @ unit(query)
        similarities = (1 - _LEAF_WEIGHT) * cosines + _LEAF_WEIGHT * self._leaf_cosines(segment, slots)
        order = np.lexsort((self.numbers[slots], -similarities.round(6)))  # of copies, the oldest counts
        order = order[np.sort(np.unique(self._tellings[slots[order]], return_index=True)[1])]
        younger = _younger(self._times, self.numbers, slots[order], segment.time)
        return Neighbours(slots[order], similarities[order], younger / len(self))

    def _leaf_cosines(self, segment: StoredSegment, slots: NDArray[np.int64]) -> NDArray[np.float64]:
        own, theirs = np.unique(segment.leaf_nodes) // 2, [self._leaves[slot] for slot in slots]
        starts, leaves = np.cumsum([0, *map(len, theirs[:-1])]), np.concatenate(theirs)
        weights = self.rarity(leaves) ** 2
        shared = np.add.reduceat(weights * np.isin(leaves, own, kind="table"), starts)
        return shared / np.sqrt(np.add.reduceat(weights, starts) * np.sum(self.rarity(own) ** 2))

    def rarity(self, leaves: Nodes) -> NDArray[np.float64]:
        """The inverse document frequency of leaves, by their numbers."""
        return np.log((len(self) + 2) / (self.holders[leaves] + 1))


@njit(cache=True, nogil=True)
def _candidates(
    vectors: Point,
    numbers: NDArray[np.int64],
    tellings: NDArray[np.int64],
    query: NDArray[np.int16],
    told: int,
) -> NDArray[np.int64]:
    slots, ranks, found = np.empty(_CANDIDATES + 1, np.int64), np.empty(_CANDIDATES + 1, np.int64), 0
    for slot in range(len(vectors)):
        if not numbers[slot] or tellings[slot] == told:
            continue
        product = np.int32(0)
        for axis in range(len(query)):
            product = np.int32(product + np.int32(vectors[slot, axis]) * np.int32(query[axis]))
        rank, place = (np.int64(product) << 40) - numbers[slot], found
        while place and ranks[place - 1] < rank:
            slots[place], ranks[place], place = slots[place - 1], ranks[place - 1], place - 1
        slots[place], ranks[place], found = slot, rank, min(found + 1, _CANDIDATES)
    return slots[:found]


@njit(cache=True, nogil=True)
def _younger(
    times: NDArray[np.float64], numbers: NDArray[np.int64], slots: NDArray[np.int64], own_time: float
) -> NDArray[np.int64]:
    """How many segments are no older than each of these, or than the new one if that is older still."""
    counts = np.zeros(len(slots), np.int64)
    for row, slot in enumerate(slots):
        time, first = (times[slot], numbers[slot]) if times[slot] <= own_time else (own_time, 2**62)
        count = 0
        for other in range(len(times)):
            later = (times[other] > time) | ((times[other] == time) & (numbers[other] >= first))
            count += later & (numbers[other] > 0)
        counts[row] = count
    return counts
