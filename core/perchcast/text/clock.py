"""From places in a transcript's text to seconds. Cue times count only as far as the words bear them out."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import pairwise, zip_longest

import numpy as np
import regex

from perchcast.text.transcript import Cue, Transcript

_WORDS_A_SECOND = 2.4  # a 15-minute newscast has about 2,100 words
# Scripts without spaces, and how many of their characters a newsreader says in a second.
_CHARACTERS_A_SECOND = {
    regex.compile(r"\p{Han}"): 4,
    regex.compile(r"[\p{Hiragana}\p{Katakana}]"): 8,
    regex.compile(r"[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"): 12,
}
_PACE_FACTOR = 3  # nobody speaks this many times faster or slower than a newsreader
_PAUSE_SECONDS = 5  # a shorter pause is part of the speech around it
_SILENCE_SECONDS = 30  # what follows a longer one is a new segment
_CUE_START = np.dtype([("char", "<i4"), ("second", "<f8")])
_EPOCH = datetime(1970, 1, 1)
_FIRST_SECOND, _LAST_SECOND = -62_135_596_800, 253_402_300_799  # of the years 1 and 9999


def spoken_seconds(text: str) -> float:
    """How long a text takes to say.

    >>> spoken_seconds("The ferry to the islands sailed"), spoken_seconds("渡轮已经起航")
    (2.5, 1.5)
    """
    if text.isascii():
        return len(text.split()) / _WORDS_A_SECOND
    seconds = 0.0
    for script, pace in _CHARACTERS_A_SECOND.items():
        text, count = script.subn(" ", text)
        seconds += count / pace
    words = [word for word in text.split() if not seconds or any(map(str.isalnum, word))]
    return seconds + len(words) / _WORDS_A_SECOND


def is_too_slow(seconds: float, spoken: float) -> bool:
    """Whether words that are usually said in `spoken` seconds cannot fill this long."""
    return seconds > _PACE_FACTOR * spoken + _PAUSE_SECONDS


def is_too_fast(seconds: float, spoken: float) -> bool:
    """Whether they cannot be said in so short a time. The time of a single word is always believed."""
    return seconds < min(spoken / _PACE_FACTOR, spoken - 1)


@dataclass
class _Stretch:
    """One cue, or several whose times do not tell them apart."""

    cue_chars: list[int]
    char_end: int
    start: float
    end: float
    spoken: float

    def second(self, position: int) -> float:
        """Speech is taken to be even within it."""
        share = (position - self.cue_chars[0]) / (self.char_end - self.cue_chars[0])
        return round(self.start + min(max(share, 0), 1) * (self.end - self.start), 3)


class Clock:
    """The times of one transcript's words. A pause at one of the `cuts` is no airtime."""

    def __init__(self, transcript: Transcript, cuts: Collection[int] = ()) -> None:
        self._text = transcript.full_text
        self._stretches = stretches = list(_stretches(transcript.cues or []))
        for stretch, following in zip_longest(stretches, stretches[1:]):
            _settle_end(stretch, following.start if following else None)
        # The airtime up to each stretch's first and last character.
        self._chars, self._airtimes = list[int](), list[float]()
        reached = spoken_seconds(self._text[: stretches[0].cue_chars[0]]) if stretches else 0
        for stretch, following in zip_longest(stretches, stretches[1:]):
            self._chars += [stretch.cue_chars[0], stretch.char_end]
            self._airtimes += [reached, reached := reached + stretch.end - stretch.start]
            if following and following.cue_chars[0] not in cuts:
                reached += pause if 0 < (pause := following.start - stretch.end) <= _PAUSE_SECONDS else 0
        if stretches and self._chars[0]:  # words before the first time
            self._chars, self._airtimes = [0, *self._chars], [0, *self._airtimes]

    def airtime(self, char_start: int, char_end: int) -> float:
        """The seconds in which a range is said. A transcript's sum is the same wherever it is cut."""
        if not self._stretches:
            return spoken_seconds(self._text[char_start:char_end])
        before, after = np.interp([char_start, char_end], self._chars, self._airtimes).round(3).tolist()
        return round(after - before, 3)

    def span(self, char_start: int, char_end: int) -> tuple[float, float] | tuple[None, None]:
        """When a range of characters starts and ends, if a timed cue lies in it."""
        if not (inside := self._overlapping(char_start, char_end)):
            return None, None
        return inside[0].second(char_start), inside[-1].second(char_end)

    def silences(self) -> list[int]:
        """The characters that follow a long silence."""
        pairs = pairwise(self._stretches)
        return [after.cue_chars[0] for before, after in pairs if after.start - before.end > _SILENCE_SECONDS]

    def cue_starts(self, char_start: int, char_end: int) -> bytes | None:
        """Where the timed cues in a range start, packed for `cue_start`."""
        starts = [
            (char, each.second(char))
            for each in self._overlapping(char_start, char_end)
            for char in each.cue_chars[
                max(0, bisect_right(each.cue_chars, char_start) - 1) : bisect_left(each.cue_chars, char_end)
            ]
        ]
        return np.array(starts, _CUE_START).tobytes() or None

    def _overlapping(self, char_start: int, char_end: int) -> list[_Stretch]:
        first = bisect_right(self._stretches, char_start, key=lambda stretch: stretch.char_end)
        end = bisect_left(self._stretches, char_end, key=lambda stretch: stretch.cue_chars[0])
        return self._stretches[first:end]


