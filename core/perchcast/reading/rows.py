"""Table rows and JSON objects: a transcript for each, or for each recording where they are timed cues."""

import re
from collections import Counter
from collections.abc import Generator, Iterator
from itertools import groupby

import msgspec

from perchcast.errors import Unusable
from perchcast.reading.cue_times import CLOCK, is_offset, seconds
from perchcast.reading.dates import DateOrder, evident_order, from_serial, iso_date
from perchcast.reading.fields import ANY_COLUMNS, Columns, Fields, Row, fields_of, not_found
from perchcast.reading.input_file import InputFile, Problem
from perchcast.reading.spoken_words import spoken
from perchcast.text.transcript import MAX_META_BYTES, NO_META, Cue, Transcript

_LANGUAGE_TAG = re.compile(r"(?!lao$)[a-z]{2,3}(?:[-_].*)?", re.IGNORECASE)
_LONGEST_LANGUAGE = 40
_TIME_OF_DAY = re.compile(r"\d\d?:\d\d.{0,20}|\d\d? ?[ap]m", re.IGNORECASE)

NumberedRow = tuple[int | None, Row]
"""A row with the line that it starts on, where that is known."""


def read_rows(
    rows: list[NumberedRow], file: InputFile, position: tuple[int, ...] = ()
) -> Iterator[Transcript | Problem]:
    """Read the rows of a table or a JSON array. One date such as 13/02/2026 settles the order for all."""
    columns = file.options.columns
    names = list(dict.fromkeys(name for _, row in rows for name in row))
    for role in (each for each in ("time", "source") if rows and getattr(columns, each)):
        if not getattr(fields_of(tuple(names), columns), role):
            raise Unusable("invalid_field", not_found(names, columns, role))
    if any(is_cue(row, columns) for _, row in rows):
        rows = yield from _recordings(rows, file)
    else:
        rows = list(_with_turns_joined(rows, columns))
    ids = Counter(str(row.get(fields_of(tuple(row)).id)).strip() for _, row in rows)
    order = file.options.date_order or evident_order(date for _, row in rows for date in _dates(row, columns))
    for ordinal, (line, row) in enumerate(rows, 1):
        try:
            transcript = spoken(transcript_of(row, columns, order))
            transcript.weak_id |= bool(transcript.id) and ids[transcript.id] > 1
            yield file.finished(transcript, (*position, ordinal))
        except Unusable as error:
            yield file.problem(line, error, item=ordinal)


def transcript_of(row: Row, columns: Columns, order: DateOrder | None) -> Transcript:
    """A row's transcript, with the words as written, and with an empty id if it has none."""
    fields = fields_of(tuple(row), columns)
    text, cues = row.get(fields.text), row.get("cues")
    if isinstance(cues, list) and (cues or text is None):
        text, cues = None, [cue if isinstance(cue, Cue) else cue_of(cue) for cue in cues]
    elif fields.text is None:
        raise Unusable("invalid_field", not_found(list(row), columns))
    elif not isinstance(text, str):
        raise Unusable("invalid_field", f"`{fields.text}` must be a string")
    time, time_names = _time(row, fields)
    if fields.is_utc and isinstance(time, str) and time[-3:-2] == ":" and "+" not in time:
        time += "Z"
    used = {fields.text, fields.id, fields.source, fields.language, "cues", "weak_id", *time_names}
    extras = {
        name: value for name, value in row.items() if name not in used and (name, value) != ("meta", None)
    }
    title, url = (
        row[name] if name in extras and isinstance(row[name], str) else None
        for name in (fields.title, fields.url)
    )
    return Transcript(
        id=_name(row, fields.id) or "",
        text=text,
        cues=cues if text is None else None,
        time=None if time in (None, "") else iso_date(time, order),
        source=_name(row, fields.source),
        language=_language(_name(row, fields.language)),
        meta=_meta(extras, {title and fields.title, url and fields.url}),
        weak_id=row.get("weak_id") is True,
        title=title,
        url=url,
    )


def _meta(extras: Row, kept_elsewhere: set[str | None]) -> msgspec.Raw:
    """A row's own `meta`, joined by its other fields. One whose name is taken there gains an underscore."""
    others = {name: value for name, value in extras.items() if name not in {"meta", *kept_elsewhere}}
    own = msgspec.json.encode(extras["meta"]) if "meta" in extras else None
    if not extras or (own and not others):
        return msgspec.Raw(own) if own else NO_META
    if own and own.startswith(b"{"):
        extras = msgspec.json.decode(own, type=dict[str, msgspec.Raw])
        for name, value in others.items():
            while name in extras:
                name = f"_{name}"
            extras[name] = value
    if len(meta := msgspec.json.encode(extras)) > MAX_META_BYTES:
        largest = max(extras, key=lambda name: len(msgspec.json.encode(extras[name])))
        raise Unusable(
            "too_large",
            f"the fields that go into `meta` have more than {MAX_META_BYTES:,} bytes; "
            f"the largest is {str(largest)[:100]!r}",
        )
    return msgspec.Raw(meta)


