"""The period of a briefing or a report."""

import dataclasses
import time

from perchcast.query.usual import news_seconds
from perchcast.state.selection import Selection
from perchcast.state.store import State
from perchcast.text.clock import utc_datetime
from perchcast.text.transcript import epoch_seconds
from perchcast.text.zones import DAY

_FIRST_SECOND = epoch_seconds("0001-01-01")
_LATEST_TRANSCRIPTS, _USUAL_SHARE = 5, 0.25


@dataclasses.dataclass(frozen=True)
class Period:
    """A filter with both its times."""

    asked: Selection
    since: float
    until: float

    @classmethod
    def of(cls, state: State, asked: Selection) -> "Period":
        """Without `until` it ends with the latest segment, and without `since` it is a day long."""
        until = _end(state, asked) if asked.until is None else asked.until
        return cls(asked, max(until - DAY, _FIRST_SECOND) if asked.since is None else asked.since, until)

    @property
    def selection(self) -> Selection:
        return dataclasses.replace(self.asked, since=self.since, until=self.until)

    @property
    def before(self) -> Selection:
        """As long a time before it."""
        return dataclasses.replace(self.asked, since=2 * self.since - self.until, until=self.since)

    def in_words(self, state: State) -> str:
        """Such as "1 to 28 February 2025". Where it is not of whole days, with the times."""
        zone = state.zone
        if all(zone.day_start(each) == each for each in (self.since, self.until)):
            first, last = (utc_datetime(zone.local(each)) for each in (self.since, self.until - 1))
            start = f"{first.day} {first:%B} {first.year}".removesuffix(f" {last.year}").removesuffix(
                f" {last:%B}" * (first.year == last.year)
            )
            return f"{start} to " * (first.date() != last.date()) + f"{last.day} {last:%B} {last.year}"
        ends = (utc_datetime(zone.local(each)) for each in (self.since, self.until))
        return " to ".join(f"{each.day} {each:%B} {each.year}, {each:%H:%M}" for each in ends)

    def edition(self, state: State) -> str:
        """Its last day, and how many more it has. Briefings of one edition share their edits."""
        more = round((self.until - self.since) / DAY) - 1
        return state.zone.date(self.until - 1) + (f"+{more}" if more > 0 else "")

    def has_record_before(self, state: State) -> bool:
        """Whether any news was recorded in that time. If not, its figures are unknown, and not 0."""
        return bool(news_seconds(state, self.before))


def _end(state: State, asked: Selection) -> float:
    """The minute after the latest transcript. One that stands nearly alone in its day has a wrong date."""
    so_far = dataclasses.replace(asked, until=time.time())
    names = state.segments.latest_transcripts(so_far, _LATEST_TRANSCRIPTS)
    ends = [
        (max(each.time + each.airtime for each in state.segments.of(name)) // 60 + 1) * 60
        for name in names or state.segments.latest_transcripts(asked, 1)
    ]
    if not ends:
        return time.time() if asked.since is None else asked.since + DAY
    ends.sort(reverse=True)
    counts = [state.segments.count(asked.within(end - DAY, end)) for end in ends]
    is_usual = [count >= _USUAL_SHARE * max(counts) or asked.since is not None for count in counts]
    return ends[is_usual.index(True)]
