"""Stories and storylines as records, and ranked for a period. The writer publishes the same records."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from perchcast.query.airtime import usual_span
from perchcast.query.filters import TopicHeirs
from perchcast.query.headlines import group_headline
from perchcast.records import Removal, Story, Storyline
from perchcast.state.groups import GroupRow, Kind, Order, Wording
from perchcast.state.identity import identity
from perchcast.state.selection import EVERYTHING, Selection
from perchcast.state.store import State
from perchcast.text.clock import moment
from perchcast.text.zones import DAY

MOST_SENT = 20  # entries in a published record's lists; a consumer has the rest in the assignments
MOST_LISTED = 1000
_LEAST_SECONDS = {"story": 0, "storyline": 120}  # in a list, unless all are asked for
_MOST_POINTS = 32
_ROUND_SECONDS = (60, 600, 3600, 6 * 3600, DAY, 2 * DAY, 7 * DAY)


class Ranking(NamedTuple):
    """A page of groups. Each point of a group's curve is its airtime in `curve_seconds`."""

    total: int
    offset: int
    groups: list[Any]
    curves: list[list[float]]
    curve_start: str | None
    curve_seconds: float | None


def listed(state: State, kind: Kind, selection: Selection, order: Order, **only: Any) -> list[Any]:
    """The groups that have selected segments. `only` is as for `Groups.ranked`."""
    rows = [row for row, _ in state.groups(kind).ranked(selection, order, least=_LEAST_SECONDS[kind], **only)]
    return _told_apart(records(state, kind, rows, selection, MOST_LISTED))


def _told_apart(groups: list[Any]) -> list[Any]:
    """Storylines that would have one name get their ids after it."""
    lines = [each for each in groups if isinstance(each, Storyline) and each.name]
    names = Counter(each.name.casefold() for each in lines)
    for each in (each for each in lines if names[each.name.casefold()] > 1):
        each.name += f" ({each.storyline})"
    return groups


def ranking(
    state: State, kind: Kind, selection: Selection, order: Order, offset: int, limit: int, **only: Any
) -> Ranking:
    """One page of what `listed` gives."""
    if (span := usual_span(state, selection)) is None:
        return Ranking(0, offset, [], [], None, None)
    (first, last), table, only = span, state.groups(kind), only | {"least": _LEAST_SECONDS[kind]}
    fitting = (each for each in _ROUND_SECONDS if last // each - first // each < _MOST_POINTS)
    width = next(fitting, (last - first) // (_MOST_POINTS - 1) + 1)
    start = state.zone.day_start(first) if width == DAY else first // width * width
    rows = [row for row, _ in table.ranked(selection, order, offset + limit, **only)[offset:]]
    bins = (state.airtime.binned(selection.of_group(kind, row.id), start, width) for row in rows)
    points = range(int((last - start) // width) + 1)
    curves = [[round(own.get(point, 0.0), 1) for point in points] for own in bins]
    found = _told_apart(records(state, kind, rows, selection))
    return Ranking(table.count(selection, **only), offset, found, curves, moment(start), width)


def records(
    state: State,
    kind: Kind,
    rows: Sequence[Any],
    selection: Selection = EVERYTHING,
    most: int = MOST_SENT,
    removed: Mapping[int, Removal] | None = None,
) -> list[Any]:
    """Each with the airtime, sources and headline that it has within the selection."""
    if not rows:
        return []
    ids, tree_id, found = [row.id for row in rows], identity(state).tree_id, list[Any]()
    is_filtered = selection.of_group(kind, ids) != EVERYTHING.of_group(kind, ids)
    seconds = state.airtime.by_source_of_each(selection.of_group(kind, ids), kind)
    transcripts, topics = _tellings(state, ids) if kind == "story" else ({}, {})
    for row in rows:
        is_shown = row.published and (kind == "story" or row.merged_into is None)
        wording = row.worded if is_shown else Wording()
        shared: dict[str, Any] = {
            "tree_id": tree_id,
            "named": bool(is_shown and row.name),
            "headline": group_headline(state, kind, row, selection) if is_shown else "",
            "airtime": round(sum(seconds[row.id].values()), 1),
            "sources": list(filter(None, seconds[row.id]))[:most],
            "first_seen": moment(row.first_seen) if row.segments or kind == "story" else "",
            "last_seen": moment(row.last_seen) if row.segments or kind == "story" else "",
            "muted": bool(row.muted),
            "merged_into": row.merged_into,
            "removed": None if row.published or row.merged_into is not None else "withdrawn",
        }
        shared["removed"] = (removed or {}).get(row.id, shared["removed"])
        if kind == "storyline":
            stories = _largest_stories(state, row, selection if is_filtered else None)
            found.append(
                Storyline(storyline=row.id, name=row.title if is_shown else "", stories=stories, **shared)
            )
            continue
        story = Story(
            story=row.id,
            words=wording.words,
            languages=wording.languages,
            detected=row.detected or moment(row.last_seen),
            transcripts=transcripts[row.id][-most:],
            transcript_count=len(transcripts[row.id]),
            topic=topics[row.id],
            routine=bool(row.routine),
            storyline=row.storyline,
            **shared,
        )
        found.append(story)
    return found


def _tellings(state: State, stories: list[int]) -> tuple[dict[int, list[str]], dict[int, int | None]]:
    """Each story's transcripts in order of arrival, and the topic that has most of its segments."""
    names: dict[int, dict[str, None]] = defaultdict(dict)
    topics, heirs = defaultdict[int, Counter[Any]](Counter), TopicHeirs(state)
    for story, name, topic, count in state.stories.tellings(stories):
        names[story][name] = None
        if topic is not None:
            topics[story][heirs.heir(topic)] += count
    main = {story: max(topics[story], key=topics[story].__getitem__, default=None) for story in stories}
    return {story: list(names[story]) for story in stories}, main


def _largest_stories(state: State, line: GroupRow, selection: Selection | None) -> list[int]:
    if selection is None:
        return state.storylines.largest_stories(line.id, MOST_SENT)
    own = selection.of_group("storyline", line.id)
    return [story.id for story, _ in state.stories.ranked(own, "airtime", MOST_SENT)]
