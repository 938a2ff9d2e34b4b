"""Each segment joins a story or founds one, and stories that prove to be one merge."""

from collections.abc import Callable, Iterable, Sequence

import msgspec

from perchcast.records import Removal, Story
from perchcast.settings import Settings
from perchcast.state.identity import identity
from perchcast.state.segments import SegmentRow
from perchcast.state.store import State
from perchcast.state.stories import Routine, StoryRow
from perchcast.state.storylines import StorylineRow
from perchcast.state.transcripts import TranscriptRow
from perchcast.stories.candidates import Candidates
from perchcast.stories.frames import shares_only_a_frame
from perchcast.stories.matching import CONTINUATION_BONUS, MERGE_MARGIN
from perchcast.stories.profiles import Profile
from perchcast.stories.publishing import Publisher, has_grown
from perchcast.stories.recent import Recent
from perchcast.stories.reports import MIN_REPORTS, count_reports, report_of
from perchcast.stories.routine import RoutineClassifier
from perchcast.stories.times import WRONG_DATE_SECONDS, story_times
from perchcast.vectors.embedder import Embedder

STORIES = "stories"
_NEAR_MISS = 0.1  # a story that a segment missed by less than this may be one with the story that it joined
_ALWAYS_RECOUNTED = 32  # segments; a larger story is recounted only when it has grown by a share
_STALE_REPEATS = 2  # one text that airs so often long after its first time is routine, whatever it says


class _Progress(msgspec.Struct):
    """The next ids, the last segment that the tracker has seen, and the first that is recent."""

    story: int = 0
    followed: int = 0
    recent: int | None = None
    storyline: int = 0


def load_recent(state: State, recent: Recent) -> None:
    """Make it hold the segments that are recent in this state."""
    progress = state.notes.get(STORIES, _Progress) or _Progress()
    recent.load(state, progress.recent, progress.followed)


