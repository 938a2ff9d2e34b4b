"""Where a day begins."""

import math
from collections.abc import Iterable
from datetime import UTC, date, datetime, timedelta
from functools import cache, lru_cache
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from perchcast.errors import PerchcastError
from perchcast.text.transcript import epoch_seconds

DAY = 86_400
_STEP = 900  # every offset in use, and every change of one, falls on a quarter of an hour
_YEAR_2, _YEAR_9998 = epoch_seconds("0002-01-01"), epoch_seconds("9998-01-01")


class Zone:
    """A time zone. Times are seconds since 1970."""

    def __init__(self, name: str) -> None:
        try:
            self.name, self.info = name, ZoneInfo(name)
        except (ZoneInfoNotFoundError, ValueError, OSError):
            raise PerchcastError(
                f"there is no time zone {name[:60]!r}; write one like Europe/Berlin or UTC"
            ) from None
        self._start_of_step = lru_cache(4096)(self._day_start)
        self._offset_of_step = lru_cache(4096)(self._offset)

    def local(self, time: float) -> float:
        """The time whose reading in UTC is the reading of this one on the zone's clocks."""
        return time + self._offset_of_step(time // _STEP)

    def day_start(self, time: float) -> int:
        return self._start_of_step(time // _STEP)

    def next_day(self, time: float, days: int = 1) -> int:
        """The start of a later or an earlier day. A day has 23 to 25 hours."""
        return self.day_start(self.day_start(time) + days * DAY + DAY / 2)

    def by_day(self, timed: Iterable[tuple[float, int]]) -> dict[int, list[int]]:
        """For each day's first second, its values. The pairs of a time and a value are in order of time."""
        days, end = dict[int, list[int]](), -math.inf
        for time, value in timed:
            if time >= end:
                own, end = days.setdefault(self.day_start(time), []), self.next_day(time)
            own.append(value)
        return days

    def date(self, time: float) -> str:
        return (
            date(1970, 1, 1) + timedelta(min(max(self.local(time) // DAY, -719_162), 2_932_896))
        ).isoformat()

    def _offset(self, step: float) -> float:
        offset = datetime.fromtimestamp(min(max(step * _STEP, _YEAR_2), _YEAR_9998), self.info).utcoffset()
        return (offset or timedelta()).total_seconds()

    def _day_start(self, step: float) -> int:
        """Where clocks go back at one o'clock there are two midnights, and the first counts."""
        midnight = self.local(step * _STEP) // DAY * DAY
        reading = datetime.fromtimestamp(min(max(midnight, _YEAR_2), _YEAR_9998), UTC)
        return int(
            midnight - (self.info.utcoffset(reading.replace(tzinfo=None)) or timedelta()).total_seconds()
        )


@cache
def zone(name: str) -> Zone:
    return Zone(name)


def machine_zone() -> str:
    import tzlocal

    return tzlocal.get_localzone_name() or "UTC"
