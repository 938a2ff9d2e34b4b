"""Set aside a message that makes the engine fail, so that it does not fail again at every start."""

import contextlib
import logging
import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Sequence

from perchcast.errors import PerchcastError
from perchcast.records import Origin
from perchcast.state.database import is_damage

log = logging.getLogger(__name__)

_TRIES = 2
_MOST_FAILURES = 5  # rejections in a row; past that, the fault is not the messages'


class EngineFailed(Exception):
    """The engine may be half way through a message, so it must be dropped."""


class Quarantine:
    """The messages on which the engine failed. It outlasts the engine, so that the next one can try again.

    A failure makes suspects of its whole batch. One is rejected when a fresh engine fails on it alone.
    """

    def __init__(self) -> None:
        self._failures: dict[Origin, list[str]] = defaultdict(list)
        self._in_a_row = 0

    def verdict(self, origin: Origin) -> str | None:
        """Why a message is to be rejected, if it is."""
        causes = self._failures.get(origin, [])
        return causes[-1] if len(causes) >= _TRIES else None

    def is_suspect(self, origin: Origin) -> bool:
        return origin in self._failures

    def succeeded(self) -> None:
        self._in_a_row = 0

    @contextlib.contextmanager
    def blaming(self, origins: Sequence[Origin]) -> Iterator[None]:
        """Note a failure within this block as these messages', and raise `EngineFailed`."""
        try:
            yield
        except (sqlite3.OperationalError, OSError, MemoryError, ImportError, PerchcastError):
            raise  # the fault of the machine or of the installation, and not of the message
        except Exception as error:
            if is_damage(error):
                raise
            for origin in origins:
                self._failures[origin].append(f"{type(error).__name__}: {error}")
            self._in_a_row += self.verdict(origin) is not None
            if self._in_a_row > _MOST_FAILURES:
                raise PerchcastError(f"the engine fails on one message after another ({error!r})") from error
            fate = "rejected" if self.verdict(origin) else "tried again"
            log.error("The engine failed on %s, which is %s", origin, fate, exc_info=error)
            raise EngineFailed from error
