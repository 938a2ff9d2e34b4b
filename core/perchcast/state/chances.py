"""How likely segments are to be on the subjects of the watches by meaning."""

from collections.abc import Iterable

import msgspec

from perchcast.state.database import as_list, one_of
from perchcast.state.selection import EVERYTHING, ROUTINE, Selection
from perchcast.state.table import Table

LIKELY = 0.5
"""From this probability on, a segment counts."""
_SEGMENTS = 2**40
_OF_WATCH = f"key >= ? * {_SEGMENTS} AND key < (? + 1) * {_SEGMENTS}"


class ChanceRow(msgspec.Struct):
    """A row of `chances`; schema.sql explains the columns."""

    key: int
    segment: int
    probability: float
    worth: float
    answered: bool


class Chances(Table[ChanceRow]):
    """A watch is given by its subject's number."""

    name, row = "chances", ChanceRow

    @staticmethod
    def key(watch: int, segment: int) -> int:
        return watch * _SEGMENTS + segment

    def of_watch(self, watch: int) -> list[ChanceRow]:
        return self._select(f"WHERE {_OF_WATCH}", watch, watch)

    def members(self, watch: int) -> list[int]:
        """The segments that count, in order."""
        sql = f"SELECT segment FROM chances WHERE {_OF_WATCH} AND probability >= ?"
        return self._db.column(sql, watch, watch, LIKELY)

    def watches_of(self, segments: Iterable[int]) -> list[tuple[int, int]]:
        """Each watch and segment that counts for it."""
        sql = f"SELECT key / {_SEGMENTS}, segment FROM chances WHERE {one_of('segment')} AND probability >= ?"
        return self._db.query(sql, as_list(segments), LIKELY).fetchall()

    def worthiest(self, watch: int, limit: int, selection: Selection = EVERYTHING) -> list[ChanceRow]:
        """The selected news that is most worth a question, best first."""
        condition, parameters = selection.sql()
        clause = f"""CROSS JOIN segments USING (segment) WHERE {_OF_WATCH} AND worth > 0 AND {condition}
            AND {ROUTINE} IS NULL ORDER BY worth DESC, key LIMIT ?"""
        return self._select(clause, watch, watch, *parameters, limit)