class Tracker:
    """All that it holds in memory follows from the state, so a restart changes no story."""

    def __init__(
        self, state: State, settings: Settings, embedder: Callable[[], Embedder], recent: Recent
    ) -> None:
        self._state, self._model = state, identity(state).model
        self._progress = state.notes.get(STORIES, _Progress) or _Progress()
        self.recent = recent
        self._routine = RoutineClassifier(state, embedder)
        self._publisher = Publisher(state, self.recent.background, settings.stop_words)
        self._candidates = Candidates(state, self.recent)
        self._storylines: dict[int, Removal | None] = {}
        self.raised = 0
        """How many news stories have been published since it was made."""

    @property
    def followed(self) -> int:
        """The last segment that has been through `add`."""
        return self._progress.followed

    def add(self, transcript: TranscriptRow, segments: Sequence[SegmentRow], *, stored: bool = False) -> None:
        """Store a transcript's segments, each with its story. One that names a story already joins that."""
        for segment in segments:
            profile = self.recent.add(segment)
            self._progress.followed, self._progress.recent = segment.segment, self.recent.first
            if self._model.is_foreign(segment.language):
                self._state.segments.put([segment] * (not stored))
                continue
            self._place(segment, profile, transcript, segments, stored=stored)
        self._state.notes.set(STORIES, self._progress)

    def add_formerly_foreign(self, transcript: TranscriptRow, segments: Sequence[SegmentRow]) -> None:
        """Give stories to stored segments whose language has been added since they came."""
        for segment in segments:
            self._place(segment, self.recent.sum([segment]), transcript, segments, stored=True)
        self._state.notes.set(STORIES, self._progress)

    def _place(
        self,
        segment: SegmentRow,
        profile: Profile,
        transcript: TranscriptRow,
        segments: Sequence[SegmentRow],
        *,
        stored: bool,
    ) -> None:
        row, near = self._choose(segment, profile)
        self._join(row, segment, transcript, stored=stored)
        if merged := self._merge_with_nearest(row, near):
            for each in segments:
                each.story = merged.merged_into if each.story == merged.story else each.story

    def forget(self, segments: Sequence[SegmentRow], why: Removal) -> None:
        """Take segments that have left the state out of their stories."""
        self.recent.forget(each.segment for each in segments)
        seen = [each for each in segments if each.segment <= self.followed]
        for row in self._state.stories.many(
            {number for each in seen for number in (each.story, each.part)} - {None}
        ):
            row.began = row.first_seen if why == "expired" else row.began
            self._candidates.changed(row)
            self._recount(row)
            if row.pinned and not self._candidates.members(row):
                self._candidates.close(row)
            self._state.stories.put([row])
            self._publisher.lost_segments(row.story, why)
            self.touch_storyline(row.storyline, why)

    def review(self, row: StoryRow) -> None:
        """Judge a story of a former format again, and give it a storyline."""
        before = msgspec.structs.replace(row)
        self._candidates.changed(row)
        self._recount(row)
        if row.segments and row.storyline is None:
            kinds = list(map(self._routine.classify, members := self._state.stories.sample(row)))
            row.routine = max(kinds, key=kinds.count)
            row.pinned = row.name is not None or bool(row.muted)
            self._judge(row, members)
            self.found_storyline(row)
        row.published |= row.merged_into is not None
        if row != before or not (row.segments or row.merged_into is not None):
            self._state.stories.put([row])
            self._publisher.changed(row.story)

    def new_story(self, routine: Routine | None) -> StoryRow:
        """With a storyline of its own, if it is news. The caller stores it."""
        self._progress.story += 1
        self.found_storyline(row := StoryRow(self._progress.story - 1, routine=routine))
        return row

    def found_storyline(self, row: StoryRow) -> None:
        """Put a story into a new storyline, or into none if it is routine. The caller stores the story."""
        row.storyline = row.storyline_part = None if row.routine else self._progress.storyline
        if row.storyline is not None:
            self._progress.storyline += 1
            self._state.storylines.put([StorylineRow(row.storyline)])
            self.touch_storyline(row.storyline)

    def settle(self, rows: Iterable[StoryRow]) -> None:
        """Count and store stories that an editor has changed, and send them in the same words."""
        self._state.stories.put(rows := list(rows))
        for row in rows:
            row.last_segment = self.followed
            self._candidates.changed(row)
            self._recount(row)
            if members := self._candidates.members(row):
                row.last_segment = max(each.segment for each in [*members, *self._state.stories.sample(row)])
            is_told = count_reports(self._state.stories.sample(row)) >= MIN_REPORTS
            row.published = row.merged_into is not None or bool(row.segments and (row.published or is_told))
            self._candidates.open(row)
            self._state.stories.put([row])
            self._publisher.edited(row.story)
        self._state.notes.set(STORIES, self._progress)
        self.reload()

    def reload(self) -> None:
        """Put the candidates in the order that a restart would give them."""
        self._candidates = Candidates(self._state, self.recent)

    def refresh(self, numbers: Sequence[int]) -> None:
        """Send these stories again, in the same words, since their rows have changed."""
        self._publisher.edited(*numbers)

    def reword(self, number: int) -> None:
        self._publisher.changed(number)
        self._publisher.edited(number)

    def topics_changed(self, numbers: Iterable[int]) -> None:
        """Some segments of these stories have been given other topics."""
        self._publisher.topics_changed(numbers)

    def touch_storyline(self, number: int | None, why: Removal | None = None) -> None:
        """A storyline has gained segments or, for this reason, lost some."""
        if number is not None:
            self._storylines[number] = why or self._storylines.get(number)

    def take_storylines(self) -> dict[int, Removal | None]:
        """Those that were touched since the last call."""
        touched, self._storylines = self._storylines, {}
        return touched

    def records(self) -> list[Story]:
        """The records of the published stories that have changed since the last call."""
        return self._publisher.records()

    def unsent(self) -> list[Story]:
        """The records of the large stories that have grown a little since they were last sent."""
        return self._publisher.unsent()

    def _choose(self, segment: SegmentRow, profile: Profile) -> tuple[StoryRow, list[int]]:
        """The story to join, which may be new, and the others that came near."""
        if segment.story is not None:
            return self._state.stories[segment.story if segment.part is None else segment.part], []
        routine, before = (
            self._routine.classify(segment),
            segment.follows and self._state.segments.get(segment.follows),
        )
        told = (before.story if before.part is None else before.part) if before else None
        found = self._candidates.for_segment(segment, profile, routine, told)
        found = sorted(
            ((margin + CONTINUATION_BONUS * (story == told), story) for margin, story in found), reverse=True
        )
        for margin, story in found:
            if margin < 0:
                break
            if not shares_only_a_frame(segment, self._candidates.members(row := self._state.stories[story])):
                return row, [other for margin, other in found if margin > -_NEAR_MISS and other != story]
        return self.new_story(routine), []

    def _join(self, row: StoryRow, segment: SegmentRow, transcript: TranscriptRow, *, stored: bool) -> None:
        members = self._candidates.members(row) if row.segments or row.pinned else []
        segment.story, segment.part = row.whole, row.story if row.linked else None
        segment.report = report_of(segment, transcript, members)
        if stored:
            self._state.segments.save([segment], "story", "report")
        else:
            self._state.segments.put([segment])
        self._candidates.add_member(row, members, segment)
        whole = self._state.stories[row.whole] if row.linked else row
        row.last_segment = max(row.last_segment, segment.segment)
        whole.last_segment = max(whole.last_segment, segment.segment)
        self._count(whole, segment, transcript.arrived)
        self._judge(whole, self._state.stories.sample(whole) if whole.pinned else [*members, segment])
        self._candidates.open(row)
        self._state.stories.put([row] if whole is row else [row, whole])
        self._publisher.joined(whole, segment)
        self.touch_storyline(whole.storyline)

    def _count(self, row: StoryRow, segment: SegmentRow, arrived: float) -> None:
        """Add a stored segment to a story's sums and times."""
        row.updated = arrived
        if not row.segments and row.published:  # its record is empty, or from format 1
            self._publisher.changed(row.story)
        if not (row.segments or row.published or row.pinned or row.began):
            row.first_seen = row.last_seen = segment.time
        elif row.segments < _ALWAYS_RECOUNTED or has_grown(row.segments, row.segments + 1):
            return self._recount(row)
        row.segments, row.repeats = row.segments + 1, row.repeats + segment.repeat
        row.airtime += segment.airtime
        if row.first_seen - WRONG_DATE_SECONDS <= segment.time <= row.last_seen + WRONG_DATE_SECONDS:
            row.first_seen, row.last_seen = (
                min(row.first_seen, segment.time),
                max(row.last_seen, segment.time),
            )

    def _recount(self, row: StoryRow) -> None:
        """Take a story's sums and times from its stored segments."""
        airings = self._state.stories.airings(row)
        row.segments, row.repeats = len(airings), sum(repeat for _, repeat, _ in airings)
        row.airtime = sum(seconds for *_, seconds in airings)
        if airings:
            times = story_times([each[:2] for each in airings], row.updated)
            row.first_seen, row.last_seen, row.stale_repeats = times
            row.first_seen = row.first_seen if row.began is None else min(row.began, row.first_seen)
        elif not row.linked:
            self._candidates.close(row)

    def _judge(self, row: StoryRow, members: list[SegmentRow]) -> None:
        """Decide whether to publish a story.

        What was routine at its first airing stays so, and so does news.
        """
        is_told = count_reports(members) >= MIN_REPORTS
        if not (row.routine or row.pinned or is_told) and row.stale_repeats >= _STALE_REPEATS:
            self.touch_storyline(row.storyline, "withdrawn")
            row.routine, row.storyline, row.storyline_part = "filler", None, None
            self._publisher.changed(row.story)
        if not row.published and (is_told or (row.routine and row.segments > 1)):
            row.published = True
            self.raised += not row.routine
            self._publisher.changed(row.story)

    def _merge_with_nearest(self, row: StoryRow, near: list[int]) -> StoryRow | None:
        """Returns the story that was merged into the other, if any."""
        found = [] if row.linked else self._candidates.for_story(row, near)
        if not found or found[0][0] < MERGE_MARGIN:
            return None
        pair = [row, self._state.stories[found[0][1]]]
        heir, other = sorted(
            pair, key=lambda each: (not each.pinned, not each.published, -each.segments, each.story)
        )
        if (
            other.pinned
            or heir.linked
            or bool(heir.routine) != bool(other.routine)
            or (heir.muted and other.published)
        ):
            return None
        heir.updated, heir.last_segment = (
            max(heir.updated, other.updated),
            max(heir.last_segment, other.last_segment),
        )
        heir.began = min({heir.began, other.began} - {None}, default=None)  # type: ignore[type-var]
        self._state.stories.move_segments(other.story, heir.story)
        self.touch_storyline(heir.storyline)
        self.touch_storyline(other.storyline, None if other.storyline == heir.storyline else "withdrawn")
        other.parent, gone = heir.story, [other, *self._state.stories.merged_into(other.story)]
        for each in (heir, other):
            self._candidates.changed(each)
            self._recount(each)
        for each in gone:
            each.merged_into, each.published = heir.story, True  # assignments have carried its id
            each.storyline, each.storyline_part = heir.storyline, heir.storyline_part
        self._judge(heir, self._state.stories.sample(heir))
        self._candidates.open(heir)
        self._state.stories.put([heir, *gone])
        self._publisher.changed(heir.story, *(each.story for each in gone))
        return other
