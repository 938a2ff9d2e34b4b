"""What a state holds: its transcripts and their timelines."""

from contextlib import closing

import msgspec

from perchcast.records import Topic
from perchcast.search.filters import Filter, Lineage, Missing, moment
from perchcast.state import published
from perchcast.state.database import Database
from perchcast.state.segments import StoredSegment, select_segments

_MOST_SOURCES = 500


class Overview(msgspec.Struct):
    """What there is to filter by."""

    transcripts: int
    sources: list[str]
    topics: list[Topic]


class Part(msgspec.Struct):
    """A segment in a timeline. `seconds` is its airtime."""

    topic: int | None
    label: str | None
    char_start: int
    char_end: int
    start: float | None
    end: float | None
    seconds: float
    text: str


class Timeline(msgspec.Struct):
    """A transcript, segment by segment. One with no words has no segments."""

    id: str
    time: str | None
    source: str | None
    segments: list[Part]


def overview(db: Database) -> Overview:
    """The count of transcripts, the busiest sources and the live topics."""
    sql = "SELECT source FROM transcripts WHERE source != '' GROUP BY source ORDER BY count(*) DESC LIMIT ?"
    sources = sorted(source for (source,) in db.query(sql, _MOST_SOURCES))
    return Overview(db.value("SELECT count(*) FROM transcripts"), sources, published.topics(db))


def segments_of(db: Database, name: str) -> list[StoredSegment]:
    """A transcript's segments, in order."""
    if not db.value("SELECT 1 FROM transcripts WHERE id = ?", name):
        raise Missing(f"no transcript has the id {name!r}; it may have passed --retention-days")
    return select_segments(db, "WHERE id = ? ORDER BY segment", name)


def timeline(db: Database, name: str) -> Timeline:
    """One transcript with its whole text."""
    return _timeline(name, segments_of(db, name), Lineage(db), None)


def latest(db: Database, where: Filter, limit: int, opening: int = 120) -> list[Timeline]:
    """The newest transcripts that have a segment within the filter. Each text is cut to its opening."""
    condition, parameters = where.sql(db)
    names: dict[str, None] = {}
    sql = f"SELECT id FROM segments WHERE {condition} ORDER BY time DESC"
    with closing(db.query(sql, *parameters)) as rows:
        while len(names) < limit and (row := rows.fetchone()):
            names[row[0]] = None
    lineage = Lineage(db)
    return [_timeline(name, segments_of(db, name), lineage, opening) for name in names]


def _timeline(name: str, segments: list[StoredSegment], lineage: Lineage, opening: int | None) -> Timeline:
    if not segments:
        return Timeline(name, None, None, [])
    parts = [
        Part(
            lineage.heir(each.topic),
            lineage.label(each.topic),
            each.char_start,
            each.char_end,
            each.start,
            each.end,
            round(each.airtime, 1),
            each.text[:opening],
        )
        for each in segments
    ]
    first = segments[0]
    return Timeline(name, moment(first.time - (first.start or 0)), first.source, parts)
