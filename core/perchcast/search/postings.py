"""Read the inverted index. Users' text reaches FTS5 only inside quotes, so it is never syntax."""

from collections.abc import Iterable

import numpy as np
import regex
from numpy.typing import NDArray

from perchcast.search.filters import Filter
from perchcast.state.database import Database
from perchcast.state.identity import identity

Numbers = NDArray[np.int64]

# The index splits at spaces and punctuation, so it cannot find a word inside these scripts' runs.
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]")
_UNSPACED_LANGUAGES = {"ja", "zh", "th"}
_CONTAINS = r"text LIKE '%' || ? || '%' ESCAPE '\'"


def any_leaf(leaves: Iterable[int]) -> str:
    """The expression that matches segments with a word at one of these leaves."""
    return " OR ".join(f"code:{leaf}" for leaf in leaves)


def quoted(text: str) -> str:
    """The expression that matches these words in this order, whatever their case and accents."""
    return 'text:"' + text.replace('"', '""') + '"'


def with_leaf(db: Database, leaf: int) -> Numbers:
    """Every segment that has a word at this leaf."""
    return _matching(db, any_leaf([leaf]))


def with_word(db: Database, word: str) -> Numbers:
    """Every segment that has this word."""
    if _needs_scan(db, word):
        return _numbers(db, f"SELECT group_concat(segment) FROM segments WHERE {_CONTAINS}", _escaped(word))
    return _matching(db, quoted(word))


def with_phrase(db: Database, phrase: str, where: Filter, limit: int) -> dict[int, float]:
    """The best segments that hold a phrase, with their BM25 scores. A scan gives the latest, all alike."""
    condition, parameters = where.sql(db)
    if _needs_scan(db, phrase):
        sql = (
            f"SELECT segment, 1.0 FROM segments WHERE {condition} AND {_CONTAINS} ORDER BY time DESC LIMIT ?"
        )
        return dict(db.query(sql, *parameters, _escaped(phrase), limit))
    joined = "CROSS JOIN segments ON segment = postings.rowid" if parameters else ""
    sql = (
        f"SELECT postings.rowid, -bm25(postings) AS score FROM postings {joined} "
        f"WHERE postings MATCH ? AND {condition} ORDER BY score DESC, postings.rowid DESC LIMIT ?"
    )
    return dict(db.query(sql, quoted(phrase), *parameters, limit))


def newest(db: Database, expression: str, limit: int) -> list[int]:
    """The matching segments that came last. Nothing is ranked, so it is quick."""
    sql = "SELECT rowid FROM postings WHERE postings MATCH ? ORDER BY rowid DESC LIMIT ?"
    return [segment for (segment,) in db.query(sql, expression, limit)]


def _matching(db: Database, expression: str) -> Numbers:
    return _numbers(db, "SELECT group_concat(rowid) FROM postings WHERE postings MATCH ?", expression)


def _numbers(db: Database, sql: str, parameter: str) -> Numbers:
    """One string crosses from SQLite faster than a row for each number."""
    return np.fromstring(db.value(sql, parameter) or "", np.int64, sep=",")


def _needs_scan(db: Database, text: str) -> bool:
    return bool(_UNSPACED.search(text)) or identity(db).model.language in _UNSPACED_LANGUAGES


def _escaped(text: str) -> str:
    return regex.sub(r"[%_\\]", r"\\\g<0>", text)
