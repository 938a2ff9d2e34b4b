"""How often watches, names and storylines have been on air lately."""

import msgspec

from perchcast.state.table import Table


class RateRow(msgspec.Struct):
    """A row of `rates`; schema.sql explains the columns."""

    key: int
    day: int
    today: int = 0
    before: float = 0
    alerted: int | None = None


class Rates(Table[RateRow]):
    name, row = "rates", RateRow

    def last_heard_before(self, day: int) -> list[int]:
        return self._db.column("SELECT key FROM rates WHERE day < ?", day)
