"""When to re-cluster."""

import time

from perchcast.settings import Settings

# An assignment is final, and topics from 200 segments score up to 0.08 lower than those from 1,400. So
# while a backlog flows in, the first generation waits for more; a pause or a trickle gets it sooner.
_FIRST_SEGMENTS = 1000
_FEW_SEGMENTS = 200
_PAUSE_SECONDS, _YOUNG_SECONDS = 3, 30


class Schedule:
    """By count and by time. While the sample is small, each half again of it is worth a new generation."""

    def __init__(self, settings: Settings, sampled: int, waiting: int) -> None:
        self._settings = settings
        self._heard = time.monotonic()
        self.restart(sampled, waiting)

    def restart(self, sampled: int, waiting: int) -> None:
        """A generation was made from `sampled` segments, and `waiting` have come since."""
        self._sampled, self._waiting, self._since = sampled, waiting, time.monotonic()

    def count(self, segments: int) -> None:
        """More segments have come."""
        self._heard = time.monotonic()
        if not self._sampled and not self._waiting:
            self._since = self._heard
        self._waiting += segments

    @property
    def periods(self) -> float:
        """How many times over the count has been reached."""
        enough = max(_FEW_SEGMENTS, self._sampled // 2) if self._sampled else _FIRST_SEGMENTS
        return self._waiting / min(self._settings.recluster_every, enough)

    @property
    def timed_out(self) -> bool:
        """Whether something has waited too long. Young topics are poor, so they are renewed sooner."""
        waited, paused = time.monotonic() - self._since, time.monotonic() - self._heard
        if self.young and (paused >= _PAUSE_SECONDS or waited >= _YOUNG_SECONDS):
            return True
        return self._waiting > 0 and waited >= self._settings.recluster_seconds

    @property
    def young(self) -> bool:
        """Whether the topics rest on few segments, and half as many again have come."""
        return self._sampled < min(_FEW_SEGMENTS, 2 * self._waiting)

    @property
    def waiting(self) -> int:
        """The segments that no generation has seen."""
        return self._waiting
