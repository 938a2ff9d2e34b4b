"""Read the inverted index. Users' text reaches FTS5 only inside quotes, so it is never syntax."""

import math
from collections.abc import Iterable

import regex

from perchcast.search.filters import Filter
from perchcast.state.database import Database

# The index splits at spaces and punctuation, so it cannot find a word inside these scripts' runs.
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]")


def any_leaf(leaves: Iterable[int]) -> list[str]:
    """Terms that match segments with a word at one of these leaves."""
    return [f"code:{leaf}" for leaf in leaves]


def quoted(text: str) -> str:
    """The term that matches these words in this order, whatever their case and accents."""
    return 'text:"' + text.replace('"', '""').replace("\0", " ") + '"'


def best(db: Database, terms: list[str], where: Filter, limit: int) -> dict[int, float]:
    """The segments that match any term, with their BM25 scores, best first."""
    if not terms:
        return {}
    condition, parameters = where.sql(db)
    joined = "CROSS JOIN segments ON segment = postings.rowid" if parameters else ""
    sql = (
        f"SELECT postings.rowid, -bm25(postings) AS score FROM postings {joined} "
        f"WHERE postings MATCH ? AND {condition} ORDER BY score DESC, postings.rowid DESC LIMIT ?"
    )
    return dict(db.query(sql, " OR ".join(terms), *parameters, limit))


def with_phrase(db: Database, phrase: str, where: Filter, limit: int) -> dict[int, float]:
    """The segments that hold a phrase, best first."""
    if not _UNSPACED.search(phrase):
        return best(db, [quoted(phrase)], where, limit)
    condition, parameters = where.sql(db)
    sql = f"SELECT segment, 1.0 FROM segments WHERE {condition} AND instr(text, ?) ORDER BY time DESC LIMIT ?"
    return dict(db.query(sql, *parameters, phrase, limit))


def newest(db: Database, terms: list[str], limit: int) -> list[int]:
    """The segments that came last among those that match any term. Nothing is ranked, so it is quick."""
    sql = "SELECT rowid FROM postings WHERE postings MATCH ? ORDER BY rowid DESC LIMIT ?"
    return [segment for (segment,) in db.query(sql, " OR ".join(terms), limit)] if terms else []


def rarities(db: Database, leaves: Iterable[int]) -> dict[int, float]:
    """The inverse document frequency of each leaf that some segment still has."""
    total = db.value("SELECT (SELECT max(segment) FROM segments) - (SELECT min(segment) FROM segments) + 1")
    sql = "SELECT doc FROM frequencies WHERE term = ? AND col = 'code'"
    return {leaf: math.log(1 + total / held) for leaf in leaves if (held := db.value(sql, str(leaf)))}
