"""Start `perchcast` by forking a warm interpreter. Imports take seconds, and a run may need 100 starts."""

import multiprocessing
import os
import subprocess
import sys
from collections.abc import Callable
from multiprocessing.connection import Connection

SESSION_SECONDS = 6  # the least that a broker allows; a killed worker keeps its partitions this long
_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(["harness.warming"])


class Forked:
    """As much of `Popen` as the harness uses. `prepare` runs in the new process, before the command."""

    def __init__(
        self, arguments: list[str], environment: dict[str, str], prepare: Callable[[], None] | None = None
    ) -> None:
        reader, writer = _CONTEXT.Pipe(duplex=False)
        self._process = _CONTEXT.Process(target=_main, args=(arguments, environment, writer, prepare))
        self._process.start()
        with reader, writer:
            self.pid, self.stderr = self._process.pid, os.fdopen(os.dup(reader.fileno()))

    def poll(self) -> int | None:
        return self._process.exitcode

    def wait(self, timeout: float | None = None) -> int:
        self._process.join(timeout)
        if self.poll() is None:
            raise subprocess.TimeoutExpired("perchcast", timeout)
        return self.poll()

    def send_signal(self, number: int) -> None:
        if self.poll() is None:
            os.kill(self.pid, number)


def _main(
    arguments: list[str], environment: dict[str, str], stderr: Connection, prepare: Callable[[], None] | None
) -> None:
    from perchcast_stream.cli import main
    from perchcast_stream.embed import driver
    from perchcast_stream.writer import reclusterer

    with stderr:
        os.dup2(stderr.fileno(), sys.stderr.fileno())
    os.environ.update(environment)
    sys.argv = ["perchcast", *arguments]
    reclusterer.START_METHOD = "fork"  # for the same reason; the child starts before the state is opened
    driver._SESSION_MS = SESSION_SECONDS * 1000
    if prepare:
        prepare()
    main()
