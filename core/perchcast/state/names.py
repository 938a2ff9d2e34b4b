"""The names in each segment."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import msgspec

from perchcast.records import NameKind, SegmentName
from perchcast.state.selection import ROUTINE, STORYLINE, Selection
from perchcast.state.table import Table

Found = list[tuple[str, NameKind, int]]
_DECODER = msgspec.json.Decoder(Found)


class Heard(NamedTuple):
    """A segment and its names."""

    segment: int
    time: float
    source: str | None
    storyline: int | None
    names: Found


class NamesRow(msgspec.Struct):
    segment: int
    found: bytes


class Names(Table[NamesRow]):
    """Keyed by segment, and deleted with it."""

    name, row = "names", NamesRow

    def store(self, names: Mapping[int, list[SegmentName]]) -> None:
        """By segment."""
        self.put(
            NamesRow(number, msgspec.json.encode(list(map(msgspec.structs.astuple, own))))
            for number, own in names.items()
            if own
        )

    def of(self, numbers: Iterable[int]) -> dict[int, list[SegmentName]]:
        """For those of the segments that have any."""
        return {
            row.segment: [SegmentName(*each) for each in _DECODER.decode(row.found)]
            for row in self.many(numbers)
        }

    def in_news(self, selection: Selection, latest: int = -1) -> list[Heard]:
        """Of the selected segments, or of so many of the latest of them, unless they are routine."""
        condition, parameters = selection.sql()
        sql = f"""SELECT segment, time, source, {STORYLINE}, found FROM
            (SELECT segment FROM segments WHERE {condition} ORDER BY time DESC LIMIT ?)
            CROSS JOIN segments USING (segment) CROSS JOIN names USING (segment)
            WHERE {ROUTINE} IS NULL ORDER BY time DESC"""
        rows = self._db.query(sql, *parameters, latest)
        return [Heard(*row[:-1], _DECODER.decode(row[-1])) for row in rows]  # type: ignore[call-arg]
