"""Transcripts as Python programs hold them: strings, mappings, arrays and data frames."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import date
from typing import Any

import msgspec
import numpy as np

from perchcast.errors import BadValue, Unusable
from perchcast.reading.fields import Columns, Row, fields_of
from perchcast.reading.messages import parse_message
from perchcast.reading.rows import transcript_of
from perchcast.text.transcript import Transcript

_MISSING_TYPES = ("NAType", "NaTType")  # pandas', which is no dependency


def read_objects(given: Any) -> list[Transcript]:
    """A transcript for each item or row. A missing id or text is an empty one."""
    if isinstance(given, str | bytes | Mapping):
        raise TypeError("expected a list of transcripts, not a single one")
    rows = _rows(given)
    transcripts = []
    for number, item in enumerate(_items(given) if rows is None else rows):
        try:
            message = _message(item) if rows is None else transcript_of(item, Columns("text"), None)
            transcripts.append(parse_message(msgspec.json.encode(message), ""))
        except (Unusable, TypeError, UnicodeError, RecursionError) as error:
            raise BadValue(f"row {number}: {error}") from None
    return transcripts


def plain(value: Any) -> Any:
    """NumPy's and pandas' values as JSON's: a time as ISO 8601, and whatever is missing as None."""
    if isinstance(value, np.datetime64):
        return plain(value.astype("datetime64[us]").item())
    if isinstance(value, np.generic):
        return plain(value.item())
    if type(value).__name__ in _MISSING_TYPES or (isinstance(value, float) and value != value):
        return None
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, Mapping):
        return {plain(key): plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return list(map(plain, value))
    return value


def _items(given: Any) -> Iterable[Any]:
    if hasattr(given, "to_pylist"):  # an Arrow column
        return given.to_pylist()
    if getattr(given, "ndim", 1) == 1:
        return given if isinstance(given, Iterable) else _items(np.asarray(given))
    if isinstance(given, np.ndarray) and given.shape[1:] == (1,):
        return np.asarray(given).ravel()
    raise BadValue(f"expected one column of transcripts, not an array of shape {given.shape}")


def _message(item: Any) -> Row:
    value = plain(item)
    if not isinstance(value, dict):
        return {"text": _text(value)}
    if "text" in value:
        value["text"] = _text(value["text"])
    return value | {"id": _id(value.get("id"))}


def _text(value: Any) -> str:
    if not isinstance(value, str | bytes | None):
        raise TypeError(f"a transcript must be a string or a mapping, not {type(value).__name__}")
    return value.decode() if isinstance(value, bytes) else value or ""


def _id(value: Any) -> Any:
    """pandas turns whole numbers into floats where one is missing."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _rows(given: Any) -> Iterator[Row] | None:
    """The rows of a pandas, Polars or Arrow table, with the columns that a transcript has a use for."""
    if (labels := getattr(given, "column_names", getattr(given, "columns", None))) is None:
        return None
    if hasattr(given, "iloc") and given.ndim == 1:  # a Series that has a row of that name
        return None
    columns = {str(label): label for label in labels}
    if len(columns) < len(labels):
        raise BadValue("two columns have the same name")
    fields = fields_of(tuple(columns))
    text = fields.text or (next(iter(columns)) if len(columns) == 1 else None)
    if text is None and "cues" not in columns:
        found = ", ".join(map(repr, list(columns)[:12])) or "nothing"
        raise BadValue(f"no 'text' column among {found}; rename it, or pass that column alone")
    others = fields.time, fields.date, fields.source, fields.language, "cues", "meta"
    names = {"text": text, "id": fields.id} | {name: name for name in others if name and name != text}
    values = {key: _items(given[columns[name]]) for key, name in names.items() if name in columns}
    return (_row(dict(zip(values, cells, strict=True))) for cells in zip(*values.values(), strict=True))


def _row(cells: Row) -> Row:
    row = plain(cells)
    return row | {"text": "" if row.get("text") is None else row["text"], "id": _id(row.get("id"))}
