"""Each segment joins a story or founds one, and stories that prove to be one merge."""

from collections.abc import Callable, Iterable, Sequence

import msgspec

from perchcast.records import Removal, Story
from perchcast.settings import Settings
from perchcast.state.identity import identity
from perchcast.state.segments import SegmentRow
from perchcast.state.store import State
from perchcast.state.stories import StoryRow
from perchcast.state.transcripts import TranscriptRow
from perchcast.stories.candidates import Candidates
from perchcast.stories.matching import MERGE_MARGIN
from perchcast.stories.profiles import Profile
from perchcast.stories.publishing import Publisher, has_grown
from perchcast.stories.recent import Recent
from perchcast.stories.reports import count_reports, report_of
from perchcast.stories.routine import RoutineClassifier
from perchcast.stories.times import WRONG_DATE_SECONDS, story_times
from perchcast.vectors.embedder import Embedder

STORIES = "stories"
MIN_REPORTS = 2
_NEAR_MISS = 0.1  # a story that a segment missed by less than this may be one with the story that it joined
_ALWAYS_RECOUNTED = 32  # segments; a larger story is recounted only when it has grown by a share


class _Progress(msgspec.Struct):
    """The next story's id, the last segment that the tracker has seen, and the first that is recent."""

    story: int = 0
    followed: int = 0
    recent: int | None = None


