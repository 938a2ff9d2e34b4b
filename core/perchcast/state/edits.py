"""What editors have done."""

import msgspec

from perchcast.state.table import Table


class EditRow(msgspec.Struct):
    """A row of `edits`; schema.sql explains the columns."""

    edit: int
    time: float
    message: str
    targets: str
    reversal: bytes | None
    undone: bool = False


class Edits(Table[EditRow]):
    """Keyed by number, in order."""

    name, row = "edits", EditRow

    def latest(self, limit: int) -> list[EditRow]:
        """The latest first."""
        return self._select("ORDER BY edit DESC LIMIT ?", limit)

    def latest_standing(self) -> EditRow | None:
        return next(iter(self._select("WHERE NOT undone ORDER BY edit DESC LIMIT 1")), None)

    def about(self, target: str) -> list[EditRow]:
        """Those that changed something, such as `story 4`, in order."""
        return self._select(
            "WHERE EXISTS (SELECT 1 FROM json_each(targets) WHERE value = ?) ORDER BY edit", target
        )
