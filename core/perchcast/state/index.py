"""Read the inverted index. Users' text reaches FTS5 only inside quotes, so it is never syntax."""

from collections.abc import Iterable
from itertools import product

import numpy as np
import regex
from numpy.typing import NDArray

from perchcast.state.database import Database
from perchcast.state.selection import Selection
from perchcast.state.spellings import beginnings
from perchcast.text.stopwords import served_languages
from perchcast.text.tokens import UNSPACED, folded

Numbers = NDArray[np.int64]

# The index splits at spaces and punctuation, so it cannot find a word inside these scripts' runs.
_UNSPACED_LANGUAGES = {"ja", "zh", "th"}
# The index does not split after a character of these ranges either: unspaced scripts, symbols, full-width
# forms and emoji. A term that starts with one may hide any word.
_HIDING_RANGES = [
    ("\u0e00", "\u0f00"),
    ("\u1000", "\u10a0"),
    ("\u1780", "\u1800"),
    ("\u2000", "\uac00"),
    ("\ue000", "\U0010ffff"),
]
_MOST_HIDING_TERMS = 500  # with more, a scan is quicker
_MOST_SEGMENTS_LISTED = 100_000  # listing the index's words reads all of it
_SHARP_S, _SHARP_S_VARIED = regex.compile("[sS]{2}|[ßẞ]"), 4  # each doubles the phrases looked up
_CONTAINS = r"text_of(body) LIKE '%' || ? || '%' ESCAPE '\'"


class Index:
    """Finds segments' numbers by their words, whatever the case and accents, or by their leaves."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def with_leaf(self, leaf: int) -> Numbers:
        """Every segment that has a word at this leaf."""
        return self._matching(str(leaf), "leaf_postings")

    def with_word(self, word: str) -> Numbers:
        """Every segment that has this word."""
        if self._needs_scan(word):
            return self._numbers(
                f"SELECT group_concat(segment) FROM contents WHERE {_CONTAINS}", _escaped(word)
            )
        return self._matching(_either_spelling(word))

    def may_hold(self, forms: Iterable[str], since: float | None = None) -> dict[str, Numbers | None]:
        """For each folded token, all segments in which a token starts so, and some more. None: any may.

        Those that came before the first to air from `since` on are left out.
        """
        earliest = "SELECT min(+segment) FROM segments WHERE time >= ?"  # the plus keeps it on the time index
        first = 0 if since is None else self._db.value(earliest, since) or 0
        sql = "SELECT term FROM frequencies WHERE term >= ? AND term < ? LIMIT ?"
        hiding = [t for ends in _HIDING_RANGES for t in self._db.column(sql, *ends, _MOST_HIDING_TERMS + 1)]
        found: dict[str, Numbers | None] = dict.fromkeys(forms)
        for form in found:
            if len(hiding) <= _MOST_HIDING_TERMS and not self._needs_scan(form):
                starts = beginnings(form) + [term for term in hiding if form in folded(term)]
                found[form] = self._matching(" OR ".join(f"{_quoted(each)}*" for each in starts), first=first)
        return found

    def vocabulary(self) -> list[str]:
        """Every indexed word that starts with a letter; of a large archive, the words that founded leaves."""
        if self._db.value("SELECT 1 FROM segments LIMIT 1 OFFSET ?", _MOST_SEGMENTS_LISTED):
            return self._db.column("SELECT DISTINCT word FROM leaves")
        return self._db.column("SELECT term FROM frequencies WHERE term >= 'a'")

    def selected(self, selection: Selection) -> Numbers:
        """Every segment that is selected, in order of arrival."""
        condition, parameters = selection.sql()
        sql = f"SELECT group_concat(segment) FROM segments WHERE {condition}"
        return np.sort(self._numbers(sql, *parameters))

    def with_phrase(self, phrase: str, selection: Selection, limit: int) -> dict[int, float]:
        """The best segments with a phrase, and their BM25 scores. A scan gives the latest, all alike."""
        condition, parameters = selection.sql()
        if self._needs_scan(phrase):
            sql = f"""SELECT segment, 1.0 FROM segments CROSS JOIN contents USING (segment)
                WHERE {condition} AND {_CONTAINS} ORDER BY time DESC LIMIT ?"""
            return dict(self._db.query(sql, *parameters, _escaped(phrase), limit))
        joined = "CROSS JOIN segments ON segment = postings.rowid" if parameters else ""
        sql = (
            f"SELECT postings.rowid, -bm25(postings) AS score FROM postings {joined} "
            f"WHERE postings MATCH ? AND {condition} ORDER BY score DESC, postings.rowid DESC LIMIT ?"
        )
        return dict(self._db.query(sql, _either_spelling(phrase), *parameters, limit))

    def newest_with_word(self, word: str, limit: int) -> list[int]:
        """The segments with this word that came last. Nothing is ranked, so it is quick."""
        return self._newest(_either_spelling(word), limit)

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

    def _needs_scan(self, text: str) -> bool:
        sql = "SELECT json_extract(CAST(value AS TEXT), '$.model.language') FROM notes WHERE key = 'identity'"
        return bool(
            UNSPACED.search(text) or _UNSPACED_LANGUAGES.intersection(served_languages(self._db.value(sql)))
        )


def _either_spelling(text: str) -> str:
    """The index tells "ß" from "ss", which people do not."""
    first, *others = _SHARP_S.split(text, maxsplit=_SHARP_S_VARIED)
    spellings = product([first], *(("ss" + part, "ß" + part) for part in others))
    return " OR ".join(map(_quoted, map("".join, spellings)))


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def _escaped(text: str) -> str:
    return regex.sub(r"[%_\\]", r"\\\g<0>", text)
