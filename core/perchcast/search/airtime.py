"""How long each topic was on the air, by source and over time."""

from collections import defaultdict

import msgspec

from perchcast.search.filters import Filter, Lineage
from perchcast.state.segments import Period
from perchcast.state.store import State

_SECONDS: dict[Period, int] = {
    "minute": 60,
    "hour": 3600,
    "day": 86_400,
    "week": 604_800,
    "month": 2_629_800,
    "year": 31_557_600,
}
_MOST_PERIODS = 120  # bars that are still wide enough to point at


class Share(msgspec.Struct):
    """One topic on one source in one period. Segments that are still pending have no topic."""

    period: str
    topic: int | None
    label: str | None
    source: str | None
    seconds: float
    segments: int


class Airtime(msgspec.Struct):
    """Periods are in UTC and in order; empty ones are left out."""

    step: Period
    step_seconds: int
    rows: list[Share]


def airtime(state: State, where: Filter, step: Period | None = None) -> Airtime:
    """A segment counts in the period in which it starts. The default step is the finest for a chart."""
    selection = where.selection(state)
    if step is None:
        span = state.segments.time_span(selection)
        step = next((name for name, length in _SECONDS.items() if span < _MOST_PERIODS * length), "year")
    lineage = Lineage(state)
    merged: dict[tuple[str, int | None, str | None], list[tuple[float, int]]] = defaultdict(list)
    for start, topic, source, seconds, count in state.segments.totals(selection, step):
        merged[start, lineage.heir(topic), source].append((seconds, count))
    rows = []
    for (start, topic, source), parts in merged.items():
        seconds, count = map(sum, zip(*parts, strict=True))
        rows.append(Share(start, topic, lineage.label(topic), source, round(seconds, 1), count))
    return Airtime(step, _SECONDS[step], rows)
