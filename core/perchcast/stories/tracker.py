"""Each segment joins a story or founds one, and stories that prove to be one merge. It runs in memory."""

from collections.abc import Sequence

from perchcast.state.groups import Routine, StoryRow
from perchcast.state.segments import SegmentRow
from perchcast.state.transcripts import TranscriptRow
from perchcast.stories.candidates import Candidates
from perchcast.stories.forest import Forests
from perchcast.stories.frames import NamesOf, are_elsewhere, shares_only_a_frame
from perchcast.stories.matching import CONTINUATION_BONUS, MERGE_MARGIN
from perchcast.stories.profiles import Profile
from perchcast.stories.reports import has_two_reports, report_of
from perchcast.stories.times import WRONG_DATE_SECONDS, story_times
from perchcast.stories.trailers import earlier_airings
from perchcast.text.clock import moment

_NEAR_MISS = 0.1  # a story that a segment missed by less than this may be one with the story that it joined
_STALE_REPEATS = 2  # one text that airs so often long after its first time is routine, whatever it says


class Tracker:
    """All that it holds follows from the state, so neither a restart nor a batch's end changes a story."""

    def __init__(self, forests: Forests, candidates: Candidates, names_of: NamesOf) -> None:
        self._forests, self._stories, self.candidates = forests, forests.stories, candidates
        self._names_of = names_of
        self.trailers: list[tuple[list[int], int, int]] = []
        """A trailer's earlier segments, their story and its own, until the caller has moved them."""
        self.merges: list[tuple[int, int]] = []
        """Each merged story and its heir, until the caller has moved the stored segments."""
        self.raised = 0
        """How many news stories it has published."""

    def add(
        self,
        segment: SegmentRow,
        profile: Profile,
        routine: Routine | None,
        transcript: TranscriptRow,
        told_before: int | None = None,
    ) -> None:
        """Give a segment its story, unless it names one. Live captions favour the story `told_before`."""
        if segment.story is None:
            row, near = self._choose(segment, profile, routine, told_before)
        else:
            row, near = self._stories[segment.story if segment.part is None else segment.part], []
        self._join(row, segment, transcript)
        self._merge_with_nearest(row, near)

    def recount(self, row: StoryRow, airings: Sequence[tuple[int, float, bool, float]]) -> None:
        """Take a story's sums and times from all its segments, as `Stories.airings` gives them."""
        self._forests.change_story(row)
        self.candidates.changed(row)
        row.segments, row.repeats = len(airings), sum(repeat for _, _, repeat, _ in airings)
        row.airtime = sum(seconds for *_, seconds in airings)
        if airings:
            self._update_times(row, [(time, repeat) for _, time, repeat, _ in airings])

    def publish_if_confirmed(self, row: StoryRow, members: Sequence[SegmentRow]) -> None:
        """What was routine at its first airing stays so, and so does news that two reports have told."""
        is_told = has_two_reports(members)
        if not (row.routine or row.pinned or is_told) and row.repeats >= _STALE_REPEATS:
            airings = [(each.time, each.repeat) for each in members]
            if story_times(airings, row.updated).stale_repeats >= _STALE_REPEATS:
                self._forests.put_story(row, "filler")
                self._stories.change(row, urgent=True)
        if not row.published and (is_told or (row.routine and row.segments > 1)):
            self._stories.change(row, urgent=True)
            row.published, row.detected = True, moment(row.last_seen)
            self.raised += not row.routine

    def _choose(
        self, segment: SegmentRow, profile: Profile, routine: Routine | None, told: int | None
    ) -> tuple[StoryRow, list[int]]:
        """The story to join, which may be new, and the others that came near."""
        found = self.candidates.for_segment(segment, profile, routine, told)
        found = sorted(
            ((margin + CONTINUATION_BONUS * (story == told), story) for margin, story in found), reverse=True
        )
        for margin, story in found:
            if margin < 0:
                break
            members = self.candidates.members(row := self._stories[story])
            if shares_only_a_frame(segment, members) or are_elsewhere([segment], members, self._names_of):
                continue
            if not (row.routine or row.pinned) and (copies := earlier_airings(segment, members)):
                trailer = self._forests.found_story("filler")
                self.trailers.append(([each.segment for each in copies], story, trailer.id))
                return trailer, []
            return row, [other for margin, other in found if margin > -_NEAR_MISS and other != story]
        return self._forests.found_story(routine), []

    def _join(self, row: StoryRow, segment: SegmentRow, transcript: TranscriptRow) -> None:
        """A story that an editor has merged goes on drawing segments, which count for the whole."""
        whole, earlier = self._stories[row.whole], self.candidates.members(row)
        self._stories.change(row)
        change = self._forests.change_story(whole)
        change.needs_words |= all(each.language != segment.language for each in earlier)
        segment.story, segment.part = whole.id, row.id if row.linked else None
        segment.report = report_of(segment, transcript, earlier)
        members = self.candidates.set_members(row, [*earlier, segment])
        for each in (row, whole):
            each.last_segment = max(each.last_segment, segment.segment)
        whole.segments, whole.repeats = whole.segments + 1, whole.repeats + segment.repeat
        whole.airtime, whole.updated = whole.airtime + segment.airtime, transcript.arrived
        self._update_times(whole, [(each.time, each.repeat) for each in members])
        self.publish_if_confirmed(whole, members)
        self.candidates.open(row)

    def _update_times(self, row: StoryRow, airings: Sequence[tuple[float, bool]]) -> None:
        """Where these are only some of its airings, they extend its times, unless those look wrong."""
        first, last, _ = story_times(airings, row.updated)
        if row.segments > len(airings) and _is_near(row, first, last):
            first, last = min(first, row.first_seen), max(last, row.last_seen)
        row.first_seen, row.last_seen = first if row.began is None else min(row.began, first), last

    def _merge_with_nearest(self, row: StoryRow, near: list[int]) -> None:
        found = [] if row.linked else self.candidates.for_story(row, near)
        if not found or found[0][0] < MERGE_MARGIN:
            return
        pair = [row, self._stories[found[0][1]]]
        heir, other = sorted(
            pair, key=lambda each: (not each.pinned, not each.published, -each.segments, each.id)
        )
        is_mixed = bool(heir.routine) != bool(other.routine)
        if other.pinned or heir.linked or is_mixed or (heir.muted and other.published):
            return
        own, theirs = self.candidates.members(heir), self.candidates.members(other)
        if are_elsewhere(own, theirs, self._names_of):
            return
        members = self.candidates.set_members(heir, [*own, *theirs])
        self._forests.merge_stories(other, heir)
        self._stories.change(heir).needs_words = True
        self.merges.append((other.id, heir.id))
        if _is_near(heir, other.first_seen, other.last_seen):
            heir.first_seen = min(heir.first_seen, other.first_seen)
            heir.last_seen = max(heir.last_seen, other.last_seen)
        heir.updated = max(heir.updated, other.updated)
        heir.last_segment = max(heir.last_segment, other.last_segment)
        heir.began = min({heir.began, other.began} - {None}, default=None)  # type: ignore[type-var]
        heir.segments, heir.repeats = heir.segments + other.segments, heir.repeats + other.repeats
        heir.airtime += other.airtime
        self.recount(other, [])
        self.candidates.close(other)
        self._update_times(heir, [(each.time, each.repeat) for each in members])
        self.publish_if_confirmed(heir, members)
        self.candidates.open(heir)


def _is_near(row: StoryRow, first: float, last: float) -> bool:
    return first - WRONG_DATE_SECONDS <= row.last_seen and row.first_seen <= last + WRONG_DATE_SECONDS
