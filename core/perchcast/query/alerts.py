"""Past alerts, in words."""

from datetime import date
from itertools import islice

from perchcast.records import Alert
from perchcast.state.alerts import AlertRow
from perchcast.state.identity import identity
from perchcast.state.selection import Selection
from perchcast.state.store import State
from perchcast.text.clock import moment


def past_alerts(state: State, selection: Selection, limit: int) -> list[Alert]:
    """Those whose subject has a selected segment on their day, the latest first."""
    rows = state.alerts.between(selection.since, selection.until)
    kept = (row for row in rows if selection == selection.period or _is_selected(state, row, selection))
    return [alert_record(state, row) for row in islice(kept, limit)]


def _is_selected(state: State, row: AlertRow, selection: Selection) -> bool:
    day = selection.within(state.zone.day_start(row.time), state.zone.next_day(row.time))
    if row.kind != "storyline":
        return (row.kind, row.key) in state.alerts.tally(day)
    line = state.storylines.get(int(row.key))
    return line is not None and line.whole in state.airtime.by_source_of_each(day, "storyline")


def alert_record(state: State, row: AlertRow) -> Alert:
    """A storyline has the name that it has now, since an earlier one may quote erased text."""
    title, day = row.key, date.fromisoformat(state.zone.date(row.time))
    if row.kind == "storyline":
        line = state.storylines.get(int(row.key))
        title = (line and state.storylines[line.whole].title) or f"Storyline {row.key}"
        if line and line.merged_into is not None:  # the counts were not those of the whole
            title = f"A storyline that has since joined “{title}”"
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
