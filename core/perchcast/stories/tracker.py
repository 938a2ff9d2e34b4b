"""Each segment joins a story or founds one, and stories that prove to be one merge."""

import logging
import time
from collections.abc import Callable, Iterable, Sequence
from itertools import groupby

import msgspec

from perchcast.arrival import Arrival
from perchcast.records import Story
from perchcast.settings import Settings
from perchcast.state.identity import identity
from perchcast.state.segments import SegmentRow
from perchcast.state.selection import Selection
from perchcast.state.store import State
from perchcast.state.stories import StoryRow
from perchcast.state.transcripts import TranscriptRow
from perchcast.stories import matching
from perchcast.stories.active import ActiveStories
from perchcast.stories.matching import Subject, margins
from perchcast.stories.profiles import Profile
from perchcast.stories.publishing import Publisher
from perchcast.stories.recent import Recent
from perchcast.stories.reports import StreamClock, count_reports, report_of
from perchcast.stories.routine import STALE_SECONDS, RoutineClassifier
from perchcast.vectors.embedder import Embedder

log = logging.getLogger(__name__)

STORIES = "stories"
MIN_REPORTS = 2
_NEAR_MISS = 0.1  # a story that a segment missed by less than this may be one with the story that it joined
_FOLLOWED_AT_ONCE = 200
_TOP_STORIES, _DAY = 10, 86_400
_TOP_TIME_SHARE = 0.01  # the ranking is reused for so long that it takes at most this share of the time


class _Progress(msgspec.Struct):
    """The next story's id, and the last segment that has been given a story."""

    story: int = 0
    followed: int = 0
    clock: StreamClock = msgspec.field(default_factory=StreamClock)


