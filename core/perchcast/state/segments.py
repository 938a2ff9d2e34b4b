"""The segments within retention."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import closing
from itertools import islice, zip_longest
from operator import attrgetter
from typing import Any, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from perchcast.state.database import Database, Row, as_list, one_of
from perchcast.state.packing import Body, pack_body, pack_mean, pack_text, terms, unpack_body, unpack_mean
from perchcast.state.selection import ROUTINE, STORYLINE, Selection
from perchcast.state.table import Table
from perchcast.text.transcript import Turns
from perchcast.vectors.embedded import Piece

_CONTENTS = ("mean", *Body._fields)
_JOINED = "segments CROSS JOIN contents USING (segment)"  # CROSS makes SQLite filter first


class SegmentRow(msgspec.Struct):
    """A row of `segments`, which schema.sql explains, with its row of `contents` unpacked."""

    segment: int
    id: str
    time: float
    source: str | None
    topic: int | None
    char_start: int
    char_end: int
    start: float | None
    end: float | None
    airtime: float
    mean: bytes
    """The direction of its words' mean vector, in int8."""
    leaves: bytes
    """Each word's leaf, as a node id in int32."""
    words: str
    """Its content words, joined by spaces."""
    text: str
    cues: bytes | None = None
    """Where its timed cues start, in characters and in seconds."""
    turns: Turns = ()
    generation: int | None = None
    story: int | None = None
    repeat: bool = False
    category: str | None = None
    language: str = ""
    report: int | None = None
    part: int | None = None
    follows: int | None = None
    unfit: bool = False
    corrects: int | None = None

    @property
    def origin(self) -> int:
        """The number by which edits know it, since that outlasts a correction."""
        return self.corrects or self.segment

    def speaker_at(self, character: int) -> str | None:
        """Who says this character of the transcript."""
        return next((who for at, who in reversed(self.turns) if at <= character - self.char_start), None)

    @property
    def mean_vector(self) -> NDArray[np.int8]:
        return np.frombuffer(self.mean, np.int8)

    @property
    def leaf_nodes(self) -> NDArray[np.int32]:
        return np.frombuffer(self.leaves, "<i4")


class SegmentVector(NamedTuple):
    """As much of a segment as ranking needs."""

    segment: int
    id: str
    mean: bytes
    words: int


