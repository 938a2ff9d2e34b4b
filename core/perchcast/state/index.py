"""The inverted index. Users' text reaches FTS5 only as folded tokens in quotes, so it is never syntax."""

import logging
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from perchcast.state.database import Database
from perchcast.state.selection import Selection
from perchcast.text.tokens import tokenizer_version, tokens

log = logging.getLogger(__name__)

Numbers = NDArray[np.int64]
_MOST_SEGMENTS_LISTED = 100_000  # listing the index's words reads all of it


class Index:
    """Finds segments' numbers by their tokens, or by their leaves."""

    def __init__(self, db: Database) -> None:
        self._db = db

    @property
    def is_current(self) -> bool:
        """Whether this version's tokenizer wrote it."""
        return bool(self._db.value("SELECT tokenizer FROM index_version") == tokenizer_version())

    def bring_up_to_date(self) -> None:
        """For a writer, before any change. The index follows from the text, so this is not journalled."""
        if self.is_current:
            return
        if self._db.value("SELECT 1 FROM contents"):
            log.info("Indexing the text again, since words are now split or folded differently")
        self._db.query("INSERT INTO postings (postings) VALUES ('delete-all')")
        self._db.query("INSERT INTO postings (rowid, text) SELECT segment, tokens_of(body) FROM contents")
        self._db.query("DELETE FROM index_version")
        self._db.query("INSERT INTO index_version VALUES (?)", tokenizer_version())
        self._db.commit()

    def with_leaf(self, leaf: int) -> Numbers:
        """Every segment that has a word at this leaf."""
        return self._matching(str(leaf), "leaf_postings")

    def with_word(self, word: str) -> Numbers:
        """Every segment that has all the tokens of this word."""
        return self._matching(_all_tokens(word))

    def with_form(self, form: str, *, prefix: bool = False, first: int = 0) -> Numbers:
        """Every segment from number `first` on that has a folded token, or one that starts so."""
        return self._matching(f'"{form}"' + "*" * prefix, first=first)

    def first_since(self, since: float | None) -> int:
        """No segment with a lower number aired at this time or later."""
        earliest = "SELECT min(+segment) FROM segments WHERE time >= ?"  # the plus keeps it on the time index
        return 0 if since is None else self._db.value(earliest, since) or 0

    def vocabulary(self) -> list[str]:
        """Every token that starts with a letter; of a large archive, the words that founded leaves."""
        if self._db.value("SELECT 1 FROM segments LIMIT 1 OFFSET ?", _MOST_SEGMENTS_LISTED):
            return sorted(set(tokens(" ".join(self._db.column("SELECT DISTINCT word FROM leaves"))).forms))
        return self._db.column("SELECT term FROM frequencies WHERE term >= 'a'")

    def selected(self, selection: Selection) -> Numbers:
        """Every segment that is selected, in order of arrival."""
        condition, parameters = selection.sql()
        sql = f"SELECT group_concat(segment) FROM segments WHERE {condition}"
        return np.sort(self._numbers(sql, *parameters))

    def newest_with_word(self, word: str, limit: int) -> list[int]:
        """The segments with this word that came last."""
        return self._newest(_all_tokens(word), limit)

    def absent(self, words: Iterable[str]) -> set[str]:
        """Those of these words that no stored text has."""
        return {word for word in words if not self.newest_with_word(word, 1)}

    def newest_with_leaves(self, leaves: Iterable[int], limit: int) -> list[int]:
        """The same, for a word at any of these leaves."""
        return self._newest(" OR ".join(map(str, leaves)), limit, "leaf_postings")

    def _newest(self, expression: str, limit: int, index: str = "postings") -> list[int]:
        sql = f"SELECT rowid FROM {index} WHERE {index} MATCH ? ORDER BY rowid DESC LIMIT ?"
        return self._db.column(sql, expression, limit)

    def _matching(self, expression: str, index: str = "postings", first: int = 0) -> Numbers:
        sql = f"SELECT group_concat(rowid) FROM {index} WHERE {index} MATCH ? AND rowid >= ?"
        return self._numbers(sql, expression, first)

    def _numbers(self, sql: str, *parameters: object) -> Numbers:
        """One string crosses from SQLite faster than a row for each number."""
        return np.fromstring(self._db.value(sql, *parameters) or "", np.int64, sep=",")


def _all_tokens(text: str) -> str:
    return " AND ".join(f'"{form}"' for form in tokens(text).forms or [""])
