"""Each new story founds a storyline, and a pass over the recent reports merges those that are one affair."""

from collections.abc import Collection, Sequence

import msgspec

from perchcast.state.segments import SegmentRow
from perchcast.stories.forest import Forests
from perchcast.stories.linkage import Member, merges
from perchcast.stories.recent import Recent

# A pass takes time in step with the recent segments, so it is due once this share of them is new,
_NEW_SHARE = 1 / 25
_SECONDS_BETWEEN = 3 * 3600  # or once the stream has gone on for this long.


class Passes(msgspec.Struct):
    """The last segment and the latest event time at the last pass, and the latest event time since.

    Passes run at points that the input alone decides, so a restart changes no storyline.
    """

    segment: int = 0
    time: float = 0
    latest: float = 0

    def is_due_after(self, segments: Sequence[SegmentRow], arrived: float, last: int, recent: int) -> bool:
        """`last` is the last segment's number, and `recent` the number of recent segments."""
        self.latest = max([self.latest, *(each.time for each in segments if each.time <= arrived)])
        is_late = self.latest - self.time >= _SECONDS_BETWEEN
        return last - self.segment >= (1 if is_late else max(1, _NEW_SHARE * recent))

    def run(
        self, forests: Forests, members: Sequence[Member], recent: Recent, pinned: Collection[int], last: int
    ) -> None:
        if grown := {line for number, line, *_ in members if number > self.segment}:
            for heir, taken in merges(members, recent, grown, pinned, self.time, self.latest):
                forests.merge_storylines(forests.storylines[taken], forests.storylines[heir])
        self.segment, self.time = last, self.latest
