"""Alerts on real TV: `python -m benchmarks.quality.spikes DATA [--month january]`, over all days up to its
end.
"""

from collections import Counter, defaultdict
from datetime import date

import msgspec

from benchmarks import television
from perchcast.records import Alert
from perchcast.state.store import State

_LARGEST, _LEARNING_DAYS = 10, 3


def main() -> None:
    """A label began in the period if its first clip follows the days in which the usual rates are learned."""
    given = television.arguments(__doc__)
    folder = television.archive(given.data, given.month)
    months = list(television.MONTHS)[: list(television.MONTHS).index(given.month) + 1]
    days = [day for month in months for day in television.days(given.data, month)]
    alerts = msgspec.json.decode((folder / "alerts.json").read_bytes(), type=list[Alert])
    seconds, began, subjects = Counter(), {}, defaultdict(Counter)
    with State(folder) as state:
        heirs = {row.id: row.whole for row in state.storylines.after(-1, -1)}
        for segment, clip, shared in television.in_clips(state, days):
            seconds[clip.label] += shared
            began.setdefault(clip.label, today := clip.row["time"][:10])
            names = state.names.of([segment.segment]).get(segment.segment, [])
            line = state.stories.standings([segment.story])[segment.story].storyline
            for key in [line, *(each.name for each in names if each.mentions > 1)]:
                subjects[key, today][clip.label] += shared

    def label_of(alert: Alert) -> str | None:
        """That of most of the day's segments which have its storyline or its name."""
        key = heirs.get(int(alert.key)) if alert.kind == "storyline" else alert.key
        return next(iter(dict(subjects[key, alert.time[:10]].most_common(1))), None)

    first_day = min(began.values())
    new = [label for label, _ in seconds.most_common() if _days(first_day, began[label]) >= _LEARNING_DAYS]
    for label in new[:_LARGEST]:
        delays = [_days(began[label], each.time[:10]) for each in alerts if label_of(each) == label]
        print(f"{label}, from {began[label]}: first alert on day {min(delays) + 1 if delays else None}")
    by_day = Counter(each.time[:10] for each in alerts)
    print(
        f"{len(alerts)} alerts in {len({day.transcript.time[:10] for day in days})} "
        f"days, at most {max(by_day.values())} a day"
    )
    print(dict(Counter(each.kind for each in alerts)), [each.text for each in alerts if each.kind == "watch"])


def _days(first: str, last: str) -> int:
    return (date.fromisoformat(last) - date.fromisoformat(first)).days


if __name__ == "__main__":
    main()
