"""How long each topic, story, category or language was on the air, by source and over time."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any, get_args

import msgspec

from perchcast.search.filters import Filter, Lineage
from perchcast.state.segments import Grouping, Period, Total
from perchcast.state.selection import Selection
from perchcast.state.store import State
from perchcast.text.clock import moment

_SECONDS: dict[Period, int] = {
    "minute": 60,
    "hour": 3600,
    "day": 86_400,
    "week": 604_800,
    "month": 2_629_800,
    "year": 31_557_600,
}
_MOST_PERIODS = 120  # bars that are still wide enough to point at
# A date is an outlier if it lies this many times the span of the middle 80% away from those, and a month.
_OUTLIER_SPANS, _TAIL = 3, 0.1

SHARES: dict[Grouping, type] = {
    by: msgspec.defstruct(
        "Share", ["period", by, "label", "source", ("seconds", float), ("segments", int), ("routine", bool)]
    )
    for by in get_args(Grouping)
}
"""The row for each grouping: one topic, story, category or language, on one source in one period.

What airs routinely has rows of its own.
"""


class Airtime(msgspec.Struct):
    """Periods are in UTC and in order; empty ones are left out. `first` and `last` ignore outliers."""

    step: Period
    step_seconds: int
    rows: list[Any]
    by: Grouping = "topic"
    first: str | None = None
    last: str | None = None


def airtime(state: State, where: Filter, step: Period | None = None, by: Grouping = "topic") -> Airtime:
    """A segment counts in the period in which it starts. The default step is the finest for a chart."""
    selection = where.selection(state)
    first, last = span = _usual_span(state, selection)
    if step is None:
        seconds = (last or 0) - (first or 0)
        step = next((name for name, length in _SECONDS.items() if seconds < _MOST_PERIODS * length), "year")
    totals = state.segments.totals(selection, step, by)
    name = _namer(state, by, totals)
    merged: dict[tuple, list[Total]] = defaultdict(list)
    for total in totals:
        merged[total.period, *name(total), total.source, bool(total.routine)].append(total)
    rows = [
        SHARES[by](
            *key, round(sum(each.seconds for each in own), 1), sum(each.segments for each in own), routine
        )
        for (*key, routine), own in merged.items()
    ]
    return Airtime(step, _SECONDS[step], rows, by, *(None if each is None else moment(each) for each in span))


def _usual_span(state: State, selection: Selection) -> tuple[float | None, float | None]:
    """The first and last event time, so that one wrong date does not squash a chart to years."""
    if not (middle := state.segments.time_quantiles(selection, [_TAIL, 1 - _TAIL])):
        return None, None
    reach = max(_OUTLIER_SPANS * (middle[1] - middle[0]), _SECONDS["month"])
    return state.segments.time_range(selection, middle[0] - reach, middle[1] + reach)


def _namer(state: State, by: Grouping, totals: list[Total]) -> Callable[[Total], tuple[Any, str | None]]:
    """Gives a total's group and label."""
    if by == "topic":
        lineage = Lineage(state)
        return lambda total: (lineage.heir(total.group), lineage.label(total.group))
    if by != "story":
        return lambda total: (total.group, total.group)
    rows = state.stories.many(
        {total.group for total in totals if total.group is not None and not total.routine}
    )
    stories = {row.story: story for row in rows if (story := row.last_record())}

    def name(total: Total) -> tuple[int | None, str]:
        if total.routine or total.group not in stories:
            return None, "routine" if total.routine else "reported once"
        return (None, "muted") if stories[total.group].muted else (total.group, stories[total.group].headline)

    return name
