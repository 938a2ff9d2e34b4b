"""What a state holds, as flat tables."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from msgspec.structs import asdict

from perchcast.query.codes import stored_code
from perchcast.query.filters import TopicHeirs
from perchcast.query.spreadsheet import LIST_SEPARATOR, Row, Table, batches
from perchcast.query.topics import ListedTopic
from perchcast.records import Alert, Mention, Story, Storyline
from perchcast.state.identity import identity, remembered_settings
from perchcast.state.selection import Selection
from perchcast.state.store import State
from perchcast.text.clock import utc_datetime
from perchcast.text.links import link
from perchcast.text.transcript import epoch_seconds

if TYPE_CHECKING:
    from perchcast.codes.tree import Tree
    from perchcast.query.names import NameCount


def segments(state: State, selection: Selection) -> Table:
    """In order of arrival, each with the topic and story that its own have been merged into."""
    columns = {"segment": int, "id": str, "time": datetime, "source": str, "language": str}
    columns |= {"topic": int, "label": str, "story": int, "routine": bool, "repeat": bool, "category": str}
    columns |= {"start": float, "end": float, "airtime": float, "char_start": int, "char_end": int}
    numbers = state.index.selected(selection).tolist()
    columns |= {"text": str, "meta": str, "storyline": int, "confidence": float, "fits": bool}
    return _flat(columns | {"title": str, "url": str, "speakers": str}, _segment_rows(state, numbers))


def _segment_rows(state: State, numbers: list[int]) -> Iterator[Row]:
    heirs = TopicHeirs(state)
    for part in batches(numbers):
        found = state.segments.many(part)
        rows = {row.id: row for row in state.transcripts.many({each.id for each in found})}
        confidences = {row.segment: row.confidence for row in state.placements.many(part)}
        standings = state.stories.standings(each.story for each in found)
        for each in found:
            yield asdict(each) | {
                "topic": heirs.heir(each.topic),
                "label": heirs.label(each.topic),
                "routine": standings[each.story].routine,
                "storyline": standings[each.story].storyline,
                "repeat": bool(each.repeat),
                "airtime": round(each.airtime, 3),
                "meta": None if (meta := rows[each.id].meta) in (None, b"null") else meta.decode(),
                "confidence": confidences.get(each.segment),
                "speakers": LIST_SEPARATOR.join(dict.fromkeys(who for _, who in each.turns if who)) or None,
                "fits": not each.unfit,
                "title": rows[each.id].title,
                "url": link(rows[each.id].url, each.start),
            }


def topics(found: Iterable[ListedTopic]) -> Table:
    columns = {"topic": int, "label": str, "parent": str, "words": str, "segments": int, "airtime": float}
    rows = (asdict(each) | {"example": next((one.text for one in each.examples), None)} for each in found)
    return _flat(columns | {"example": str, "muted": bool, "split_from": int}, rows)


def stories(state: State, found: Iterable[Story]) -> Table:
    columns = {"story": int, "headline": str, "words": str, "topic": int, "label": str}
    columns |= {"first_seen": datetime, "detected": datetime, "last_seen": datetime, "airtime": float}
    columns |= {"sources": str, "languages": str}
    columns |= {"routine": bool, "muted": bool, "merged_into": int, "storyline": int}
    heirs = TopicHeirs(state)
    return _flat(columns, (asdict(story) | {"label": heirs.label(story.topic)} for story in found))


def storylines(found: Iterable[Storyline]) -> Table:
    columns = {"storyline": int, "name": str, "headline": str, "airtime": float, "sources": str}
    columns |= {"stories": list, "first_seen": datetime, "last_seen": datetime, "muted": bool}
    return _flat(columns, map(asdict, found))


def names(found: Iterable["NameCount"]) -> Table:
    columns = {"name": str, "kind": str, "mentions": int, "spellings": str, "sources": str}
    return _flat(columns, map(asdict, found))


def alerts(found: Iterable[Alert]) -> Table:
    columns = {"time": datetime, "kind": str, "key": str, "count": int, "usual": float, "text": str}
    return _flat(columns, map(asdict, found))


def codes(state: State, selection: Selection, tree: "Tree") -> Table:
    """Of the transcripts that have a selected segment, in order of arrival."""
    tree_id, ancestors = identity(state).tree_id, remembered_settings(state).ancestors
    names = state.segments.selected_transcripts(selection)
    rows = (
        asdict(stored_code(tree, tree_id, state.transcripts[name], state.segments.of(name), ancestors))
        for name in names
    )
    return Table({"id": str, "revision": int, "nodes": list, "counts": list}, rows)


def mentions(found: Iterable[Mention]) -> Table:
    columns = {"watch": str, "id": str, "time": datetime, "source": str, "story": int, "start": float}
    columns |= {"char_start": int, "char_end": int, "excerpt": str, "words": str, "repeat": bool}
    columns |= {"routine": bool, "storyline": int, "url": str, "speaker": str, "segment": int}
    return _flat(columns, map(asdict, found))


def _flat(columns: dict[str, type], rows: Iterable[Row]) -> Table:
    """Give each value its column's type: times are read, and several texts are joined into one."""

    def cell(value: Any, kind: type) -> Any:
        if kind is datetime:
            return utc_datetime(epoch_seconds(value) if isinstance(value, str) else value).replace(tzinfo=UTC)
        return LIST_SEPARATOR.join(value) if kind is str and isinstance(value, list | dict) else value

    return Table(columns, ({name: cell(row[name], kind) for name, kind in columns.items()} for row in rows))
