"""The transcripts within retention."""

from itertools import groupby

import msgspec

from perchcast.state.table import Table

_SUCCESSOR = "instr(id, '~') AND id >= ? AND id < ?"


class TranscriptRow(msgspec.Struct):
    """A row of `transcripts`; schema.sql explains the columns."""

    id: str
    revision: int
    digest: bytes
    stamp: int
    arrived: float
    time: str | None
    source: str | None
    event_time: float
    details: bytes | None = None
    meta: bytes | None = None
    language: str = ""
    pending: bool = False
    assignment_revision: int | None = None
    words: bytes | None = None
    generation: int | None = None
    tree_nodes: int | None = None
    ancestors: int | None = None
    is_passage: bool = False
    title: str | None = None
    url: str | None = None
    former: bytes | None = None


class Transcripts(Table[TranscriptRow]):
    """Keyed by id. Deleting one deletes its segments."""

    name, row = "transcripts", TranscriptRow

    def pending(self) -> list[TranscriptRow]:
        """Those that wait for the first clustering, in order of arrival."""
        return self._select("WHERE pending ORDER BY revision")

    def arrived_before(self, moment: float, limit: int) -> list[TranscriptRow]:
        """The oldest. One that is pending has not been published in full, and is left out."""
        return self._select("WHERE arrived < ? AND NOT pending ORDER BY arrived LIMIT ?", moment, limit)

    def arrived_after(self, moment: float, name: str, last_revision: int, limit: int) -> list[TranscriptRow]:
        """The next ones in order of arrival and id, without those that are newer than a revision."""
        clause = "WHERE (arrived, id) > (?, ?) AND revision <= ? ORDER BY arrived, id LIMIT ?"
        return self._select(clause, moment, name, last_revision, limit)

    def with_words(self, words: bytes, days: tuple[str, str] | None, limit: int) -> list[TranscriptRow]:
        """Those that have this digest of words, and either no time or one between these dates."""
        if days is None:
            return self._select("WHERE words = ? LIMIT ?", words, limit)
        dated = self._select("WHERE words = ? AND time BETWEEN ? AND ? LIMIT ?", words, *days, limit)
        return dated + self._select("WHERE words = ? AND time IS NULL LIMIT ?", words, limit)

    def successors(self, name: str, limit: int) -> list[TranscriptRow]:
        """Those whose id is this one, a `~` and more, the latest first."""
        return self._select(f"WHERE {_SUCCESSOR} ORDER BY revision DESC LIMIT ?", *_range(f"{name}~"), limit)

    def has_successor(self, prefix: str) -> bool:
        """Whether any id has this prefix and a `~`."""
        sql = f"SELECT 1 FROM transcripts WHERE {_SUCCESSOR} LIMIT 1"
        return bool(self._db.value(sql, *_range(prefix)))

    def arrivals(self, since: float, slot: float) -> dict[str, list[float]]:
        """For each source, its last arrival in each `slot` of seconds that has one, in order."""
        sql = """SELECT source, max(arrived) FROM transcripts WHERE arrived >= ? AND source != ''
            GROUP BY source, CAST(arrived / ? AS INTEGER) ORDER BY 1, 2"""
        rows = self._db.query(sql, since, slot)
        return {source: [time for _, time in own] for source, own in groupby(rows, lambda row: row[0])}


def _range(prefix: str) -> tuple[str, str]:
    """The bounds of the ids that start with this."""
    return prefix, prefix[:-1] + chr(ord(prefix[-1]) + 1)
