"""A short text that one source airs again on several days is a trailer, whatever it says."""

from collections.abc import Sequence

from perchcast.state.segments import SegmentRow

_DAYS, _SECONDS_APART, _LONGEST_SECONDS = 3, 20 * 3600, 120
_SAME_WORDS = 0.7  # of the words that either has


def earlier_airings(segment: SegmentRow, members: Sequence[SegmentRow]) -> list[SegmentRow]:
    """If it is a trailer, those of a story's members that are the same one."""
    if not segment.repeat or segment.source is None or segment.airtime > _LONGEST_SECONDS:
        return []
    own, copies = set(segment.words.split()), []
    for each in (each for each in members if each.source == segment.source):
        if len(own & (theirs := set(each.words.split()))) >= _SAME_WORDS * len(own | theirs):
            copies.append(each)
    days: list[float] = []
    for time in sorted(each.time for each in [*copies, segment]):
        if not days or time - days[-1] >= _SECONDS_APART:
            days.append(time)
    return copies if len(days) >= _DAYS else []
