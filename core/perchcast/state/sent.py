"""What was published and cannot be worked out again, which `resend` needs."""

import math
from collections.abc import Iterable

import msgspec

from perchcast.state.database import as_list, one_of
from perchcast.state.selection import Selection
from perchcast.state.table import Table


class PlacementRow(msgspec.Struct):
    """A row of `placements`; schema.sql explains the columns."""

    segment: int
    label: str
    confidence: float
    concepts: bytes


class Placements(Table[PlacementRow]):
    """Keyed by segment, and deleted with it."""

    name, row = "placements", PlacementRow

    def labels(self) -> list[str]:
        """Every distinct label. Each costs one look-up in the index."""
        sql = """WITH RECURSIVE found (label) AS (SELECT min(label) FROM placements UNION ALL
            SELECT (SELECT min(label) FROM placements WHERE label > found.label) FROM found
            WHERE label IS NOT NULL) SELECT label FROM found WHERE label IS NOT NULL"""
        return self._db.column(sql)

    def labelled(self, labels: Iterable[str], limit: int) -> list[PlacementRow]:
        return self._select(f"WHERE {one_of('label')} LIMIT ?", as_list(labels), limit)


class DeletionRow(msgspec.Struct):
    """A row of `deletions`."""

    id: str
    deleted: float
    event_time: float
    record: bytes


class Deletions(Table[DeletionRow]):
    """Keyed by the transcript's id."""

    name, row = "deletions", DeletionRow

    def before(self, moment: float, limit: int) -> list[str]:
        return self._db.column("SELECT id FROM deletions WHERE deleted < ? LIMIT ?", moment, limit)


class ErasureRow(msgspec.Struct):
    """A row of `erasures`."""

    key: bytes
    id: str
    words: bytes
    time: str | None
    source: str | None


class Erasures(Table[ErasureRow]):
    """Kept for good, so that a takedown outlasts retention."""

    name, row = "erasures", ErasureRow

    def with_words(self, words: bytes | None) -> list[ErasureRow]:
        return self._select("WHERE words = ?", words)

    def of(self, names: Iterable[str]) -> list[ErasureRow]:
        return self._select(f"WHERE {one_of('id')}", as_list(names))


class MentionRow(msgspec.Struct):
    """A row of `mentions`."""

    segment: int
    places: bytes


class SentMentions(Table[MentionRow]):
    """Keyed by segment. Rows outlast their segment until the mentions have been retracted."""

    name, row = "mentions", MentionRow

    def places(self, segment: int) -> list[tuple[str, int, int]]:
        """The watch, the first character and the end of each."""
        row = self.get(segment)
        return msgspec.msgpack.decode(row.places, type=list[tuple[str, int, int]]) if row else []

    def segments_of(self, watch: str) -> list[int]:
        """Those that have a mention of this watch. A name is its bytes in MessagePack too."""
        return self._db.column(
            "SELECT segment FROM mentions WHERE instr(places, ?)", msgspec.msgpack.encode(watch)
        )

    def within(self, selection: Selection) -> tuple[list[tuple[str, str, float, int]], dict[int, set[str]]]:
        """The mentions in the segments wholly in the period, and the watches of those at its edges.

        Each mention is its watch, its transcript, its segment's time and its segment.
        """
        since, until = selection.since or -math.inf, selection.until or math.inf
        condition, parameters = selection.from_earlier().sql()
        sql = f"""SELECT segment, id, time, time + coalesce("end" - start, 0), places
            FROM segments CROSS JOIN mentions USING (segment) WHERE {condition}"""
        found, at_edges = [], {}
        for number, name, first, last, places in self._db.query(sql, *parameters):
            if since <= first and last < until:
                found += [(watch, name, first, number) for watch, *_ in msgspec.msgpack.decode(places)]
            elif last >= since:
                at_edges[number] = {watch for watch, *_ in msgspec.msgpack.decode(places)}
        return found, at_edges

    def set_places(self, segment: int, places: set[tuple[str, int, int]]) -> None:
        self.put([MentionRow(segment, msgspec.msgpack.encode(sorted(places)))])
