"""From places in a transcript's text to seconds, and from seconds to the time on air."""

from bisect import bisect_left, bisect_right
from datetime import UTC, datetime
from typing import NamedTuple

import numpy as np

from perchcast.text.transcript import Transcript

_CUE_START = np.dtype([("char", "<i4"), ("second", "<f8")])
_LAST_SECOND = 253_402_300_799  # of the year 9999, which a cue's offset can pass


class _Stretch(NamedTuple):
    char_start: int
    char_end: int
    start: float
    end: float

    def second(self, position: int) -> float:
        """Speech is taken to be even within a cue."""
        share = (position - self.char_start) / (self.char_end - self.char_start)
        return round(self.start + min(max(share, 0), 1) * (self.end - self.start), 3)


class Clock:
    """The timed cues of one transcript."""

    def __init__(self, transcript: Transcript) -> None:
        self._stretches = []
        position = 0
        for cue in transcript.cues or []:
            if cue.text and cue.start is not None:
                end = max(cue.start, cue.end or 0)
                self._stretches.append(_Stretch(position, position + len(cue.text), cue.start, end))
            position += len(cue.text) + 1

    def span(self, char_start: int, char_end: int) -> tuple[float, float] | tuple[None, None]:
        """When a range of characters starts and ends, if a timed cue lies in it."""
        if not (inside := self._overlapping(char_start, char_end)):
            return None, None
        return inside[0].second(char_start), inside[-1].second(char_end)

    def cue_starts(self, char_start: int, char_end: int) -> bytes | None:
        """Where the timed cues in a range start, packed for `cue_start`."""
        starts = [(each.char_start, each.start) for each in self._overlapping(char_start, char_end)]
        return np.array(starts, _CUE_START).tobytes() or None

    def _overlapping(self, char_start: int, char_end: int) -> list[_Stretch]:
        first = bisect_right(self._stretches, char_start, key=lambda stretch: stretch.char_end)
        end = bisect_left(self._stretches, char_end, key=lambda stretch: stretch.char_start)
        return self._stretches[first:end]


def cue_start(cue_starts: bytes, position: int) -> float:
    """The start, in seconds, of the cue that holds a character."""
    cues = np.frombuffer(cue_starts, _CUE_START)
    return float(cues["second"][max(0, bisect_right(cues["char"], position) - 1)])


def moment(seconds: float) -> str:
    """An event time in ISO 8601, in UTC and to the second."""
    return datetime.fromtimestamp(min(seconds, _LAST_SECOND), UTC).isoformat(timespec="seconds")[:19] + "Z"


def duration(seconds: float) -> str:
    """As minutes and seconds, with hours where there are any: 4:05, or 1:04:05."""
    hours, rest = divmod(round(seconds), 3600)
    return f"{hours}:{rest // 60:02}:{rest % 60:02}" if hours else f"{rest // 60}:{rest % 60:02}"
