"""The past that a new segment is compared with: bounded, and thinner the further back it lies."""

import zlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from perchcast.codes.arrays import Nodes, Point, distance
from perchcast.concepts.batch import unit
from perchcast.state.segments import SegmentRow
from perchcast.text.words import word_keys
from perchcast.vectors.windows import SCALE, Ints

# Every segment of the last 4,096, then every 8th, then every 64th: 4,096 of each, and 299,008 back in all.
_KEPT = 4096
_REACHES = ((1, _KEPT), (8, 9 * _KEPT), (64, 73 * _KEPT))
_CANDIDATES = 64  # by mean vector, before their leaves are compared
_LEAF_WEIGHT = 0.7
_NEW_HOLDERS = 4  # a leaf is new while no more segments than this have it
_WORD_PLACES = 2**21
NEAREST = 12
_TELLING_SECONDS = 1800
NO_STORY = -1


class Neighbours(NamedTuple):
    """Nearest first. An age is the share of the memory that is no older, by event time."""

    slots: Ints
    nearness: NDArray[np.float64]
    ages: NDArray[np.float64]
    new_leaves: Ints


def telling(segment: SegmentRow, dated: bool) -> int:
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
        self._holders = np.zeros(_WORD_PLACES + leaves, np.int32)  # how many segments have each word and leaf
        self._times, self._tellings = np.zeros(slots), np.zeros(slots, np.int64)
        self._vectors, self._total = np.zeros((slots, dimensions), np.int8), np.zeros(dimensions, np.int64)
        self._terms: list[Nodes] = [np.empty((0, 2), np.int32)] * slots
        self._free, self._highest = list(range(slots))[::-1], 0

    def __len__(self) -> int:
        return len(self.slot_of)

    def add(self, segment: SegmentRow, told: int) -> int:
        """Remember a segment, and return its slot."""
        slot = self.slot_of[segment.segment] = self._free.pop()
        self.numbers[slot], self._times[slot], self._tellings[slot] = segment.segment, segment.time, told
        terms = _terms(segment.leaf_nodes, segment.words.split(" "))
        self._vectors[slot], self._terms[slot] = (
            segment.mean_vector,
            terms[np.unique(terms[:, 0], return_index=True)[1]],
        )
        self._total += self._vectors[slot]
        self._highest = max(self._highest, slot)
        self._holders[self._terms[slot]] += 1  # once, even for a word with two leaves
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
            self._holders[self._terms[slot]] -= 1
            self._free.append(slot)

    def neighbours(self, slot: int) -> Neighbours:
        """The segments most like a held one, by rare leaves and mean vector; one from each other telling."""
        centre = (self._total / len(self)).astype(np.float32)
        query = unit(self._vectors[slot] - centre)
        held = slice(self._highest + 1)
        slots = _candidates(
            self._vectors, self.numbers[held], self._tellings, (SCALE * query).astype(np.int8), slot
        )
        terms = [self._terms[each] for each in [slot, *slots.tolist()]]
        overlaps, new = _overlaps(
            np.concatenate(terms), np.cumsum(list(map(len, terms))), self._holders, len(self)
        )
        nearness = _LEAF_WEIGHT * overlaps + (1 - _LEAF_WEIGHT) * (
            unit(self._vectors[slots] - centre) @ query
        )
        order = np.lexsort((self.numbers[slots], -nearness.round(6)))  # of copies, the oldest counts
        order = order[np.sort(np.unique(self._tellings[slots[order]], return_index=True)[1])][:NEAREST]
        younger = _younger(self._times[held], self.numbers, slots[order], slot)
        return Neighbours(slots[order], nearness[order], younger / max(1, len(self) - 1), new[order])

    def rarity(self, leaves: Nodes, words: Sequence[str]) -> NDArray[np.float64]:
        """The inverse document frequency of leaves, each with a word that it stands for."""
        counts = _commonness(_terms(leaves, words), self._holders)
        return np.log((len(self) + 1) / np.maximum(counts, 1))


def _terms(leaves: Nodes, words: Sequence[str]) -> Nodes:
    """Rows of a leaf and its word, as places in the counts."""
    return np.column_stack([_WORD_PLACES + leaves // 2, word_keys(words) % _WORD_PLACES]).astype(np.int32)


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
def _overlaps(terms: Nodes, ends: Ints, holders: Nodes, held: int) -> tuple[NDArray[np.float64], Ints]:
    """For each later run of terms, its cosine with the first, and the new leaves that they share."""
    leaves, counts = terms[:, 0], _commonness(terms, holders)
    weights = np.log((held + 1) / counts) ** 2
    cosines, new = np.zeros(len(ends) - 1), np.zeros(len(ends) - 1, np.int64)
    own_length = np.sum(weights[: ends[0]] ** 2)
    for run in range(len(ends) - 1):
        own = 0
        for place in range(ends[run], ends[run + 1]):
            while own < ends[0] - 1 and leaves[own] < leaves[place]:
                own += 1
            if leaves[own] == leaves[place]:
                cosines[run] += weights[own] * weights[place]
                new[run] += max(counts[own], counts[place]) <= _NEW_HOLDERS
        cosines[run] /= np.sqrt(own_length * np.sum(weights[ends[run] : ends[run + 1]] ** 2))
    return cosines, new


@njit(cache=True, nogil=True)
def _commonness(terms: Nodes, holders: Nodes) -> Nodes:
    """A common word keeps founding leaves, which recent segments then share. Those are not rare."""
    return np.maximum(holders[terms[:, 0]], holders[terms[:, 1]])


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
