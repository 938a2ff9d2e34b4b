"""Set aside a message that makes the engine fail, so that it does not fail again at every start."""

import contextlib
import logging
import sqlite3
from collections import defaultdict
from collections.abc import Iterator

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

    A message is rejected only when a fresh engine has failed on it too.
    """

    def __init__(self) -> None:
        self._failures: dict[Origin, list[str]] = defaultdict(list)
        self._in_a_row = 0

    def verdict(self, origin: Origin) -> str | None:
        """Why a message is to be rejected, if it is."""
        causes = self._failures.get(origin, [])
        return causes[-1] if len(causes) >= _TRIES else None

    @contextlib.contextmanager
    def blaming(self, origin: Origin) -> Iterator[None]:
        """Note a failure within this block as the message's, and raise `EngineFailed`."""
        try:
            yield
        except (sqlite3.OperationalError, OSError, MemoryError, ImportError, PerchcastError):
            raise  # the fault of the machine or of the installation, and not of the message
        except Exception as error:
            if is_damage(error):
                raise
            self._failures[origin].append(f"{type(error).__name__}: {error}")
            self._in_a_row += self.verdict(origin) is not None
            if self._in_a_row > _MOST_FAILURES:
                raise PerchcastError(f"the engine fails on one message after another ({error!r})") from error
            fate = "rejected" if self.verdict(origin) else "tried again"
            log.error("The engine failed on %s, which is %s", origin, fate, exc_info=error)
            raise EngineFailed from error
        self._in_a_row = 0
