"""One table row or JSON object as a transcript, or as a cue."""

import re
from collections.abc import Sequence

import msgspec

from perchcast.errors import Unusable
from perchcast.reading.dates import DateOrder, iso_date
from perchcast.reading.fields import Fields, Row, fields_of, no_text_message
from perchcast.reading.offsets import CLOCK, are_milliseconds, is_offset, seconds
from perchcast.text.transcript import NO_META, Cue, Transcript

_TIME_OF_DAY = re.compile(r"\d\d?:\d\d.{0,20}|\d\d? ?[ap]m", re.IGNORECASE)


def transcript_of(row: Row, text_column: str | None, order: DateOrder | None) -> Transcript:
    """A row's transcript, with the words as written, and with an empty id if it has none."""
    fields = fields_of(tuple(row), text_column)
    text, cues = row.get(fields.text), row.get("cues")
    if isinstance(cues, list) and (cues or text is None):
        text, cues = None, [cue if isinstance(cue, Cue) else cue_of(cue) for cue in cues]
    elif fields.text is None:
        raise Unusable("invalid_field", no_text_message(list(row), text_column))
    elif not isinstance(text, str):
        raise Unusable("invalid_field", f"`{fields.text}` must be a string")
    time, time_names = _time(row, fields)
    used = {fields.text, fields.id, fields.source, fields.language, "cues", *time_names}
    extras = {
        name: value for name, value in row.items() if name not in used and (name, value) != ("meta", None)
    }
    meta = extras["meta"] if isinstance(extras.get("meta"), dict | msgspec.Raw) else extras or None
    return Transcript(
        id=_name(row, fields.id) or "",
        text=text,
        cues=cues if text is None else None,
        time=None if time in (None, "") else iso_date(time, order),
        source=_name(row, fields.source),
        language=_name(row, fields.language),
        meta=NO_META if meta is None else msgspec.Raw(msgspec.json.encode(meta)),
    )


def is_cue(row: object, text_column: str | None = None) -> bool:
    """Whether a row is a timed piece of a recording, rather than all of one."""
    if not isinstance(row, dict):
        return False
    fields = fields_of(tuple(row), text_column)
    if fields.text is None:
        return False
    if fields.start:
        return is_offset(row[fields.start])
    return fields.date is None and bool(re.fullmatch(CLOCK, str(row.get(fields.time))))


def cue_of(row: object, text_column: str | None = None) -> Cue:
    """A row's cue, with its times in the unit that they were written in."""
    if not isinstance(row, dict):
        raise Unusable("invalid_field", "a cue must be an object with `text`")
    fields = fields_of(tuple(row), text_column)
    start, end = seconds(row.get(fields.start or fields.time)), seconds(row.get(fields.end))
    if end is None and start is not None and (duration := seconds(row.get(fields.duration))) is not None:
        end = round(start + duration, 6)
    return Cue(_name(row, fields.text, strip=False) or "", start, end, _name(row, fields.speaker))


def in_seconds(cues: list[Cue], rows: Sequence[Row]) -> list[Cue]:
    """The cues made from some rows, converted if the rows count milliseconds."""
    starts = [row.get(fields_of(tuple(row)).start) for row in rows]
    if not any(map(is_offset, starts)) or ":" in "".join(map(str, starts)) or not are_milliseconds(cues):
        return cues
    return [Cue(c.text, c.start and c.start / 1000, c.end and c.end / 1000, c.speaker) for c in cues]


def _time(row: Row, fields: Fields) -> tuple[object, tuple[str | None, ...]]:
    """A row's date and time of day, and the names that they came from."""
    time, date = row.get(fields.time), row.get(fields.date)
    if date in (None, ""):
        return time, (fields.time,)
    if time in (None, ""):
        return str(date), (fields.time, fields.date)  # a date of 2026 is not seconds since 1970
    if isinstance(time, str) and _TIME_OF_DAY.fullmatch(time):
        return f"{date} {time}", (fields.time, fields.date)
    return time, (fields.time,)


def _name(row: Row, field: str | None, strip: bool = True) -> str | None:
    value = row.get(field)
    if isinstance(value, dict | list | bool):
        raise Unusable("invalid_field", f"`{field}` must be a string")
    return None if value is None else (str(value).strip() if strip else str(value)) or None
