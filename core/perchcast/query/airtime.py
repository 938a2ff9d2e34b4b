"""How long each topic, story, category or language was on the air, by source and over time."""

from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Callable
from itertools import accumulate
from typing import Any, get_args

import msgspec

from perchcast.query.filters import Filter, TopicHeirs, listed
from perchcast.query.headlines import group_headline
from perchcast.state.airtime import MUTED, UNFIT, Grouping, Period, Total
from perchcast.state.groups import GroupRow
from perchcast.state.selection import Selection
from perchcast.state.store import State
from perchcast.text.clock import moment
from perchcast.text.zones import DAY

_SECONDS: dict[Period, int] = {
    "minute": 60,
    "hour": 3600,
    "day": DAY,
    "week": 604_800,
    "month": 2_629_800,
    "year": 31_557_600,
}
_MOST_PERIODS = 120  # bars that are still wide enough to point at
# A date is an outlier if its distance from the middle 80% of dates is over three times their span,
# and over a month.
_OUTLIER_SPANS, _TAIL = 3, 0.1

_Name = tuple[Any, str | None]
"""A group and its label. What belongs to no group has None, and a label that says why."""


SHARES: dict[Grouping, Any] = {
    by: msgspec.defstruct(
        "Share", ["period", by, "label", "source", ("seconds", float), ("segments", int), ("routine", bool)]
    )
    for by in get_args(Grouping)
}
"""The type of row for each grouping: one group on one source in one period. Routine has rows of its own."""

# The weather is no news story, but it is a real topic and category.
_SET_APART = dict.fromkeys(SHARES, ("filler",)) | dict.fromkeys(["story", "storyline"], ("filler", "weather"))


class Airtime(msgspec.Struct):
    """Periods are in order, and days are the state's zone's. Empty ones are left out.

    `first` and `last` span all that aired in the period, without outliers, so that an axis shows silence.
    """

    step: Period
    step_seconds: int
    rows: list[Any]
    first: str | None = None
    last: str | None = None
    other_sources: str | None = None
    """The name under which the smaller sources are added up, if they are."""


def airtime(
    state: State,
    where: Filter,
    step: Period | None = None,
    by: Grouping = "topic",
    top: int | None = None,
    sources: int | None = None,
) -> Airtime:
    """A segment counts in the period in which it starts. The default step is the finest for a chart.

    With `top`, only that many groups keep their names, and the others are added up. With `sources`,
    there are at most that many sources, the last of which stands for all the smaller ones.
    """
    selection = where.selection(state)
    span = period_span(state, selection)
    if step is None:
        seconds = span[1] - span[0] if span else 0
        step = next((name for name, length in _SECONDS.items() if seconds < _MOST_PERIODS * length), "year")
    kept = others = None
    if sources and len(ranked := state.airtime.sources(selection)) > sources:
        kept = [source for source in ranked if source is not None][: sources - 1]
        others = f"{len(ranked) - len(kept):,} others"
    totals = state.airtime.totals(selection, step, by, kept, others)
    names = list(map(_namer(state, where, by, totals), totals))
    merged: dict[tuple, list[Total]] = defaultdict(list)
    for total, name in zip(totals, _largest(names, totals, top) if top else names, strict=True):
        merged[total.period, *name, total.source, total.routine in _SET_APART[by]].append(total)
    rows = []
    for (*key, routine), own in merged.items():
        amounts = round(sum(each.seconds for each in own), 1), sum(each.segments for each in own)
        rows.append(SHARES[by](*key, *amounts, routine))
    if by == "story":
        stories = state.stories.many({each.story for each in rows} - {None})
        headlines = {each.id: group_headline(state, by, each, selection) for each in stories}
        for row in rows:
            row.label = headlines.get(row.story, row.label)
    first, last = map(moment, span) if span else (None, None)
    return Airtime(step, _SECONDS[step], rows, first, last, others)


def period_span(state: State, selection: Selection) -> tuple[float, float] | None:
    """The usual span of all that aired in the selection's period, if any of it is selected."""
    own, whole = (usual_span(state, each) for each in (selection, selection.period))
    return own and whole and (min(own[0], whole[0]), max(own[1], whole[1]))


def usual_span(state: State, selection: Selection) -> tuple[float, float] | None:
    """The first and last event time without outliers, so that one wrong date does not squash a chart."""
    if not (counts := state.airtime.segments_by_day(selection)):
        return None
    days, reached = list(counts), list(accumulate(counts.values()))
    early, late = (days[bisect(reached, round(share * (reached[-1] - 1)))] for share in (_TAIL, 1 - _TAIL))
    reach = max(_OUTLIER_SPANS * (late - early), _SECONDS["month"])
    usual = [day for day in days if early - reach <= day <= late + reach]
    return state.segments.time_range(selection.within(usual[0], state.zone.next_day(usual[-1])))


def _largest(names: list[_Name], totals: list[Total], top: int) -> list[_Name]:
    seconds: Counter[Any] = Counter()
    for (group, _), total in zip(names, totals, strict=True):
        if group is not None:
            seconds[group] += total.seconds  # type: ignore[assignment]
    kept = {None, *dict(seconds.most_common(top))}
    others = None, f"{len(seconds) - top:,} more"
    return [name if name[0] in kept else others for name in names]


def _namer(state: State, where: Filter, by: Grouping, totals: list[Total]) -> Callable[[Total], _Name]:
    if by in ("story", "storyline"):
        muted_ids = [MUTED, *state.stories.muted_ids()] if by == "story" else [MUTED]
        return _group_namer(state.groups(by).many({total.group for total in totals} - {None}), muted_ids)
    if by != "topic":
        return lambda total: (total.group, total.group)
    heirs = TopicHeirs(state)
    muted = {topic.topic for topic in state.topics.all() if topic.muted and not listed(where.topic)}

    def name(total: Total) -> _Name:
        if total.group == UNFIT:
            return None, "fits no topic"
        heir = heirs.heir(total.group)
        return (None, "muted") if heir in muted else (heir, heirs.label(heir))

    return name


def _group_namer(rows: list[GroupRow], muted: list[int]) -> Callable[[Total], _Name]:
    names = {row.id: (None, "muted") if row.muted else (row.id, row.title) for row in rows if row.published}
    names |= dict.fromkeys(muted, (None, "muted"))
    return lambda total: (
        (None, "routine") if total.routine else names.get(total.group, (None, "reported once"))
    )
