"""Compute what a migrated state lacks. Each step is committed with its place, so the job can resume."""

import logging
import time

import msgspec

from perchcast.engine.airings import words_digest
from perchcast.engine.arrival import stored_names
from perchcast.engine.assigner import Assigner
from perchcast.engine.groups import GroupStore, load_recent
from perchcast.records import Assignment
from perchcast.state.groups import StoryRow
from perchcast.state.identity import identity
from perchcast.state.notes import UPGRADE, counters
from perchcast.state.segments import SegmentRow
from perchcast.state.store import State
from perchcast.state.transcripts import TranscriptRow
from perchcast.stories.recent import Recent
from perchcast.stories.repeats import hashed_words
from perchcast.stories.reports import report_of
from perchcast.text.clock import is_too_fast, is_too_slow, spoken_seconds
from perchcast.text.languages import detect_language
from perchcast.text.transcript import Transcript, title_and_url

log = logging.getLogger(__name__)

_ROWS_A_STEP, _SEGMENTS_A_PASS, _PROGRESS_SECONDS = 500, 1500, 10


class _Reached(msgspec.Struct):
    """The job goes through the transcripts in order of arrival, then through the stories, and then gathers
    storylines.
    """

    segment: int = 0
    story: int = -1
    gathered: int = 0


class Upgrade:
    """Input waits while it is `running`, so that results do not depend on when a step ran."""

    def __init__(self, state: State, groups: GroupStore, assigner: Assigner) -> None:
        self._state, self._groups, self._assigner, self._reported = state, groups, assigner, 0.0
        self._model, self._reached = identity(state).model, state.notes.get(UPGRADE, _Reached)

    @property
    def running(self) -> bool:
        return self._reached is not None

    def step(self) -> list[Assignment]:
        """Gives a new assignment for each transcript whose language or airtime was wrong."""
        state, groups, reached, revised = self._state, self._groups, self._reached, []
        assert reached
        if segments := state.segments.after(reached.segment, _ROWS_A_STEP):
            for name in dict.fromkeys(each.id for each in segments):
                own = state.segments.of(name)
                revised += self._transcript(state.transcripts[name], own)
                reached.segment = own[-1].segment
            self._report_progress(reached)
        elif stories := state.stories.after(reached.story, _ROWS_A_STEP):
            for story in stories:
                self._story(groups.forests.stories[story.id])
            reached.story = stories[-1].id
        elif reached.gathered < groups.followed:
            recent = Recent(self._model.dimensions)
            last = min(reached.gathered + _SEGMENTS_A_PASS, groups.followed)
            load_recent(state, recent, max(1, reached.gathered - _SEGMENTS_A_PASS), last)
            groups.passes.regrouped_segment, groups.passes.storyline, reached.gathered = -last, None, last
            self._assigner.send_again(groups.group_storylines(recent, last))
        else:
            groups.reload_candidates()
            self._reached = None
            state.notes.delete([UPGRADE])
            return []
        state.notes.set(UPGRADE, reached)
        return revised

    def _transcript(self, row: TranscriptRow, segments: list[SegmentRow]) -> list[Assignment]:
        text = "".join(each.text for each in segments)
        row.words, is_changed = words_digest(text), self._mend_airtime(segments)
        # Format 2 counted no report for foreign or late text, and format 1 for any.
        unreported = [each for each in segments if each.report is None and not each.repeat]
        if unreported and self._model.is_foreign(language := detect_language(text, self._model.languages)):
            row.language, unreported, is_changed = language, [], True
            for each in segments:
                each.language, each.topic, each.category, each.story = language, None, None, None
            self._state.segments.save(segments, "language", "topic", "category", "story")
        row.title, row.url = title_and_url(Transcript(id=row.id, meta=msgspec.Raw(row.meta or b"null")))
        self._state.transcripts.save([row], "words", "language", "title", "url")
        if not self._model.is_foreign(row.language):
            self._state.names.store(stored_names(self._state, self._model, segments))
        if segments[0].segment > self._groups.followed:  # format 1 gave a story to few segments
            for each in segments:
                each.repeat = self._groups.recent.shingles.is_repeat(hashed_words(each.text))
            self._state.segments.save(segments, "repeat")
            self._groups.add_stored(row, segments)
        else:
            for each in unreported:
                each.report = report_of(each, row, self._groups.sample(self._state.stories[each.story]))
                self._state.segments.save([each], "report")
        return self._assigner.assign([row]) if is_changed and not row.pending else []

    def _story(self, row: StoryRow) -> None:
        """Count and judge it again, and give it a storyline."""
        groups = self._groups
        groups.recount(row)
        groups.forests.stories.change(
            row, lost=None if row.segments else "expired"
        ).needs_words = not row.worded.languages
        row.published |= row.merged_into is not None
        if row.segments and row.storyline is None:
            members = groups.sample(row)
            kinds = [groups.routine.classify(each, hashed_words(each.text)) for each in members]
            row.pinned = row.name is not None or bool(row.muted)
            groups.forests.put_story(row, max(kinds, key=kinds.count))
            groups.tracker.publish_if_confirmed(row, members)
            groups.forests.stories.change(row, urgent=True)

    def _mend_airtime(self, segments: list[SegmentRow]) -> bool:
        """The cues' ends were not stored, so an airtime that cannot be true is taken from the words."""
        wrong = []
        for each in segments:
            spoken = spoken_seconds(each.text)
            if is_too_slow(each.airtime, spoken) or is_too_fast(each.airtime, spoken):
                each.airtime, each.end = spoken, None if each.start is None else round(each.start + spoken, 3)
                wrong.append(each)
        self._state.segments.save(wrong, "airtime", "end")
        return bool(wrong)

    def _report_progress(self, reached: _Reached) -> None:
        if time.monotonic() - self._reported >= _PROGRESS_SECONDS:
            self._reported = time.monotonic()
            last = counters(self._state.notes).segment
            log.info("Bringing the archive up to date: segment %d of %d", reached.segment, last)