def _stretches(cues: Sequence[Cue]) -> Iterator[_Stretch]:
    """A cue joins the one before if it has no time, or starts before that can have been half said."""
    stretch, position = None, 0
    for cue in cues:
        first, position, spoken = position, position + len(cue.text) + 1, spoken_seconds(cue.text)
        if not cue.text:
            continue
        if stretch and (
            cue.start is None or abs(cue.start - stretch.start) <= stretch.spoken / 2 / _PACE_FACTOR
        ):
            stretch.cue_chars.append(first)
            stretch.char_end, stretch.spoken = position - 1, stretch.spoken + spoken
            stretch.end = stretch.start if cue.end is None else max(stretch.end, cue.end)
        elif cue.start is not None:
            yield from [stretch] if stretch else []
            stretch = _Stretch([first], position - 1, cue.start, max(cue.start, cue.end or 0), spoken)
    yield from [stretch] if stretch else []


def _settle_end(stretch: _Stretch, next_start: float | None) -> None:
    """A stretch ends by the next one's start. Where its length cannot be true, its words give the length."""
    if next_start is not None and next_start > stretch.start:
        stretch.end = min(stretch.end, next_start) if stretch.end > stretch.start else next_start
    seconds = stretch.end - stretch.start
    if not seconds or is_too_slow(seconds, stretch.spoken) or is_too_fast(seconds, stretch.spoken):
        stretch.end = stretch.start + stretch.spoken


def cue_start(cue_starts: bytes, position: int) -> float:
    """The start, in seconds, of the cue that holds a character."""
    cues = np.frombuffer(cue_starts, _CUE_START)
    return float(cues["second"][max(0, bisect_right(cues["char"], position) - 1)])


def utc_datetime(seconds: float) -> datetime:
    """An event time with no zone, to the millisecond. A cue or a chart can pass the calendar's ends."""
    return _EPOCH + timedelta(milliseconds=round(1000 * min(max(seconds, _FIRST_SECOND), _LAST_SECOND)))


def moment(seconds: float) -> str:
    """An event time in ISO 8601, in UTC and to the second."""
    return utc_datetime(seconds // 1).isoformat() + "Z"


def duration(seconds: float) -> str:
    """A length of time in its two largest units.

    >>> duration(245), duration(3845), duration(0)
    ('4 min 5 s', '1 h 4 min', '0 s')
    """
    units = ("h", "min") if round(seconds) >= 3600 else ("min", "s")
    amounts = divmod(round(seconds / 60 if units[0] == "h" else seconds), 60)
    return " ".join(f"{n:,} {unit}" for n, unit in zip(amounts, units, strict=True) if n) or "0 s"


def position(seconds: float) -> str:
    """A place in a recording: 4:05, or 1:04:05."""
    hours, rest = divmod(round(seconds), 3600)
    return f"{hours}:{rest // 60:02}:{rest % 60:02}" if hours else f"{rest // 60}:{rest % 60:02}"