def is_cue(row: object, columns: Columns = ANY_COLUMNS) -> bool:
    """Whether a row is a timed piece of a recording, rather than all of one."""
    if not isinstance(row, dict):
        return False
    fields = fields_of(tuple(row), columns)
    if fields.text is None:
        return False
    if fields.start:
        return is_offset(row[fields.start])
    return fields.date is None and bool(re.fullmatch(CLOCK, str(row.get(fields.time))))


def cue_of(row: object, columns: Columns = ANY_COLUMNS) -> Cue:
    """A row's cue, with its times in the unit that they were written in."""
    if not isinstance(row, dict):
        raise Unusable("invalid_field", "a cue must be an object with `text`")
    fields = fields_of(tuple(row), columns)
    start, end = seconds(row.get(fields.start or fields.time)), seconds(row.get(fields.end))
    if end is None and start is not None and (duration := seconds(row.get(fields.duration))) is not None:
        end = round(start + duration, 6)
    return Cue(_name(row, fields.text, strip=False) or "", start, end, _name(row, fields.speaker))


def _time(row: Row, fields: Fields) -> tuple[object, tuple[str | None, ...]]:
    """A row's date and time of day, and the names that they came from."""
    time, date = row.get(fields.time), from_serial(row.get(fields.date))
    if fields.time and fields.time.lower() not in ("time", "timestamp"):  # which may count seconds
        time = from_serial(time)
    if date in (None, ""):
        return time, (fields.time,)
    if time in (None, ""):
        return str(date), (fields.time, fields.date)  # a date of 2026 is not seconds since 1970
    if isinstance(time, str) and _TIME_OF_DAY.fullmatch(time):
        return f"{date} {time}", (fields.time, fields.date)
    return time, (fields.time,)


def _language(written: str | None) -> str | None:
    """A code as it is, or the code for a name such as "english", which OpenAI writes, or "Deutsch"."""
    if written is None or _LANGUAGE_TAG.fullmatch(written) or len(written) > _LONGEST_LANGUAGE:
        return written
    import langcodes

    try:
        return langcodes.find(written).language
    except LookupError:
        return written


def _name(row: Row, field: str | None, strip: bool = True) -> str | None:
    value = row.get(field)
    if isinstance(value, dict | list | bool):
        raise Unusable("invalid_field", f"`{field}` must be a string")
    return None if value is None else (str(value).strip() if strip else str(value)) or None


def _dates(row: Row, columns: Columns) -> tuple[object, object]:
    fields = fields_of(tuple(row), columns)
    return row.get(fields.date), row.get(fields.time)


def _with_turns_joined(rows: list[NumberedRow], columns: Columns) -> Iterator[NumberedRow]:
    """Rows that follow each other with a speaker, and share their id, source and day, are one transcript."""
    fields = fields_of(tuple(dict.fromkeys(name for _, row in rows for name in row)), columns)

    def episode(numbered: NumberedRow) -> object:
        row = numbered[1]
        if not (fields.speaker and row.get(fields.id) and isinstance(row.get(fields.text), str)):
            return object()
        return row[fields.id], row.get(fields.source), row.get(fields.date) or str(row.get(fields.time))[:10]

    for _, group in groupby(rows, episode):
        (line, first), *others = turns = list(group)
        if others:
            cues = [
                Cue(row[fields.text], speaker=str(row.get(fields.speaker) or "") or None) for _, row in turns
            ]
            first = {name: first[name] for name in first if name not in (fields.text, fields.speaker)} | {
                "cues": cues
            }
        yield line, first


def _recordings(rows: list[NumberedRow], file: InputFile) -> Generator[Problem, None, list[NumberedRow]]:
    """Gather cue rows into a row for each recording, with `cues` and the columns that do not vary in it."""
    columns = file.options.columns
    fields = fields_of(tuple(dict.fromkeys(name for _, row in rows for name in row)), columns)
    of_cue = {fields.text, fields.start or fields.time, fields.end, fields.duration, fields.speaker}
    keys = {fields.recording, fields.source, fields.date, fields.time} - of_cue
    (of_cue if _ids_number_the_cues(rows, fields.id, keys) else keys).add(fields.id)
    groups: dict[tuple[str, ...], list[tuple[int, NumberedRow]]] = {}
    for ordinal, numbered in enumerate(rows, 1):
        groups.setdefault(tuple(str(numbered[1].get(key)) for key in keys), []).append((ordinal, numbered))
    recordings = []
    for group in groups.values():
        cues, members = [], [row for _, (_, row) in group]
        for ordinal, (line, row) in group:
            try:
                cues.append(cue_of(row, columns))
            except Unusable as error:
                yield file.problem(line, error, item=ordinal)
                if isinstance(text := row.get(fields.text), str):
                    cues.append(Cue(text))  # a broken time should not cost the words
        shared = {
            name: value
            for name, value in members[0].items()
            if name not in of_cue and all(row.get(name) == value for row in members)
        }
        recordings.append((group[0][1][0], shared | {"cues": cues}))
    return recordings


def _ids_number_the_cues(rows: list[NumberedRow], name: str | None, keys: set[str | None]) -> bool:
    """Whether the ids are like Whisper's 0, 1, 2: distinct numbers on rows that belong together."""
    ids = {str(row.get(name)) for _, row in rows}
    recordings = {tuple(str(row.get(key)) for key in keys) for _, row in rows}
    return all(map(str.isdigit, ids)) and len(recordings) < len(ids) == len(rows)
