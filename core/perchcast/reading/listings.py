"""Many rows at once: a transcript for each, or for each recording where the rows are timed cues."""

from collections.abc import Generator, Iterator

from perchcast.errors import Unusable
from perchcast.reading.cues import spoken
from perchcast.reading.dates import evident_order
from perchcast.reading.fields import Row, fields_of
from perchcast.reading.rows import cue_of, in_seconds, is_cue, transcript_of
from perchcast.reading.source import Problem, Source
from perchcast.text.transcript import Cue, Transcript

NumberedRow = tuple[int | None, Row]
"""A row with the line that it starts on, where that is known."""


def read_listing(
    rows: list[NumberedRow], source: Source, position: tuple[int, ...] = ()
) -> Iterator[Transcript | Problem]:
    """Read the rows of a table or a JSON array. One date such as 13/02/2026 settles the order for all."""
    text_column = source.options.text_column
    if any(is_cue(row, text_column) for _, row in rows):
        rows = yield from _recordings(rows, source)
    order = source.options.date_order or evident_order(date for _, row in rows for date in _dates(row))
    for ordinal, (line, row) in enumerate(rows, 1):
        try:
            yield source.finished(spoken(transcript_of(row, text_column, order)), (*position, ordinal))
        except Unusable as error:
            yield source.problem(line, error, item=ordinal)


def _dates(row: Row) -> tuple[object, object]:
    fields = fields_of(tuple(row))
    return row.get(fields.date), row.get(fields.time)


def _recordings(rows: list[NumberedRow], source: Source) -> Generator[Problem, None, list[NumberedRow]]:
    """Gather cue rows into a row for each recording, with `cues` and the columns that do not vary in it."""
    text_column = source.options.text_column
    fields = fields_of(tuple(dict.fromkeys(name for _, row in rows for name in row)), text_column)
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
                cues.append(cue_of(row, text_column))
            except Unusable as error:
                yield source.problem(line, error, item=ordinal)
                if isinstance(text := row.get(fields.text), str):
                    cues.append(Cue(text))  # a broken time should not cost the words
        shared = {
            name: value
            for name, value in members[0].items()
            if name not in of_cue and all(row.get(name) == value for row in members)
        }
        recordings.append((group[0][1][0], shared | {"cues": in_seconds(cues, members)}))
    return recordings


def _ids_number_the_cues(rows: list[NumberedRow], name: str | None, keys: set[str | None]) -> bool:
    """Whether the ids are like Whisper's 0, 1, 2: distinct numbers on rows that belong together."""
    ids = {str(row.get(name)) for _, row in rows}
    recordings = {tuple(str(row.get(key)) for key in keys) for _, row in rows}
    return all(map(str.isdigit, ids)) and len(recordings) < len(ids) == len(rows)
