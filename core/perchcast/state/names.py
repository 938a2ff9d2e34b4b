"""The names in each segment."""

from collections.abc import Iterable, Iterator

import msgspec

from perchcast.records import NameKind, SegmentName
from perchcast.state.selection import ROUTINE, Selection
from perchcast.state.table import Table

Found = list[tuple[str, NameKind, int]]
_DECODER = msgspec.json.Decoder(Found)


class NamesRow(msgspec.Struct):
    segment: int
    found: bytes


class Names(Table[NamesRow]):
    """Keyed by segment, and deleted with it."""

    name, row = "names", NamesRow

    def store(self, numbers: Iterable[int], names: Iterable[list[SegmentName]]) -> None:
        self.put(
            NamesRow(number, msgspec.json.encode(list(map(msgspec.structs.astuple, own))))
            for number, own in zip(numbers, names, strict=True)
            if own
        )

    def of(self, numbers: Iterable[int]) -> dict[int, list[SegmentName]]:
        """For those of the segments that have any."""
        return {
            row.segment: [SegmentName(*each) for each in _DECODER.decode(row.found)]
            for row in self.many(numbers)
        }

    def in_news(self, selection: Selection) -> Iterator[tuple[int, str | None, Found]]:
        """The number, source and names of each selected segment that is not routine."""
        condition, parameters = selection.sql()
        sql = f"""SELECT segment, source, found FROM segments CROSS JOIN names USING (segment)
            WHERE {condition} AND {ROUTINE} IS NULL"""
        return (
            (number, source, _DECODER.decode(found))
            for number, source, found in self._db.query(sql, *parameters)
        )