class Segments(Table[SegmentRow]):
    """Keyed by number, in order of arrival."""

    name, row = "segments", SegmentRow

    def __init__(self, db: Database) -> None:
        super().__init__(db)
        self._place = self._fields.index(_CONTENTS[0])
        self._fields = tuple(field for field in self._fields if field not in _CONTENTS)
        self._columns = ", ".join(f'segments."{field}"' for field in self._fields)

    def put(self, rows: Iterable[SegmentRow], pieces: Iterable[Piece] = ()) -> None:
        """Add new rows. Their `pieces` have the text already packed and split."""
        rows, contents, self._db.index_terms = list(rows), [], {}
        for row, piece in zip_longest(rows, pieces):
            body = pack_body(
                row.leaves, piece.packed if piece else pack_text(row.words, row.text, row.cues, row.turns)
            )
            contents.append((row.segment, len(row.leaf_nodes), pack_mean(row.mean), body))
            if piece:
                self._db.index_terms[body] = piece.terms, terms(row.leaves)
        self._db.put(self.name, self._fields, map(attrgetter(*self._fields), rows))
        self._db.put("contents", ("segment", "word_count", "mean", "body"), contents)

    def of(self, *names: str) -> list[SegmentRow]:
        """The segments of these transcripts, in order."""
        return self._select(f"WHERE {one_of('id')} ORDER BY segment", as_list(names))

    def with_origins(self, origins: Iterable[int]) -> dict[int, int]:
        """For those of these origins that are still stored, the segment's present number."""
        sql = f"""SELECT coalesce(corrects, segment), segment FROM segments
            WHERE {one_of("segment")} OR {one_of("corrects")}"""
        return dict(self._db.query(sql, *[as_list(origins)] * 2).fetchall())

    def latest_numbers(self, count: int, end: int = 2**62) -> list[int]:
        """Of those that came last before number `end`, the latest first."""
        return self._db.column(
            "SELECT segment FROM segments WHERE segment < ? ORDER BY 1 DESC LIMIT ?", end, count
        )

    def latest(self, count: int) -> list[SegmentRow]:
        """Those that came last, in order."""
        return self._select("ORDER BY segment DESC LIMIT ?", count)[::-1]

    def latest_times(self, count: int) -> list[float]:
        """The event times of those that came last."""
        return self._db.column("SELECT time FROM segments ORDER BY segment DESC LIMIT ?", count)

    def latest_in(self, languages: Iterable[str], count: int, *, editorial: bool) -> list[SegmentRow]:
        """As `latest`, in these languages. `editorial` leaves out repeats, adverts and greetings."""
        condition = one_of("language")
        condition += f" AND NOT repeat AND {ROUTINE} IS NOT 'filler'" * editorial
        return self._select(f"WHERE {condition} ORDER BY segment DESC LIMIT ?", as_list(languages), count)[
            ::-1
        ]

    def latest_ids(self, first: int, count: int) -> set[str]:
        """The transcripts of the latest segments, from this number on."""
        sql = "SELECT id FROM segments WHERE segment >= ? ORDER BY segment DESC LIMIT ?"
        return set(self._db.column(sql, first, count))

    def between(self, first: int, end: int) -> list[SegmentRow]:
        """Those with the numbers from `first` up to `end`, in order."""
        return self._select("WHERE segment >= ? AND segment < ? ORDER BY segment", first, end)

    def numbers_between(self, first: int, end: int) -> list[int]:
        return self._db.column("SELECT segment FROM segments WHERE segment >= ? AND segment < ?", first, end)

    def aired(
        self, selection: Selection, limit: int, offset: int = 0, *, latest: bool = True
    ) -> list[SegmentRow]:
        """The selected ones that aired last, or first, in order of time.

        `offset` skips some from that end.
        """
        (condition, parameters), order = selection.sql(), "DESC" if latest else "ASC"
        numbers = f"""SELECT segment FROM segments WHERE {condition}
            ORDER BY time {order}, segment {order} LIMIT ? OFFSET ?"""
        clause = f"WHERE segment IN ({numbers}) ORDER BY time, segment"
        return self._select(clause, *parameters, limit, offset)

    def numbers_by_day(self, selection: Selection) -> dict[int, list[int]]:
        """For each day's first second, in order, the selected segments that aired on it."""
        condition, parameters = selection.sql()
        sql = f"SELECT time, segment FROM segments WHERE {condition} ORDER BY time"
        return self._db.zone.by_day(self._db.query(sql, *parameters))

    def count(self, selection: Selection, *, repeats: bool = True) -> int:
        condition, parameters = selection.sql()
        if not repeats:
            condition += " AND NOT repeat"
        return self._db.value(f"SELECT count(*) FROM segments WHERE {condition}", *parameters)

    def spread(self, selection: Selection, count: int) -> list[SegmentRow]:
        """Up to so many of the selected segments, in order of arrival. The sources take turns."""
        condition, parameters = selection.sql()
        sql = f"SELECT segment, source, repeat FROM segments WHERE {condition} ORDER BY time, segment"
        rows, by_source = self._db.query(sql, *parameters).fetchall(), defaultdict(list)
        for number, source, _ in [row for row in rows if not row[2]] or rows:
            by_source[source].append(number)
        share = -(-count // max(1, len(by_source)))
        turns = zip_longest(*(_evenly_first(own, share) for own in by_source.values()))
        return self.many(islice((each for turn in turns for each in turn if each is not None), count))

    def storylines(self, numbers: Iterable[int]) -> dict[int, int | None]:
        sql = f"SELECT segment, {STORYLINE} FROM segments WHERE {one_of('segment')}"
        return dict(self._db.query(sql, as_list(numbers)).fetchall())

    def reports(self, numbers: Iterable[int]) -> dict[int, tuple[int | None, int | str]]:
        """Each one's story, and its report of that; for a repeat, which is no report, its transcript."""
        sql = f"SELECT segment, story, coalesce(report, id) FROM segments WHERE {one_of('segment')}"
        return {number: (story, report) for number, story, report in self._db.query(sql, as_list(numbers))}

    def routine_among(self, numbers: Iterable[int]) -> set[int]:
        sql = f"SELECT segment FROM segments WHERE {one_of('segment')} AND {ROUTINE} IS NOT NULL"
        return set(self._db.column(sql, as_list(numbers)))

    def first_of_each_source(self, selection: Selection) -> list[SegmentRow]:
        """The selected segment that each source aired first."""
        condition, parameters = selection.sql()
        sql = f"SELECT segment, min(time) FROM segments WHERE {condition} GROUP BY source"
        return self.many(self._db.column(sql, *parameters))

    def last_passage_before(self, source: str | None, since: float, until: float) -> SegmentRow | None:
        """The segment that came last, of a source's caption passages that began in this period.

        Lines that come in a burst take longer to say than to send, so a segment may start after the period.
        """
        sql = """SELECT max(+segment) FROM segments CROSS JOIN transcripts USING (id)
            WHERE segments.time BETWEEN ?1 AND ?2 + (?2 - ?1) AND segments.source IS ?3 AND is_passage
            AND event_time <= ?2"""
        return self.get(self._db.value(sql, since, until, source))

    def following(self, numbers: Iterable[int]) -> list[int]:
        """The segments that open the caption passages which go on from these."""
        return self._db.column(f"SELECT segment FROM segments WHERE {one_of('follows')}", as_list(numbers))

    def preceding(self, numbers: Iterable[int]) -> list[int]:
        """The segments from which those of these that open a caption passage go on."""
        if not self._db.value("SELECT 1 FROM segments WHERE follows IS NOT NULL"):
            return []
        sql = f"SELECT follows FROM segments NOT INDEXED WHERE {one_of('segment')} AND follows IS NOT NULL"
        return self._db.column(sql, as_list(numbers))

    def numbers(self) -> range:
        """From the oldest to the newest. Corrections leave gaps in it."""
        first, last = (self._db.value(f"SELECT {end}(segment) FROM segments") for end in ("min", "max"))
        return range(0) if last is None else range(first, last + 1)

    def vectors(self, numbers: Iterable[int]) -> list[SegmentVector]:
        """The latest to air first."""
        return self._vectors(f"{one_of('segment')} ORDER BY time DESC", as_list(numbers))

    def vectors_of(self, names: Iterable[str]) -> list[SegmentVector]:
        """Of every segment of these transcripts, grouped by transcript."""
        return self._vectors(f"{one_of('id')} ORDER BY id", as_list(names))

    def within(self, numbers: Iterable[int], selection: Selection) -> set[int]:
        """Those of these segments that are selected."""
        condition, parameters = selection.sql()
        sql = f"SELECT segment FROM segments NOT INDEXED WHERE {one_of('segment')} AND {condition}"
        return set(self._db.column(sql, as_list(numbers), *parameters))

    def latest_transcripts(self, selection: Selection, limit: int) -> list[str]:
        """The ids of those that have a selected segment, the latest to air first."""
        condition, parameters = selection.sql()
        names: dict[str, None] = {}
        sql = f"SELECT id FROM segments WHERE {condition} ORDER BY time DESC"
        with closing(self._db.query(sql, *parameters)) as rows:
            while len(names) < limit and (row := rows.fetchone()):
                names[row[0]] = None
        return list(names)

    def selected_transcripts(self, selection: Selection) -> list[str]:
        """The ids of all that have a selected segment, in order of arrival."""
        condition, parameters = selection.sql()
        return self._db.column(
            f"SELECT id FROM segments WHERE {condition} GROUP BY id ORDER BY min(segment)", *parameters
        )

    def time_range(self, selection: Selection) -> tuple[float, float]:
        """The first and last event time of the selected segments, of which there must be one."""
        condition, parameters = selection.sql()
        sql = f"SELECT time FROM segments WHERE {condition} ORDER BY time"
        first, last = (self._db.value(f"{sql} {order} LIMIT 1", *parameters) for order in ("ASC", "DESC"))
        return first, last

    def _vectors(self, clause: str, parameter: str) -> list[SegmentVector]:
        rows = self._db.query(
            f"SELECT segment, id, mean, word_count FROM {_JOINED} WHERE {clause}", parameter
        )
        return [SegmentVector(number, name, unpack_mean(mean), words) for number, name, mean, words in rows]

    def _select(self, clause: str, *parameters: Any) -> list[SegmentRow]:
        rows = self._db.query(f"SELECT {self._columns}, mean, body FROM {_JOINED} {clause}", *parameters)
        return list(map(self._unpacked, rows))

    def _unpacked(self, row: Row) -> SegmentRow:
        fields: Row = *row[: self._place], unpack_mean(row[-2]), *unpack_body(row[-1]), *row[self._place : -2]
        return SegmentRow(*fields)


def _evenly_first(numbers: list[int], count: int) -> list[int]:
    return list(dict.fromkeys([*numbers[:: -(-len(numbers) // count)], *numbers]))
