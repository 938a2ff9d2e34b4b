"""Decide whether to take input, re-cluster or wait."""

import enum
import time

from perchcast.settings import Settings

# Topics from 200 segments score up to 0.08 lower than those from 1,400. So while a backlog flows in, the
# first generation waits for more; a pause or a trickle gets it sooner.
_FIRST_SEGMENTS = 1000
_FEW_SEGMENTS = 200
_PAUSE_SECONDS, _YOUNG_SECONDS = 3, 30
_RETRY_SECONDS, _LONGEST_RETRY_SECONDS = 5, 300


class Flow(enum.Enum):
    """What the caller knows of its input."""

    LIVE = "It never ends. Re-clustering goes by count and by time, beside the input."
    BACKLOG = "As LIVE, while more input is known to be on its way. A pause is then no pause."
    FINITE = "It will end. Re-clustering goes by count alone and the input waits, so that a run repeats."
    PAUSED = "A finite input has stopped, and more may follow."
    ENDED = "A finite input has ended."


class Action(enum.Enum):
    TAKE = "Take input, if there is any."
    RECLUSTER = "Start a re-clustering."
    WAIT = "Wait for a re-clustering."


def is_provisional(sampled: float, settings: Settings) -> bool:
    """Whether topics rest on fewer segments than a backlog's first ones would."""
    return sampled < min(_FIRST_SEGMENTS, settings.sample)


class Schedule:
    """While the sample is small, re-cluster whenever it has grown by 50%.

    `waiting` segments have come since the current generation was made from `sampled` ones. It is
    `outdated` if that was done with other settings.
    """

    def __init__(self, settings: Settings, *, sampled: int, waiting: int, outdated: bool = False) -> None:
        self._settings = settings
        self._heard = time.monotonic()
        self.restart(sampled, waiting)
        self._outdated = outdated

    def next_action(self, flow: Flow) -> Action:
        if self._running:
            # In a backlog, input waits for the topics, which would otherwise describe only its start.
            return Action.TAKE if flow in (Flow.LIVE, Flow.BACKLOG) and self._periods < 2 else Action.WAIT
        if time.monotonic() < self._not_before:  # a re-clustering that keeps failing stops no input
            return Action.WAIT if flow is Flow.ENDED else Action.TAKE
        return Action.RECLUSTER if self._is_due(flow) else Action.TAKE

    @property
    def is_provisional(self) -> bool:
        return self._sampled > 0 and is_provisional(self._sampled, self._settings)

    def count(self, segments: int) -> None:
        """More segments have come."""
        self._heard = time.monotonic()
        if not self._sampled and not self._waiting:
            self._since = self._heard
        self._waiting += segments

    def outdate(self) -> None:
        """Something that the current generation was made from has been changed."""
        self._outdated = True

    def started(self) -> None:
        """A re-clustering has begun."""
        self._running, self._outdated = True, False

    def failed(self) -> float:
        """It gave no result. Returns the seconds until the next try."""
        self._failures += 1
        pause = min(_RETRY_SECONDS * 2 ** (self._failures - 1), _LONGEST_RETRY_SECONDS)
        self._running, self._outdated, self._not_before = False, True, time.monotonic() + pause
        return pause

    def restart(self, sampled: int, waiting: int, *, turned: bool = False) -> None:
        """It gave a new generation. If the stream has just `turned`, each doubling of the sample is due."""
        self._turned = turned and sampled > 0
        self._sampled, self._waiting, self._since = sampled, waiting, time.monotonic()
        self._running, self._failures, self._not_before = False, 0, 0.0

    def _is_due(self, flow: Flow) -> bool:
        match flow:
            case Flow.LIVE:
                return self._is_due(Flow.BACKLOG) or (self._young and self._has_settled)
            case Flow.BACKLOG:
                return self._periods >= 1 or self._timed_out or self._outdated
            case Flow.FINITE:
                return self._periods >= 1
            case Flow.PAUSED:
                return self._young or self._outdated
            case Flow.ENDED:
                return self._waiting > 0 or self._outdated

    @property
    def _periods(self) -> float:
        """How many times over the count has been reached."""
        enough = max(_FEW_SEGMENTS, self._sampled // 2)
        if not self._sampled:  # beyond the sample, segments would get topics that were not made from them
            enough = min(_FIRST_SEGMENTS, self._settings.sample)
        elif self._turned:
            enough = min(enough, self._sampled)
        return self._waiting / min(self._settings.recluster_every, enough)

    @property
    def _timed_out(self) -> bool:
        return self._waiting > 0 and time.monotonic() - self._since >= self._settings.recluster_seconds

    @property
    def _has_settled(self) -> bool:
        """Whether the input has paused, or is a trickle. Young topics are poor, so they are renewed then."""
        now = time.monotonic()
        return now - self._heard >= _PAUSE_SECONDS or now - self._since >= _YOUNG_SECONDS

    @property
    def _young(self) -> bool:
        """Whether the topics rest on few segments, and half as many again have come."""
        return self._sampled < min(_FEW_SEGMENTS, 2 * self._waiting)
