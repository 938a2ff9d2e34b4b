"""How long each topic was on the air, by source and over time."""

from collections import defaultdict
from typing import Literal

import msgspec

from perchcast.search.filters import Filter, Lineage
from perchcast.state.database import Database

Step = Literal["minute", "hour", "day", "week", "month", "year"]

# Each step's length in seconds, and the SQL for the start of a segment's period.
_STEPS: dict[Step, tuple[int, str]] = {
    "minute": (60, "strftime('%Y-%m-%dT%H:%MZ', time, 'unixepoch')"),
    "hour": (3600, "strftime('%Y-%m-%dT%H:00Z', time, 'unixepoch')"),
    "day": (86_400, "date(time, 'unixepoch')"),
    "week": (604_800, "date(time, 'unixepoch', '-6 days', 'weekday 1')"),
    "month": (2_629_800, "date(time, 'unixepoch', 'start of month')"),
    "year": (31_557_600, "date(time, 'unixepoch', 'start of year')"),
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

    step: Step
    step_seconds: int
    rows: list[Share]


def airtime(db: Database, where: Filter, step: Step | None = None) -> Airtime:
    """A segment counts in the period in which it starts. The default step is the finest for a chart."""
    condition, parameters = where.sql(db)
    if step is None:
        span = db.value(f"SELECT max(time) - min(time) FROM segments WHERE {condition}", *parameters) or 0
        step = next((name for name, (length, _) in _STEPS.items() if span < _MOST_PERIODS * length), "year")
    length, period = _STEPS[step]
    lineage = Lineage(db)
    merged: dict[tuple[str, int | None, str | None], list[tuple[float, int]]] = defaultdict(list)
    for start, topic, source, seconds, count in db.query(
        f"SELECT {period} AS period, topic, source, sum(airtime), count(*) FROM segments "
        f"WHERE {condition} AND period IS NOT NULL GROUP BY period, topic, source ORDER BY period",
        *parameters,
    ):
        merged[start, lineage.heir(topic), source].append((seconds, count))
    rows = []
    for (start, topic, source), parts in merged.items():
        seconds, count = map(sum, zip(*parts, strict=True))
        rows.append(Share(start, topic, lineage.label(topic), source, round(seconds, 1), count))
    return Airtime(step, length, rows)
