"""Where a cue lies in its recording: any spelling in, seconds out."""

import re

from perchcast.errors import Unusable

CLOCK = r"\d{1,3}:\d\d(?::\d\d)?(?:[.,]\d{1,9})?"
_OFFSET = re.compile(
    r"(?:(?:(?P<hours>\d{1,4}):)?(?P<minutes>\d{1,4}):)?(?P<seconds>\d{1,8}(?:[.,]\d{0,20})?(?:[eE][+-]?0?\d)?)"
    r"(?:[:;]\d\d| ?s)?"  # a timecode's frames are dropped, as their rate is unknown
)
_THOUSANDS = re.compile(r"(?<=\d)(?:[\s'](?=\d{3})|,(?=\d{3}[.,])|\.(?=\d{3}[.,]))")
_LATEST = 1e8  # a day in milliseconds fits; seconds since 1970 do not


def is_offset(value: object) -> bool:
    """Whether a value is a number or a clock reading, as opposed to a date or anything else."""
    if isinstance(value, int | float):
        return not isinstance(value, bool) and abs(value) < _LATEST
    return isinstance(value, str) and bool(_parts(value))


def seconds(value: object) -> float | None:
    """Read 75.5, "75,5", "01:15.5" or "00:01:15,500"."""
    if value in (None, ""):
        return None
    if isinstance(value, int | float) and is_offset(value):
        return float(value)
    if not (parts := _parts(str(value))):
        raise Unusable("invalid_field", f"{str(value)[:40]!r} is not a cue time like 75.5 or 00:01:15.500")
    minutes = 60 * int(parts["hours"] or 0) + int(parts["minutes"] or 0)
    return round(60 * minutes + float(parts["seconds"].replace(",", ".")), 6)


def _parts(value: str) -> re.Match[str] | None:
    return _OFFSET.fullmatch(_THOUSANDS.sub("", value.strip()))
