"""Fit entries into messages that a receiver takes."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

from prometheus_client import CollectorRegistry, Counter

from perchcast_stream.notify.messages import Entry, message
from perchcast_stream.notify.receivers import Receiver
from perchcast_stream.notify.sending import Failure, Message

log = logging.getLogger(__name__)

_MOST_ENTRIES, _MOST_MESSAGES = 20, 10  # in one message; for one burst, whose other entries are only counted

REGISTRY = CollectorRegistry()
_MESSAGES = Counter(
    "perchcast_notify_messages_total",
    "Messages that a receiver took, by its line.",
    ["receiver"],
    registry=REGISTRY,
)
_FAILURES = Counter(
    "perchcast_notify_failures_total",
    "Attempts that failed as the receiver was down or refused them, and messages dropped after that.",
    ["receiver", "kind"],
    registry=REGISTRY,
)


class Down(Exception):
    """The receiver takes nothing just now."""


class Poster:
    """It has a thread of its own, so that a receiver which hangs delays no other."""

    def __init__(self, receiver: Receiver) -> None:
        self._receiver, self._thread = receiver, ThreadPoolExecutor(1, "notify")
        self._taken = _MESSAGES.labels(receiver.line)
        self._failed = {
            kind: _FAILURES.labels(receiver.line, kind) for kind in ("down", "refused", "dropped")
        }

    async def post(self, title: Callable[[int], str], entries: Sequence[Entry]) -> AsyncIterator[int]:
        """Gives how many more entries are done with, after each message. `title` is told how many it covers.

        After a refusal it tries half as many entries, and at last a message that only counts one.
        """
        quoted, messages = _MOST_ENTRIES, 1
        while entries:
            covered = len(entries) if messages == _MOST_MESSAGES else max(1, min(quoted, len(entries)))
            shown = list(entries[: min(quoted, covered)])
            rest = [Entry([f"{covered - len(shown):,} not shown here; the page lists all."])]
            text = message(
                title(covered), shown + rest if covered > len(shown) else shown, self._receiver.form
            )
            if shown and not self._receiver.fits(text):
                quoted = len(shown) - 1
            elif (failure := await self.send(text)) and shown:
                quoted = len(shown) // 2
            elif (
                failure and failure.kind == "doubtful"
            ):  # it refuses even this, so the fault is not the text's
                raise Down
            else:
                if failure:
                    self._failed["dropped"].inc()
                    log.error(
                        "Receiver %d refuses even the shortest form, so that is dropped", self._receiver.line
                    )
                yield covered
                entries, messages = entries[covered:], messages + 1
                quoted = quoted or _MOST_ENTRIES

    async def send(self, text: Message) -> Failure | None:
        """Raises `Down`, or gives the refusal."""
        failure = await asyncio.get_running_loop().run_in_executor(self._thread, self._receiver.send, text)
        if failure is None:
            self._taken.inc()
            return None
        log.warning("Receiver %d did not take a message: %s", self._receiver.line, failure.cause)
        self._failed["down" if failure.kind == "down" else "refused"].inc()
        if failure.kind == "down":
            raise Down
        return failure
