"""From places in a transcript's text to seconds."""

from bisect import bisect_left, bisect_right
from typing import NamedTuple

from perchcast.text.transcript import Transcript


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
        first = bisect_right(self._stretches, char_start, key=lambda stretch: stretch.char_end)
        last = bisect_left(self._stretches, char_end, key=lambda stretch: stretch.char_start) - 1
        if first > last:
            return None, None
        return self._stretches[first].second(char_start), self._stretches[last].second(char_end)