class Tracker:
    """All that it holds in memory follows from the state, so a restart changes no story."""

    def __init__(self, state: State, settings: Settings, embedder: Callable[[], Embedder]) -> None:
        self._state, self._model = state, identity(state).model
        self._progress = progress = state.notes.get(STORIES, _Progress) or _Progress()
        self._recent = Recent(state, self._model.dimensions, progress.recent, progress.followed)
        self._routine = RoutineClassifier(state, embedder)
        self._publisher = Publisher(state, self._recent.background, settings.stop_words)
        self._candidates = Candidates(state, self._recent)
        self.shingles = self._recent.shingles
        """What the recent segments have said."""
        self.raised = 0
        """How many news stories have been published since it was made."""

    @property
    def followed(self) -> int:
        """The last segment that has been through `add`."""
        return self._progress.followed

    def add(self, transcript: TranscriptRow, segments: Sequence[SegmentRow]) -> None:
        """Give a stored transcript's segments their stories. One that names a story already joins that."""
        for segment in segments:
            profile = self._recent.add(segment)
            self._progress.followed, self._progress.recent = segment.segment, self._recent.first
            if self._model.is_foreign(segment.language):
                continue
            row, near = self._choose(segment, profile)
            self._join(row, segment, transcript)
            if merged := self._merge_with_nearest(row, near):
                for each in segments:
                    each.story = merged.merged_into if each.story == merged.story else each.story
        self._state.notes.set(STORIES, self._progress)

    def forget(self, segments: Sequence[SegmentRow], why: Removal) -> None:
        """Take segments that have left the state out of their stories."""
        self._recent.forget(segments)
        numbers = {
            each.story for each in segments if each.story is not None and each.segment <= self.followed
        }
        for row in self._state.stories.many(numbers):
            row.began = row.first_seen if why == "expired" else row.began
            self._recount(row)
            self._state.stories.put([row])
            self._publisher.lost_segments(row.story, why)

    def review(self, row: StoryRow) -> None:
        """Count and judge a story again, since its stored segments have been changed."""
        before = msgspec.structs.replace(row)
        self._recount(row)
        if row.segments > 1:
            members = self._state.stories.sample(row)
            self._judge(row, members, self._recent.sum(members))
        row.published |= row.merged_into is not None
        if row != before or not (row.segments or row.merged_into is not None):
            self._state.stories.put([row])
            self._publisher.changed(row.story)

    def merge(self, numbers: Sequence[int], into: int) -> None:
        """A user's merge. It holds for good, since stories are never split."""
        heir = self._state.stories[into]
        for number in numbers:
            self._absorb(heir, self._state.stories[number])
        self._update(heir)
        self.reload()

    def reload(self) -> None:
        """Put the candidates in the order that a restart would give them."""
        self._candidates = Candidates(self._state, self._recent)

    def refresh(self, numbers: Sequence[int]) -> None:
        """Send these stories again, since their rows have changed."""
        self._publisher.changed(*numbers)

    def topics_changed(self, numbers: Iterable[int]) -> None:
        """Some segments of these stories have been given other topics."""
        self._publisher.topics_changed(numbers)

    def records(self) -> list[Story]:
        """The records of the published stories that have changed since the last call."""
        return self._publisher.records()

    def unsent(self) -> list[Story]:
        """The records of the large stories that have grown a little since they were last sent."""
        return self._publisher.unsent()

    def _choose(self, segment: SegmentRow, profile: Profile) -> tuple[StoryRow, list[int]]:
        """The story to join, which may be new, and the others that came near."""
        if segment.story is not None:
            return self._state.stories[segment.story], []
        found = self._candidates.for_segment(segment, profile)
        if found and found[0][0] >= 0:
            near = [story for margin, story in found[1:] if margin > -_NEAR_MISS]
            return self._state.stories[found[0][1]], near
        self._progress.story += 1
        return StoryRow(self._progress.story - 1), []

    def _join(self, row: StoryRow, segment: SegmentRow, transcript: TranscriptRow) -> None:
        segment.story = row.story
        if not segment.repeat:
            segment.report = report_of(segment, transcript, self._state.stories.sample(row))
        self._state.segments.save([segment], "story", "report")
        row.last_segment, row.updated = segment.segment, transcript.arrived
        if not row.segments and row.published:  # its record is empty, or from format 1
            self._publisher.changed(row.story)
        if row.segments < _ALWAYS_RECOUNTED or has_grown(row.segments, row.segments + 1):
            self._recount(row)
        else:
            row.segments, row.repeats = row.segments + 1, row.repeats + segment.repeat
            row.airtime += segment.airtime
            if row.first_seen - WRONG_DATE_SECONDS <= segment.time <= row.last_seen + WRONG_DATE_SECONDS:
                row.first_seen = min(row.first_seen, segment.time)
                row.last_seen = max(row.last_seen, segment.time)
        self._update(row, None if row.segments > 1 else [segment])
        self._publisher.joined(row, segment)

    def _recount(self, row: StoryRow) -> None:
        """Take a story's sums and times from its stored segments."""
        airings = self._state.stories.airings(row)
        row.segments, row.repeats = len(airings), sum(repeat for _, repeat, _ in airings)
        row.airtime = sum(seconds for *_, seconds in airings)
        self._candidates.changed(row)
        if airings:
            times = story_times([each[:2] for each in airings], row.updated)
            row.first_seen, row.last_seen, row.stale_repeats = times
            row.first_seen = row.first_seen if row.began is None else min(row.began, row.first_seen)
        else:
            self._candidates.close(row)

    def _update(self, row: StoryRow, members: list[SegmentRow] | None = None) -> None:
        """Judge and store a story that has just grown."""
        members = members or self._state.stories.sample(row)
        profile = self._recent.sum(members)
        self._judge(row, members, profile)
        self._candidates.open(row, members, profile)
        self._state.stories.put([row])

    def _judge(self, row: StoryRow, members: list[SegmentRow], profile: Profile) -> None:
        """Decide whether a story is routine, and whether to publish it."""
        row.routine = self._routine.classify(row, profile)
        if not row.published and (row.routine or count_reports(members) >= MIN_REPORTS):
            row.published = True
            self.raised += not row.routine
            self._publisher.changed(row.story)

    def _merge_with_nearest(self, row: StoryRow, near: list[int]) -> StoryRow | None:
        """Returns the story that was merged into the other, if any."""
        found = self._candidates.for_story(row, near)
        if not found or found[0][0] < MERGE_MARGIN:
            return None
        other = self._state.stories[found[0][1]]
        if other.published and row.published and (other.routine, other.muted) != (row.routine, row.muted):
            return None
        heir, absorbed = sorted(
            [row, other], key=lambda each: (not each.published, -each.segments, each.story)
        )
        self._absorb(heir, absorbed)
        self._update(heir)
        return absorbed

    def _absorb(self, heir: StoryRow, other: StoryRow) -> None:
        heir.name, heir.updated = heir.name or other.name, max(heir.updated, other.updated)
        heir.began = min({heir.began, other.began} - {None}, default=None)  # type: ignore[type-var]
        heir.last_segment = max(heir.last_segment, other.last_segment)
        self._state.stories.move_segments(other.story, heir.story)
        self._recount(heir)
        self._recount(other)
        gone = [other, *self._state.stories.merged_into(other.story)]
        for each in gone:
            each.merged_into, each.published = heir.story, True  # assignments have carried its id
        self._state.stories.put(gone)
        self._publisher.changed(heir.story, *(each.story for each in gone))