class Tracker:
    """All that it holds in memory follows from the state, so a restart changes no story."""

    def __init__(self, state: State, settings: Settings, embedder: Callable[[], Embedder]) -> None:
        self._state, self._lateness = state, settings.lateness_hours * 3600
        self._progress = state.notes.get(STORIES, _Progress) or _Progress()
        model = identity(state).model
        self._first_language = model.languages[0]
        self._recent = Recent(state, model.dimensions, self._progress.followed)
        self._routine = RoutineClassifier(state, embedder)
        self._publisher = Publisher(state, self._recent.background, settings.stop_words)
        self._load_active()
        self._subjects: dict[int, Subject] = {}
        self._top, self._top_expires = list[Story](), 0.0
        self._late = 0
        self.raised = 0
        """How many news stories have been published since it was made."""

    def mark_repeats(self, arrival: Arrival) -> None:
        """The step that finds what has aired before, and cuts the transcript at its edges."""
        arrival.item, arrival.repeats = self._recent.shingles.find(arrival.item)

    def add(self, arrival: Arrival) -> None:
        """The step that gives a stored transcript's segments their stories."""
        self._follow(arrival.row, arrival.segments, is_evidence=not arrival.item.foreign)
        arrival.records += self.records()

    def catch_up(self) -> bool:
        """Give stories to some of the segments that format 1 stored without. Returns whether more wait."""
        waiting = self._state.segments.after(self._progress.followed, _FOLLOWED_AT_ONCE)
        for row in sorted(
            self._state.transcripts.many({each.id for each in waiting}), key=lambda t: t.revision
        ):
            segments = self._state.segments.of(row.id)
            for segment in segments:
                segment.repeat = self._recent.shingles.is_repeat(segment.text)
            self._state.segments.save(segments, "repeat")
            self._follow(row, segments, is_evidence=True)
        return len(waiting) == _FOLLOWED_AT_ONCE

    @property
    def followed(self) -> int:
        """The last segment that has been given a story."""
        return self._progress.followed

    def forget(self, segments: Sequence[SegmentRow]) -> None:
        """Take segments that have left the state out of their stories."""
        self._recent.forget(segments)
        joined = [each for each in segments if each.story is not None and each.segment <= self.followed]
        for number, own in groupby(sorted(joined, key=_story_of), _story_of):
            row = self._state.stories[number]
            for segment in own:
                _count(row, segment, -1)
            if members := self._state.stories.sample(row):
                row.first_seen = min(each.time for each in members)
                row.last_seen = max(each.time for each in members)
            else:
                self._retire(row)
            self._subjects.pop(number, None)
            self._state.stories.put([row])
            self._publisher.changed(number)

    def merge(self, numbers: Sequence[int], into: int) -> None:
        """A user's merge. It holds for good, since stories are never split."""
        heir = self._state.stories[into]
        for number in numbers:
            self._absorb(heir, self._state.stories[number])
        self._update(heir, self._state.stories.sample(heir))
        self._load_active()  # in the order that a restart would give them

    def refresh(self, numbers: Sequence[int]) -> None:
        """Send these stories again, since their rows have changed."""
        self._publisher.changed(*numbers)

    def topics_changed(self, numbers: Iterable[int]) -> None:
        """Some segments of these stories have been given other topics."""
        self._publisher.topics_changed(numbers)

    def top(self) -> list[Story]:
        """The news stories with most airtime in the stream's last day, each with that airtime."""
        if (started := time.monotonic()) >= self._top_expires:
            last_day = Selection(since=(self._progress.clock.clock or 0) - _DAY)
            ranked = self._state.stories.ranked(last_day, "airtime", _TOP_STORIES, everything=False)
            self._top = [msgspec.structs.replace(story, airtime=seconds) for story, seconds in ranked]
            self._top_expires = started + (time.monotonic() - started) / _TOP_TIME_SHARE
        return self._top

    def records(self) -> list[Story]:
        """The records of the published stories that have changed since the last call."""
        return self._publisher.records()

    def _load_active(self) -> None:
        self._active = ActiveStories(identity(self._state).model.dimensions)
        for row in self._state.stories.active():
            self._active.add(row)

    def _follow(
        self, transcript: TranscriptRow, segments: Sequence[SegmentRow], *, is_evidence: bool
    ) -> None:
        if not segments:
            return
        if self._progress.clock.lateness(transcript) > self._lateness:
            is_evidence = False
            self._warn_of_lateness(transcript)
        for segment in segments:
            subject = self._subject([segment], self._recent.add(segment))
            self._progress.followed = segment.segment
            row, near = self._choose(segment, subject)
            members = self._state.stories.sample(row)
            if is_evidence and not segment.repeat:
                segment.report = report_of(segment, transcript, members)
            self._join(row, segment, members, transcript.arrived)
            if merged := self._merge_with_nearest(row, near):
                for each in segments:
                    each.story = merged.merged_into if each.story == merged.story else each.story
        self._state.notes.set(STORIES, self._progress)

    def _warn_of_lateness(self, transcript: TranscriptRow) -> None:
        self._late += 1
        if self._late.bit_count() == 1:  # the 1st, 2nd, 4th and so on, so that a backlog fills no log
            log.warning(
                "%r aired long before those that came ahead of it, so it raises no story (%d such so far);"
                " send an archive in order of time, or raise --lateness-hours",
                transcript.id,
                self._late,
            )

    def _choose(self, segment: SegmentRow, subject: Subject) -> tuple[StoryRow, list[int]]:
        """The story to join, which may be new, and the others that came near."""
        if segment.story is not None:  # format 1 had published it in this story
            return self._state.stories[segment.story], []
        found = self._margins(
            subject, self._active.nearest(self._recent.background.direction(subject.profile))
        )
        if found and found[0][0] >= 0:
            return self._state.stories[found[0][1]], [
                story for margin, story in found[1:] if margin > -_NEAR_MISS
            ]
        self._progress.story += 1
        return StoryRow(self._progress.story - 1), []

    def _margins(self, subject: Subject, stories: list[int]) -> list[tuple[float, int]]:
        """Each story's margin over the threshold, the best first."""
        if not stories:
            return []
        if missing := {story for story in stories if story not in self._subjects}:
            for row in self._state.stories.many(missing):
                members = self._state.stories.sample(row)
                self._subjects[row.story] = self._story_subject(row, members, self._profile(members))
        found = margins(self._recent.background, subject, [self._subjects[each] for each in stories])
        return sorted(zip(found, stories, strict=True), reverse=True)

    def _join(self, row: StoryRow, segment: SegmentRow, members: list[SegmentRow], arrived: float) -> None:
        segment.story = row.story
        self._state.segments.save([segment], "story", "report")
        if not row.segments:
            row.first_seen = row.last_seen = row.last_original = segment.time
            if row.published:  # by format 1, whose record lacks a headline
                self._publisher.changed(row.story)
        row.first_seen, row.last_seen = min(row.first_seen, segment.time), max(row.last_seen, segment.time)
        if segment.repeat:
            row.stale_repeats += segment.time - row.last_original > STALE_SECONDS
        else:
            row.last_original = max(row.last_original, segment.time)
        row.last_segment, row.updated = segment.segment, arrived
        _count(row, segment, 1)
        self._update(row, self._state.stories.sample(row) if members else [segment])
        self._publisher.joined(row, segment)

    def _update(self, row: StoryRow, members: list[SegmentRow]) -> None:
        """Judge and store a story that has just grown."""
        profile = self._profile(members)
        row.direction = self._recent.background.direction(profile).tobytes()
        row.routine = self._routine.classify(row, profile)
        self._subjects[row.story] = self._story_subject(row, members, profile)
        if not row.published and (row.routine or count_reports(members) >= MIN_REPORTS):
            row.published = True
            self.raised += not row.routine
            absorbed = self._state.stories.merged_into(row.story)  # assignments have carried their ids
            for each in absorbed:
                each.published = True
            self._state.stories.save(absorbed, "published")
            self._publisher.changed(row.story, *(each.story for each in absorbed))
        self._state.stories.put([row])
        if (quietest := self._active.add(row)) is not None:
            self._retire(retired := self._state.stories[quietest])
            self._state.stories.save([retired], "direction")

    def _merge_with_nearest(self, row: StoryRow, near: list[int]) -> StoryRow | None:
        """Returns the story that was merged into the other, if any."""
        found = self._margins(self._subjects[row.story], near)
        if not found or found[0][0] < matching.MERGE_MARGIN:
            return None
        other = self._state.stories[found[0][1]]
        if other.published and row.published and (other.routine, other.muted) != (row.routine, row.muted):
            return None
        heir, absorbed = sorted(
            [row, other], key=lambda each: (not each.published, -each.segments, each.story)
        )
        self._absorb(heir, absorbed)
        self._update(heir, self._state.stories.sample(heir))
        return absorbed

    def _absorb(self, heir: StoryRow, other: StoryRow) -> None:
        heir.first_seen, heir.name = min(heir.first_seen, other.first_seen), heir.name or other.name
        for field in ("last_seen", "last_original", "last_segment", "updated"):
            setattr(heir, field, max(getattr(heir, field), getattr(other, field)))
        for field in ("segments", "repeats", "stale_repeats", "airtime"):
            setattr(heir, field, getattr(heir, field) + getattr(other, field))
            setattr(other, field, 0)
        self._retire(other)
        gone = [other, *self._state.stories.merged_into(other.story)]
        for each in gone:
            each.merged_into, each.published = heir.story, heir.published
        self._state.stories.put(gone)
        self._state.stories.move_segments(other.story, heir.story)
        self._publisher.changed(heir.story, *(each.story for each in gone))

    def _retire(self, row: StoryRow) -> None:
        """No further segment can join it."""
        row.direction = None
        self._active.remove(row.story)
        self._subjects.pop(row.story, None)

    def _profile(self, members: list[SegmentRow]) -> Profile:
        return Profile.sum([self._recent.profile(each) for each in members])

    def _story_subject(self, row: StoryRow, members: list[SegmentRow], profile: Profile) -> Subject:
        subject = self._subject(members, profile)
        originals = 1 if row.routine else row.segments - row.repeats
        return subject._replace(segments=originals, first_seen=row.first_seen, last_seen=row.last_seen)

    def _subject(self, members: list[SegmentRow], profile: Profile) -> Subject:
        words = sum(len(each.leaf_nodes) for each in members) / len(members)
        languages = frozenset(each.language or self._first_language for each in members)
        return Subject(profile, words, len(members), members[0].time, members[-1].time, languages)


def _count(row: StoryRow, segment: SegmentRow, times: int) -> None:
    row.segments += times
    row.repeats += times * segment.repeat
    row.stale_repeats = min(row.stale_repeats, row.repeats)
    row.airtime += times * segment.airtime


def _story_of(segment: SegmentRow) -> int:
    return segment.story or 0
