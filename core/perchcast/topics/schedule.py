"""When to re-cluster."""

import time

from perchcast.settings import Settings

_FIRST_SEGMENTS = 200
_FIRST_SECONDS = 5


class Schedule:
    """By count and by time. While the sample is small, each half again of it is worth a new generation."""

    def __init__(self, settings: Settings, sampled: int, waiting: int) -> None:
        self._settings = settings
        self.restart(sampled, waiting)

    def restart(self, sampled: int, waiting: int) -> None:
        """A generation was made from `sampled` segments, and `waiting` have come since."""
        self._sampled, self._waiting, self._since = sampled, waiting, time.monotonic()

    def count(self, segments: int) -> None:
        """More segments have come."""
        if not self._sampled and not self._waiting:
            self._since = time.monotonic()
        self._waiting += segments

    @property
    def periods(self) -> float:
        """How many times over the count has been reached."""
        return self._waiting / min(self._settings.recluster_every, max(_FIRST_SEGMENTS, self._sampled // 2))

    @property
    def timed_out(self) -> bool:
        """Whether something has waited too long. Young topics are poor, so they are renewed sooner."""
        patience = min(_FIRST_SECONDS if self.young else float("inf"), self._settings.recluster_seconds)
        return self._waiting > 0 and time.monotonic() - self._since >= patience

    @property
    def young(self) -> bool:
        """Whether the topics rest on few segments, and half as many again have come."""
        return self._sampled < min(_FIRST_SEGMENTS, 2 * self._waiting)

    @property
    def waiting(self) -> int:
        """The segments that no generation has seen."""
        return self._waiting
