"""Set aside a message that makes the engine fail, so that it does not fail again at every start."""

import contextlib
import logging
import sqlite3
from collections.abc import Iterator

from perchcast.errors import PerchcastError
from perchcast.records import Origin
from perchcast.state.database import is_damage

log = logging.getLogger(__name__)

_MOST_FAILURES = 5  # in a row; past that, the fault is not the messages'


class EngineFailed(Exception):
    """The engine may be half way through a message, so it must be dropped."""


class Quarantine:
    """The messages on which the engine failed. It outlasts the engine, so that the next one rejects them."""

    def __init__(self) -> None:
        self.causes: dict[Origin, str] = {}
        self._in_a_row = 0

    @contextlib.contextmanager
    def blaming(self, origin: Origin) -> Iterator[None]:
        """Note a failure within this block as the message's, and raise `EngineFailed`."""
        try:
            yield
        except (sqlite3.OperationalError, OSError, MemoryError):  # the machine's fault, and not the message's
            raise
        except Exception as error:
            if is_damage(error):
                raise
            self._in_a_row += 1
            if self._in_a_row > _MOST_FAILURES:
                raise PerchcastError(f"the engine fails on one message after another ({error!r})") from error
            log.error("The engine failed on %s, which is rejected", origin, exc_info=error)
            self.causes[origin] = f"{type(error).__name__}: {error}"
            raise EngineFailed from error
        self._in_a_row = 0
