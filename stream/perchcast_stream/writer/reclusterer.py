"""Re-cluster in a child process, where neither the GIL nor a crash can hold up the stream."""

import asyncio
import logging
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from typing import Literal

from threadpoolctl import threadpool_limits

from perchcast.errors import PerchcastError
from perchcast.topics.reclustering import Generation
from perchcast_stream.metrics.series import TreeMetrics

log = logging.getLogger(__name__)

START_METHOD: Literal["spawn"] = "spawn"  # the service has threads, which a fork would not take along
_NICENESS = 5  # a quarter of a contested core: it yields to the stream, which in a backlog waits for it

Job = Callable[[], Generation]


class Reclusterer:
    """One child serves every re-clustering, since starting one takes longer than most of them do."""

    def __init__(self, metrics: TreeMetrics) -> None:
        self._metrics, self._pool = metrics, _new_pool()
        self._job: asyncio.Future[tuple[Generation, float]] | None = None

    def start(self, job: Job) -> None:
        """Begin on the state's last commit."""
        self._metrics.reclustering_running.set(1)
        try:
            started = self._pool.submit(_attempt, job)
        except BrokenExecutor:
            self._pool = _new_pool()
            started = self._pool.submit(_attempt, job)
        self._job = asyncio.wrap_future(started)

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
            cause = (
                "its process died; if memory is short, lower --sample"
                if isinstance(error, BrokenExecutor)
                else error
            )
            bug = None if isinstance(error, BrokenExecutor | PerchcastError) else error
            log.error(
                "Re-clustering failed, and is tried again in %d s: %s", on_failure(), cause, exc_info=bug
            )
            return None
        generation, seconds = job.result()
        self._metrics.reclustering_failures.set(0)
        self._metrics.reclustering_seconds.set(seconds)
        return generation

    def close(self) -> None:
        if self._job:
            self._job.cancel()
        self._metrics.reclustering_running.set(0)
        for child in multiprocessing.active_children():  # the pool would wait for its job
            child.kill()
        self._pool.shutdown()


def _new_pool() -> ProcessPoolExecutor:
    pool = ProcessPoolExecutor(1, multiprocessing.get_context(START_METHOD), _prepare_child)
    pool.submit(os.getpid)  # starts the child now, so that the first topics need not wait for its imports
    return pool


def _prepare_child() -> None:
    for number in (signal.SIGINT, signal.SIGTERM):  # sent to the whole group, they are the parent's to act on
        signal.signal(number, signal.SIG_IGN)
    if hasattr(os, "nice"):
        os.nice(_NICENESS)
    threading.Thread(target=_die_with_parent, daemon=True).start()


def _attempt(job: Job) -> tuple[Generation, float]:
    started = time.perf_counter()
    with threadpool_limits(1):
        return job(), time.perf_counter() - started


def _die_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
    os._exit(0)
