"""How the tree grew."""

from collections.abc import Iterable

import msgspec
import numpy as np
from numpy.typing import NDArray

from perchcast.codes.scanned import ScannedTree
from perchcast.state.database import as_list, one_of
from perchcast.state.table import Table


class LeafRow(msgspec.Struct):
    """A row of `leaves`; schema.sql explains the columns."""

    leaf: int
    sibling: int
    word: str
    point: bytes


class Leaves(Table[LeafRow]):
    """Keyed by leaf number, which is half the node id."""

    name, row = "leaves", LeafRow

    def __len__(self) -> int:
        return self._db.value("SELECT coalesce(max(leaf) + 1, 0) FROM leaves")

    def between(self, first: int, end: int) -> list[LeafRow]:
        return self._select("WHERE leaf >= ? AND leaf < ? ORDER BY leaf", first, end)

    def points(self, numbers: Iterable[int]) -> NDArray[np.int8]:
        """A row for each of these distinct leaves, in ascending order."""
        points = self._db.column(
            f"SELECT point FROM leaves WHERE {one_of('leaf')} ORDER BY leaf", as_list(numbers)
        )
        return np.frombuffer(bytearray().join(points), np.int8).reshape(len(points), -1)

    def scanned_tree(self) -> ScannedTree:
        """The whole tree, for a few look-ups."""
        rows = self._db.query("SELECT point, sibling FROM leaves ORDER BY leaf").fetchall()
        points = np.frombuffer(b"".join(point for point, _ in rows), np.int8)
        return ScannedTree(points.reshape(len(rows), -1 if rows else 0), [sibling for _, sibling in rows])

    def founded_by(self, word: str) -> int | None:
        """The first leaf that this word founded."""
        return self._db.value("SELECT leaf FROM leaves WHERE word = ? AND word != ''", word)

    def forget_words(self, words: Iterable[str]) -> None:
        """The leaves that these words founded stay, without them. The journal names only the leaves."""
        found = self._db.column(f"SELECT leaf FROM leaves WHERE {one_of('word')}", as_list(words))
        self._db.update(self.name, ("leaf", "word"), ((leaf, "") for leaf in found))
