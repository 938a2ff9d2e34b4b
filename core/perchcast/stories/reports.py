"""Which segments are independent reports, and so evidence for a story."""

from collections.abc import Sequence

from perchcast.state.segments import SegmentRow
from perchcast.state.transcripts import TranscriptRow

_SAME_REPORT_SECONDS = 1800
_LIVE_SECONDS = 300  # channels that carry one event start and cut their passages at different moments


def report_of(segment: SegmentRow, transcript: TranscriptRow, members: Sequence[SegmentRow]) -> int | None:
    """A report's number is that of its first segment in the story.

    A transcript is one report. So are a source's timed transcripts within 30 minutes, since live captions
    cut one report into several. A repeat is none, unless another source is saying it at the same time.
    """
    minute_known = len(transcript.time or "") > len("2026-03-01") and segment.start is not None
    if segment.repeat and not (
        len(transcript.time or "") > len("2026-03-01")
        and any(
            segment.source
            and each.source not in (None, segment.source)
            and abs(each.time - segment.time) <= _LIVE_SECONDS
            for each in members
        )
    ):
        return None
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


def has_two_reports(members: Sequence[SegmentRow]) -> bool:
    """Stories that merge may each have counted the same transcript, or the same source's captions."""
    evidence = [member for member in members if member.report is not None]
    if len({each.report for each in evidence}) < 2 or len({each.id for each in evidence}) < 2:
        return False
    is_continued = any(each.follows is not None for each in evidence)
    times = [each.time for each in evidence]
    return not (
        is_continued
        and len({each.source for each in evidence}) == 1
        and max(times) - min(times) <= _SAME_REPORT_SECONDS
    )
