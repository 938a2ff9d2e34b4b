"""The alerts that were raised, and what they are counted from."""

from collections import Counter
from typing import Literal

import msgspec

from perchcast.state.selection import ROUTINE, Selection
from perchcast.state.table import Table

AlertKind = Literal["watch", "name", "storyline"]
ALL = "all", ""


class AlertRow(msgspec.Struct):
    """A row of `alerts`; schema.sql explains the columns."""

    alert: int
    kind: AlertKind
    key: str
    time: float
    count: int
    usual: float


class Alerts(Table[AlertRow]):
    """Keyed by number, in the order in which they were raised."""

    name, row = "alerts", AlertRow

    def next_number(self) -> int:
        return self._db.value("SELECT coalesce(max(alert), 0) + 1 FROM alerts")

    def between(self, since: float | None, until: float | None) -> list[AlertRow]:
        """The latest to air first."""
        clause = "WHERE time >= coalesce(?, time) AND time < coalesce(?, time + 1) ORDER BY time DESC"
        return self._select(clause, since, until)

    def tally(self, period: Selection) -> Counter[tuple[str, str]]:
        """In how many segments of news each watch has a mention and each name has two; under `ALL`, all."""
        condition, parameters = period.sql()
        sql = f"""SELECT found, places FROM segments LEFT JOIN names USING (segment)
            LEFT JOIN mentions USING (segment) WHERE {condition} AND NOT repeat AND {ROUTINE} IS NULL"""
        counts = Counter[tuple[str, str]]()
        for names, places in self._db.query(sql, *parameters):
            counts.update(
                [ALL, *(("name", name) for name, _, n in msgspec.json.decode(names or "[]") if n > 1)]
            )
            counts.update(
                {("watch", watch) for watch, *_ in msgspec.msgpack.decode(places)} if places else ()
            )
        return counts
