"""Re-cluster in a child process, where neither the GIL nor a crash can hold up the stream."""

import asyncio
import logging
import multiprocessing
import os
import signal
import threading
import time
import traceback
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import Literal

from threadpoolctl import threadpool_limits

from perchcast.errors import PerchcastError
from perchcast.topics.reclustering import Generation
from perchcast_stream.metrics import TreeMetrics

log = logging.getLogger(__name__)

START_METHOD: Literal["spawn"] = "spawn"  # the service has threads, which a fork would not take along
_NICENESS = 5  # a quarter of a contested core: it yields to the stream, which in a backlog waits for it

Job = Callable[[], Generation]


class Reclusterer:
    """One child serves every re-clustering, since starting one takes longer than most of them do."""

    def __init__(self, metrics: TreeMetrics) -> None:
        self._metrics = metrics
        self._job: asyncio.Task[Generation] | None = None
        self._spawn()

    def start(self, job: Job) -> None:
        """Begin on the state's last commit."""
        if not self._child.is_alive():
            self._spawn()
        self._metrics.reclustering_running.set(1)
        self._job = asyncio.create_task(asyncio.to_thread(self._ask, job))

    async def wait(self, seconds: float) -> None:
        await (asyncio.wait([self._job], timeout=seconds) if self._job else asyncio.sleep(seconds))

    def collect(self, on_failure: Callable[[], float]) -> Generation | None:
        """The result, if one has come. After a failure, the stream goes on with the old topics.

        `on_failure` gives the seconds until the next try.
        """
        if self._job is None or not self._job.done():
            return None
        job, self._job = self._job, None
        self._metrics.reclustering_running.set(0)
        error = job.exception()
        self._metrics.reclusterings.labels("failure" if error else "success").inc()
        if error:
            self._metrics.reclustering_failures.inc()
            log.error("Re-clustering failed, and is tried again in %d s: %s", on_failure(), error)
            return None
        self._metrics.reclustering_failures.set(0)
        return job.result()

    def close(self) -> None:
        if self._job:
            self._job.cancel()
        self._metrics.reclustering_running.set(0)
        self._child.kill()
        self._child.join()

    def _spawn(self) -> None:
        context = multiprocessing.get_context(START_METHOD)
        self._pipe, far_end = context.Pipe()
        self._child = context.Process(target=_serve, args=(far_end,), daemon=True)
        self._child.start()
        far_end.close()

    def _ask(self, job: Job) -> Generation:
        try:
            self._pipe.send(job)
            result, seconds = self._pipe.recv()
        except (EOFError, OSError):
            raise PerchcastError("its process died; if memory is short, lower --sample") from None
        if isinstance(result, str):
            raise PerchcastError(result)
        self._metrics.reclustering_seconds.set(seconds)
        return result


def _serve(pipe: Connection) -> None:
    for number in (signal.SIGINT, signal.SIGTERM):  # sent to the whole group, they are the parent's to act on
        signal.signal(number, signal.SIG_IGN)
    if hasattr(os, "nice"):
        os.nice(_NICENESS)
    threading.Thread(target=_die_with_parent, daemon=True).start()
    try:
        while True:
            job = pipe.recv()
            started = time.perf_counter()
            pipe.send((_attempt(job), time.perf_counter() - started))
    except (EOFError, OSError):
        return


def _attempt(job: Job) -> Generation | str:
    try:
        with threadpool_limits(1):
            return job()
    except PerchcastError as error:
        return str(error)
    except Exception:
        return traceback.format_exc()


def _die_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
    os._exit(0)
