"""The stories within retention."""

import msgspec

from perchcast.records import Story
from perchcast.state.table import Table


class StoryRow(msgspec.Struct):
    """A row of `stories`; schema.sql explains the columns."""

    story: int
    updated: float
    record: bytes

    def published(self) -> Story:
        return msgspec.json.decode(self.record, type=Story)


class Stories(Table[StoryRow]):
    """Keyed by story id."""

    name, row = "stories", StoryRow

    def published(self) -> list[Story]:
        """Oldest first."""
        return [row.published() for row in self._select("ORDER BY story")]

    def newest(self, limit: int) -> list[StoryRow]:
        return self._select("ORDER BY story DESC LIMIT ?", limit)

    def updated_before(self, moment: float) -> list[int]:
        return self._db.column("SELECT story FROM stories WHERE updated < ?", moment)
