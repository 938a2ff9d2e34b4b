"""The topics, each with what aired on it."""

from collections import Counter

from msgspec.structs import asdict

from perchcast.query.filters import TopicHeirs
from perchcast.records import Topic
from perchcast.state.selection import Selection
from perchcast.state.store import State


class ListedTopic(Topic, kw_only=True):
    """With the selected segments that fit it, or a topic that was merged into it."""

    segments: int
    airtime: float


def listed_topics(state: State, selection: Selection, retired: bool) -> list[ListedTopic]:
    """By id. Those with no segments need `retired` too."""
    heirs, seconds, segments = TopicHeirs(state), Counter[int | None](), Counter[int | None]()
    for total in state.airtime.totals(selection, "year", "topic"):
        seconds[heirs.heir(total.group)] += total.seconds  # type: ignore[assignment]
        segments[heirs.heir(total.group)] += total.segments
    return [
        ListedTopic(**asdict(each), segments=segments[each.topic], airtime=round(seconds[each.topic], 1))
        for each in state.topics.all()
        if retired or (each.retired is None and segments[each.topic])
    ]
