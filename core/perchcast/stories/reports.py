"""Which segments are independent reports, and so evidence for a story."""

from collections.abc import Sequence

from perchcast.state.segments import SegmentRow
from perchcast.state.transcripts import TranscriptRow

_SAME_REPORT_SECONDS = 1800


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
