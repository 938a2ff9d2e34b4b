"""Past alerts, in words."""

from datetime import date

from perchcast.records import Alert
from perchcast.state.alerts import AlertRow
from perchcast.state.identity import identity
from perchcast.state.selection import Selection
from perchcast.state.store import State
from perchcast.text.clock import moment


def past_alerts(state: State, period: Selection, limit: int) -> list[Alert]:
    """The latest first."""
    return [alert_record(state, row) for row in state.alerts.between(period.since, period.until, limit)]


def alert_record(state: State, row: AlertRow) -> Alert:
    """A storyline has the name that it has now, since an earlier one may quote erased text."""
    title, day = row.key, date.fromisoformat(state.zone.date(row.time))
    if row.kind == "storyline":
        line = state.storylines.get(int(row.key))
        title = (line and state.storylines[line.whole].title) or f"Storyline {row.key}"
    return Alert(
        tree_id=identity(state).tree_id,
        kind=row.kind,
        key=row.key,
        time=moment(row.time),
        count=row.count,
        usual=round(row.usual, 2),
        text=f"{title}: in {row.count} segments of the news on {day.day} {day:%B}, "
        f"where {row.usual:.1f} would be usual",
    )
