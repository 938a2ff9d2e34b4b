"""Bring cue times to one meaning: seconds from the transcript's `time`."""

from datetime import datetime, timedelta
from statistics import median

from msgspec.structs import replace

from perchcast.text.clock import spoken_seconds
from perchcast.text.transcript import Cue, Transcript

_HOUR, _DAY = 3600, 86_400
_SLOWNESS_OF_MILLISECONDS = 100, 10_000  # read as seconds, they make speech about 1,000 times too slow
_TIMECODE_STARTS = _HOUR, 10 * _HOUR  # where a programme starts on tape, in North America and in Europe
_NEAR_SECONDS = 900  # a programme's first words come this soon
_LATEST_FIRST_WORDS = 6 * _HOUR  # no recording is silent for longer, so a later cue gives a time of day


def with_plain_times(transcript: Transcript, *, is_file: bool) -> Transcript:
    """Convert milliseconds, timecodes and times of day, also where they wrap at midnight.

    A file holds a whole recording. A message may hold a late piece of one, so its times start wherever they
    do, unless they repeat its own time of day.
    """
    if not any(cue.start is not None for cue in transcript.cues or []):
        return transcript
    cues = _past_midnight(_in_seconds(transcript.cues or []))
    first = next(cue.start for cue in cues if cue.start is not None)
    time, origin = _start(transcript.time, first, is_file) if transcript.time else (None, 0)
    return replace(transcript, time=time, cues=[_moved(cue, -origin) for cue in cues] if origin else cues)


def _in_seconds(cues: list[Cue]) -> list[Cue]:
    if any(time and time % 1 for cue in cues for time in (cue.start, cue.end)):
        return cues
    slowness = []
    for cue, following in zip(cues, [*cues[1:], Cue()], strict=True):
        end = following.start if cue.end is None else cue.end
        if cue.start is not None and end is not None and (spoken := spoken_seconds(cue.text)):
            slowness.append((end - cue.start) / spoken)
    least, most = _SLOWNESS_OF_MILLISECONDS
    if 2 * len(slowness) <= len(cues) or not least <= median(slowness) <= most:
        return cues
    return [
        replace(cue, start=cue.start and cue.start / 1000, end=cue.end and cue.end / 1000) for cue in cues
    ]


def _past_midnight(cues: list[Cue]) -> list[Cue]:
    """Times that fall back by over half a day have passed midnight."""
    result, days, latest = [], 0, 0.0
    for cue in cues:
        if cue.start is not None:
            days += latest < _DAY and cue.start < latest - _DAY / 2
            latest = cue.start
            if cue.end is not None and cue.end < cue.start - _DAY / 2:
                cue = replace(cue, end=cue.end + _DAY)
        result.append(_moved(cue, days * _DAY) if days else cue)
    return result


def _start(time: str, first: float, is_file: bool) -> tuple[str, float]:
    """When the recording began, and what its cues' clock showed then."""
    given = datetime.fromisoformat(time)
    midnight = given.replace(hour=0, minute=0, second=0, microsecond=0)
    time_of_day = (given - midnight).total_seconds()
    repeats_its_time = min(first, time_of_day) >= _NEAR_SECONDS >= abs(first - time_of_day)
    if repeats_its_time and first >= time_of_day:
        return time, time_of_day
    for timecode in _TIMECODE_STARTS if is_file and time_of_day and not repeats_its_time else ():
        if -_NEAR_SECONDS / 5 <= first - timecode <= _NEAR_SECONDS:
            return time, min(first, timecode)
    if repeats_its_time or (is_file and _LATEST_FIRST_WORDS <= first < _DAY):
        return (midnight + timedelta(seconds=int(first))).isoformat().replace("+00:00", "Z"), int(first)
    return time, 0


def _moved(cue: Cue, seconds: float) -> Cue:
    start, end = (None if time is None else max(0, round(time + seconds, 6)) for time in (cue.start, cue.end))
    return replace(cue, start=start, end=end)
