"""Which segments are independent reports, and so evidence for a story."""

import statistics
from collections.abc import Sequence

import msgspec

from perchcast.state.segments import SegmentRow
from perchcast.state.transcripts import TranscriptRow

_SAME_REPORT_SECONDS = 1800
_CLOCK_TRANSCRIPTS = 5


class StreamClock(msgspec.Struct):
    """The stream's time: the median of the latest event times, so that one wrong date does no harm."""

    times: list[float] = []
    clock: float | None = None

    def lateness(self, transcript: TranscriptRow) -> float:
        """Count a transcript, and give the seconds by which it is behind. Nothing airs after it arrives."""
        seen = self.times
        self.times = [*seen, min(transcript.event_time, transcript.arrived)][-_CLOCK_TRANSCRIPTS:]
        median = statistics.median_low(self.times)
        if self.clock is None or len(seen) < _CLOCK_TRANSCRIPTS:  # only after that does it never go back
            self.clock = median
        self.clock = max(self.clock, median)
        return self.clock - transcript.event_time


def report_of(segment: SegmentRow, transcript: TranscriptRow, members: Sequence[SegmentRow]) -> int:
    """A report's number is that of its first segment in the story.

    A transcript is one report. So are a source's timed transcripts within 30 minutes, since live captions
    cut one report into several.
    """
    minute_known = len(transcript.time or "") > len("2026-03-01") and segment.start is not None
    for member in members:
        same_broadcast = (
            minute_known
            and segment.source is not None
            and member.source == segment.source
            and abs(member.time - segment.time) <= _SAME_REPORT_SECONDS
        )
        if member.report is not None and (member.id == segment.id or same_broadcast):
            return member.report
    return segment.segment


def count_reports(members: Sequence[SegmentRow]) -> int:
    """Two stories that merge may each have counted the same transcript."""
    evidence = [member for member in members if member.report is not None]
    return min(len({each.report for each in evidence}), len({each.id for each in evidence}))
