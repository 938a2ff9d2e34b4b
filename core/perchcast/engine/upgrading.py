"""Compute what a migrated state lacks. Each step is committed with its place, so the job can resume."""

import logging
import time

import msgspec

from perchcast.engine.airings import words_digest
from perchcast.engine.arrival import stored_names
from perchcast.engine.reassigning import Reassigner
from perchcast.records import Assignment
from perchcast.state.identity import identity
from perchcast.state.notes import UPGRADE, counters
from perchcast.state.segments import SegmentRow
from perchcast.state.store import State
from perchcast.state.transcripts import TranscriptRow
from perchcast.stories.reports import report_of
from perchcast.stories.tracker import Tracker
from perchcast.storylines.gathering import Gatherer
from perchcast.text.clock import is_too_fast, is_too_slow, spoken_seconds
from perchcast.text.languages import detect_language
from perchcast.text.transcript import Transcript, title_and_url

log = logging.getLogger(__name__)

_ROWS_A_STEP, _PROGRESS_SECONDS = 500, 10


class _Reached(msgspec.Struct):
    """The job goes through the transcripts in order of arrival, then through the stories, and then gathers
    storylines.
    """

    segment: int = 0
    story: int = -1
    gathered: int = 0


class Upgrade:
    """Input waits while it is `running`, so that results do not depend on when a step ran."""

    def __init__(self, state: State, stories: Tracker, storylines: Gatherer, reassigner: Reassigner) -> None:
        self._state, self._stories, self._reassigner = state, stories, reassigner
        self._model, self._reached = identity(state).model, state.notes.get(UPGRADE, _Reached)
        self._storylines, self._reported = storylines, 0.0

    @property
    def running(self) -> bool:
        return self._reached is not None

    def step(self) -> list[Assignment]:
        """Gives a new assignment for each transcript whose language or airtime was wrong."""
        state, reached, revised = self._state, self._reached, []
        assert reached
        if segments := state.segments.after(reached.segment, _ROWS_A_STEP):
            for name in dict.fromkeys(each.id for each in segments):
                own = state.segments.of(name)
                revised += self._transcript(state.transcripts[name], own)
                reached.segment = own[-1].segment
            self._report_progress(reached)
        elif stories := state.stories.after(reached.story, _ROWS_A_STEP):
            for story in stories:
                self._stories.review(state.stories[story.story])  # the review of another may have changed it
            reached.story = stories[-1].story
        elif reached.gathered < self._stories.followed:
            reached.gathered = self._storylines.gather_archive(reached.gathered)
        else:
            self._stories.reload()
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
            self._state.names.store(
                (each.segment for each in segments), stored_names(self._state, self._model, segments)
            )
        if segments[0].segment > self._stories.followed:  # format 1 gave a story to few segments
            for each in segments:
                each.repeat = self._stories.recent.shingles.is_repeat(each.text)
            self._state.segments.save(segments, "repeat")
            self._stories.add(row, segments, stored=True)
        else:
            for each in unreported:
                each.report = report_of(
                    each, row, self._state.stories.sample(self._state.stories[each.story])
                )
                self._state.segments.save([each], "report")
        return (
            self._reassigner.assign([row], segments, always_revise=True)
            if is_changed and not row.pending
            else []
        )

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
