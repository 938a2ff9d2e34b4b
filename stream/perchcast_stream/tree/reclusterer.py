"""Re-cluster in a child process, where neither the GIL nor a crash can hold up the stream."""

import asyncio
import logging
import multiprocessing
import os
import signal
import threading
import time
import traceback
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Literal

from threadpoolctl import threadpool_limits

from perchcast.errors import PerchcastError
from perchcast.settings import Settings
from perchcast.topics.generation import Generation
from perchcast.topics.reclustering import recluster
from perchcast_stream.metrics import TreeMetrics

log = logging.getLogger(__name__)

START_METHOD: Literal["spawn"] = "spawn"  # the service has threads, which a fork would not take along
_NICENESS = 5  # a quarter of a contested core: it yields to the stream, which in a backlog waits for it
_RETRY_SECONDS, _LONGEST_RETRY_SECONDS = 5, 300


class Reclusterer:
    """One child serves every re-clustering, since starting one takes longer than most of them do."""

    def __init__(self, folder: Path, settings: Settings, metrics: TreeMetrics) -> None:
        self._arguments, self._metrics = (folder, settings), metrics
        self._job: asyncio.Task[Generation | None] | None = None
        self._failures, self._not_before = 0, 0.0
        self._spawn()

    @property
    def running(self) -> bool:
        """Whether there is a result to wait for, or to collect."""
        return self._job is not None

    @property
    def available(self) -> bool:
        """False while one runs, and for a while after a failure."""
        return not self.running and time.monotonic() >= self._not_before

    def start(self) -> None:
        """Begin on the state's last commit."""
        if not self._child.is_alive():
            self._spawn()
        self._metrics.reclustering_running.set(1)
        self._job = asyncio.create_task(asyncio.to_thread(self._ask))

    async def wait(self, seconds: float) -> None:
        if self._job:
            await asyncio.wait([self._job], timeout=seconds)

    def collect(self) -> list[Generation | None]:
        """The result, if one has come. A failure is logged, and the stream goes on with the old topics."""
        if self._job is None or not self._job.done():
            return []
        job, self._job = self._job, None
        self._metrics.reclustering_running.set(0)
        error = job.exception()
        self._failures = self._failures + 1 if error else 0
        self._metrics.reclusterings.labels("failure" if error else "success").inc()
        self._metrics.reclustering_failures.set(self._failures)
        if error:
            pause = min(_RETRY_SECONDS * 2 ** (self._failures - 1), _LONGEST_RETRY_SECONDS)
            self._not_before = time.monotonic() + pause
            log.error("Re-clustering failed, and is tried again in %d s: %s", pause, error)
            return []
        return [job.result()]

    def close(self) -> None:
        if self._job:
            self._job.cancel()
        self._metrics.reclustering_running.set(0)
        self._child.kill()
        self._child.join()

    def _spawn(self) -> None:
        context = multiprocessing.get_context(START_METHOD)
        self._pipe, far_end = context.Pipe()
        self._child = context.Process(target=_serve, args=(far_end, *self._arguments), daemon=True)
        self._child.start()
        far_end.close()

    def _ask(self) -> Generation | None:
        try:
            self._pipe.send(None)
            result, seconds = self._pipe.recv()
        except (EOFError, OSError):
            raise PerchcastError("its process died; if memory is short, lower --sample") from None
        if isinstance(result, str):
            raise PerchcastError(result)
        self._metrics.reclustering_seconds.set(seconds)
        return result


def _serve(pipe: Connection, folder: Path, settings: Settings) -> None:
    for number in (signal.SIGINT, signal.SIGTERM):  # sent to the whole group, they are the parent's to act on
        signal.signal(number, signal.SIG_IGN)
    if hasattr(os, "nice"):
        os.nice(_NICENESS)
    threading.Thread(target=_die_with_parent, daemon=True).start()
    try:
        while True:
            pipe.recv()
            started = time.perf_counter()
            pipe.send((_attempt(folder, settings), time.perf_counter() - started))
    except (EOFError, OSError):
        return


def _attempt(folder: Path, settings: Settings) -> Generation | str | None:
    try:
        with threadpool_limits(1):
            return recluster(folder, settings)
    except PerchcastError as error:
        return str(error)
    except Exception:
        return traceback.format_exc()


def _die_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
    os._exit(0)
