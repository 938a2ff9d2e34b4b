"""New stories are attached to storylines as they come, and now and then all recent ones are regrouped."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import msgspec
import numpy as np

from perchcast.state.groups import GroupRow, StoryRow
from perchcast.state.segments import SegmentRow
from perchcast.stories.forest import Forests
from perchcast.stories.linkage import THRESHOLD, Reports, summing
from perchcast.text.zones import DAY

# A pass takes time in step with the recent segments, so it is due once this share of them is new, or once the
# stream has gone on for so many seconds.
_ATTACHING, _REGROUPING = (1 / 25, 3 * 3600), (1 / 4, DAY)
_MOST_REGROUPED = 4000  # reports, the longest ones; their similarities take 64 MB


class Passes(msgspec.Struct):
    """The last segment and the latest event time at the last pass and at the last regrouping.

    Passes run at points that the input alone decides, so a restart changes no storyline.
    """

    segment: int = 0
    time: float = 0
    regrouped_segment: int = 0
    regrouped_time: float = 0
    latest: float = 0
    storyline: int | None = None
    """The first one that no pass has seen."""

    def is_due_after(self, segments: Sequence[SegmentRow], arrived: float, last: int, recent: int) -> bool:
        """`last` is the last segment's number, and `recent` the number of recent segments."""
        self.latest = max([self.latest, *(each.time for each in segments if each.time <= arrived)])
        return self._is_due(last - self.segment, self.time, recent, *_ATTACHING)

    def run(self, forests: Forests, reports: Reports | None, last: int, recent: int) -> list[StoryRow]:
        """Gives the stories that have left a storyline which goes on."""
        moved = []
        if reports and self.storyline is not None:
            _attach(forests, reports, self.storyline)
        if self._is_due(last - self.regrouped_segment, self.regrouped_time, recent, *_REGROUPING):
            moved = _regroup(forests, reports) if reports else []
            self.regrouped_segment, self.regrouped_time = last, self.latest
        self.segment, self.time, self.storyline = last, self.latest, forests.storylines.next_id
        return moved

    def _is_due(self, new: int, since: float, recent: int, share: float, seconds: float) -> bool:
        return new >= (1 if self.latest - since >= seconds else max(1, share * recent))


def _attach(forests: Forests, reports: Reports, first_new: int) -> None:
    """Each new storyline joins the older one whose reports are most like its own on average, if any is."""
    ids, line = np.unique(reports.storylines, return_inverse=True)
    if not len(rows := np.flatnonzero(reports.storylines >= first_new)):
        return
    means = summing(line, reports.weights / np.bincount(line, reports.weights)[line])
    new = np.flatnonzero(ids >= first_new)
    alike = means[new][:, rows] @ (means @ reports.similarities(rows, np.arange(len(line))).T).T
    for place, own in zip(new.tolist(), alike, strict=True):
        part = forests.storylines[int(ids[place])]
        if place and own[best := own[:place].argmax()] >= THRESHOLD and not part.pinned:
            forests.merge_storylines(part, forests.storylines[int(ids[best])])
            alike[:, place] = -1


def _regroup(forests: Forests, reports: Reports) -> list[StoryRow]:
    """A story goes to the affair that has most of its airtime. No story leaves an edited storyline.

    So does each storyline. Where several meet, one keeps its id and takes in the others.
    """
    rows = np.sort(np.argsort(reports.weights, kind="stable")[-_MOST_REGROUPED:])
    votes: dict[int, Counter[int]] = defaultdict(Counter)
    for story, affair, seconds in zip(
        reports.stories[rows].tolist(), reports.affairs(rows).tolist(), reports.airtimes[rows], strict=True
    ):
        votes[story][affair] += seconds
    stories = {id: (forests.stories[id], own.most_common(1)[0][0]) for id, own in votes.items()}
    shares: dict[int, Counter[int]] = defaultdict(Counter)
    for id, (row, affair) in stories.items():
        shares[row.storyline_part or 0][affair] += votes[id].total()
    homes = {line: own.most_common(1)[0][0] for line, own in shares.items()}
    heirs: dict[int, GroupRow] = {}
    for id in sorted(homes, key=lambda id: (not forests.storylines[id].pinned, -shares[id].total(), id)):
        heirs.setdefault(homes[id], forests.storylines[id])
    moved = []
    for story, affair in stories.values():
        line = forests.storylines[story.storyline_part or 0]
        if affair != homes[line.id] and not (story.pinned or line.pinned):
            heirs[affair] = heirs.get(affair) or forests.storylines.found(GroupRow)
            forests.move_story(story, None, heirs[affair])
            moved.append(story)
    for id, affair in homes.items():
        if not (line := forests.storylines[id]).pinned and line is not heirs[affair]:
            forests.merge_storylines(line, heirs[affair])
    return moved
