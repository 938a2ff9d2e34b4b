"""The past that a new segment is compared with: bounded, and thinner the further back it lies."""

import zlib
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from perchcast.codes.arrays import Nodes, Point, distance
from perchcast.concepts.passages import unit
from perchcast.state.segments import StoredSegment
from perchcast.vectors.windows import SCALE, Ints

# Every segment of the last 4,096, then every 8th, then every 64th: 4,096 of each, and 299,008 back in all.
_KEPT = 4096
_REACHES = ((1, _KEPT), (8, 9 * _KEPT), (64, 73 * _KEPT))
_CANDIDATES = 64  # by mean vector, before their leaves are compared
_LEAF_WEIGHT = 0.7
_NEW_HOLDERS = 4  # a leaf is new while no more segments than this have it
NEAREST = 12
_TELLING_SECONDS = 1800
NO_STORY = -1


class Neighbours(NamedTuple):
    """Nearest first. An age is the share of the memory that is no older, by event time."""

    slots: Ints
    ages: NDArray[np.float64]
    new_leaves: Ints


def telling(segment: StoredSegment, dated: bool) -> int:
    """One telling is a transcript or, where the minute on air is known, half an hour of a source.

    Live captions cut one report into several transcripts, and these must not vouch for each other.
    """
    if dated and segment.source and segment.start is not None:
        return zlib.crc32(f"{segment.source} {segment.time // _TELLING_SECONDS}".encode())
    return zlib.crc32(segment.id.encode())


def remembered(last: int) -> list[int]:
    """The numbers of the segments that the memory holds once `last` has come."""
    runs = (range(last - last % step, max(0, last - reach), -step) for step, reach in _REACHES)
    return sorted(set().union(*runs))


class Memory:
    """What it holds follows from the segments' numbers alone, so it is the same after a restart."""

    def __init__(self, dimensions: int, leaves: int) -> None:
        slots = len(_REACHES) * _KEPT + 1
        self.numbers = np.zeros(slots, np.int64)  # 0 marks a free slot
        self.stories = np.full(slots, NO_STORY)
        self.slot_of: dict[int, int] = {}
        self._holders = np.zeros(leaves, np.int32)  # how many segments have each leaf
        self._times, self._tellings = np.zeros(slots), np.zeros(slots, np.int64)
        self._vectors, self._total = np.zeros((slots, dimensions), np.int8), np.zeros(dimensions, np.int64)
        self._leaves: list[Nodes] = [np.empty(0, np.int32)] * slots
        self._free, self._highest = list(range(slots))[::-1], 0

    def __len__(self) -> int:
        return len(self.slot_of)

    def add(self, segment: StoredSegment, told: int) -> int:
        """Remember a segment, and return its slot."""
        slot = self.slot_of[segment.segment] = self._free.pop()
        self.numbers[slot], self._times[slot], self._tellings[slot] = segment.segment, segment.time, told
        self._vectors[slot], self._leaves[slot] = segment.mean_vector, np.unique(segment.leaf_nodes) // 2
        self._total += self._vectors[slot]
        self._highest = max(self._highest, slot)
        self._holders[self._leaves[slot]] += 1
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
            self._holders[self._leaves[slot]] -= 1
            self._free.append(slot)

    def neighbours(self, slot: int) -> Neighbours:
        """The segments most like a held one, by rare leaves and mean vector; one from each other telling."""
        centre = (self._total / len(self)).astype(np.float32)
        query = unit(self._vectors[slot] - centre)
        held = slice(self._highest + 1)
        slots = _candidates(
            self._vectors, self.numbers[held], self._tellings, (SCALE * query).astype(np.int8), slot
        )
        leaves = [self._leaves[each] for each in [slot, *slots.tolist()]]
        overlaps, new = _overlaps(
            np.concatenate(leaves), np.cumsum(list(map(len, leaves))), self._holders, len(self)
        )
        nearness = _LEAF_WEIGHT * overlaps + (1 - _LEAF_WEIGHT) * (
            unit(self._vectors[slots] - centre) @ query
        )
        order = np.lexsort((self.numbers[slots], -nearness.round(6)))  # of copies, the oldest counts
        order = order[np.sort(np.unique(self._tellings[slots[order]], return_index=True)[1])][:NEAREST]
        younger = _younger(self._times[held], self.numbers, slots[order], slot)
        return Neighbours(slots[order], younger / max(1, len(self) - 1), new[order])

    def rarity(self, leaves: Nodes) -> NDArray[np.float64]:
        """The inverse document frequency of leaves, by their numbers."""
        return np.log((len(self) + 1) / np.maximum(self._holders[leaves], 1))


@njit(cache=True, nogil=True)
def _candidates(vectors: Point, numbers: Ints, tellings: Ints, query: Point, own: int) -> Ints:
    slots, ranks, found = np.empty(_CANDIDATES + 1, np.int64), np.empty(_CANDIDATES + 1, np.int64), 0
    for slot in range(len(numbers)):
        if numbers[slot] and tellings[slot] != tellings[own]:
            rank, place = (distance(vectors, slot, query) << 36) + numbers[slot], found
            while place and ranks[place - 1] > rank:
                slots[place], ranks[place], place = slots[place - 1], ranks[place - 1], place - 1
            slots[place], ranks[place], found = slot, rank, min(found + 1, _CANDIDATES)
    return slots[:found]


@njit(cache=True, nogil=True)
def _overlaps(leaves: Nodes, ends: Ints, holders: Nodes, held: int) -> tuple[NDArray[np.float64], Ints]:
    """For each later run of sorted leaves, its cosine with the first, and the new leaves that they share."""
    weights = np.log((held + 1) / holders[leaves]) ** 4
    cosines, new = np.zeros(len(ends) - 1), np.zeros(len(ends) - 1, np.int64)
    for run in range(len(ends) - 1):
        own = 0
        for place in range(ends[run], ends[run + 1]):
            while own < ends[0] - 1 and leaves[own] < leaves[place]:
                own += 1
            if leaves[own] == leaves[place]:
                cosines[run] += weights[place]
                new[run] += holders[leaves[place]] <= _NEW_HOLDERS
        cosines[run] /= np.sqrt(weights[: ends[0]].sum() * weights[ends[run] : ends[run + 1]].sum())
    return cosines, new


@njit(cache=True, nogil=True)
def _younger(times: NDArray[np.float64], numbers: Ints, slots: Ints, own: int) -> Ints:
    """How many other segments are no older than each of these, or than `own` if that is older still."""
    counts = np.zeros(len(slots), np.int64)
    for row, slot in enumerate(slots):
        oldest, count = slot if times[slot] <= times[own] else own, 0
        time, first = times[oldest], numbers[oldest]
        for other in range(len(times)):
            later = (times[other] > time) | ((times[other] == time) & (numbers[other] >= first))
            count += later & (numbers[other] > 0)
        counts[row] = count - 1
    return counts
