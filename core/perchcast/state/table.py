"""What the stores share: rows as structs, whose fields are their table's columns."""

from collections.abc import Iterable
from itertools import starmap
from typing import Any, ClassVar, Generic, TypeVar

import msgspec

from perchcast.state.database import Database, as_list, one_of

RowT = TypeVar("RowT", bound=msgspec.Struct)


class Table(Generic[RowT]):
    """A row's first field is its key."""

    name: ClassVar[str]
    row: type[RowT]

    def __init__(self, db: Database) -> None:
        self._db, self._fields = db, self.row.__struct_fields__
        self._columns = ", ".join(f'{self.name}."{field}"' for field in self._fields)

    def __len__(self) -> int:
        return self._db.value(f"SELECT count(*) FROM {self.name}")

    def get(self, key: Any) -> RowT | None:
        """The row with this key."""
        return next(iter(self._select(f"WHERE {self._fields[0]} = ?", key)), None)

    def __getitem__(self, key: Any) -> RowT:
        if (row := self.get(key)) is None:
            raise KeyError(f"{self.name} has no row {key!r}")
        return row

    def many(self, keys: Iterable[Any]) -> list[RowT]:
        """The rows that have these keys, in the keys' sorted order."""
        return self._select(f"WHERE {one_of(self._fields[0])} ORDER BY 1", as_list(keys))

    def after(self, key: Any, limit: int) -> list[RowT]:
        """The next rows in the order of their keys."""
        return self._select(f"WHERE {self._fields[0]} > ? ORDER BY 1 LIMIT ?", key, limit)

    def put(self, rows: Iterable[RowT]) -> None:
        """Add rows, or overwrite those that have their keys."""
        self._db.put(self.name, self._fields, map(msgspec.structs.astuple, rows))

    def save(self, rows: Iterable[RowT], *fields: str) -> None:
        """Write only these fields of stored rows, which keeps the journal small."""
        fields = (self._fields[0], *fields)
        self._db.update(self.name, fields, ([getattr(row, field) for field in fields] for row in rows))

    def delete(self, keys: Iterable[Any]) -> None:
        """Remove the rows that have these keys."""
        self._db.delete(self.name, self._fields[0], keys)

    def _select(self, clause: str, *parameters: Any) -> list[RowT]:
        rows = self._db.query(f"SELECT {self._columns} FROM {self.name} {clause}", *parameters)
        return list(starmap(self.row, rows))
