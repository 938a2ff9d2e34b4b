"""Run work side by side."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import TypeVar

_T = TypeVar("_T")


class Interrupted(Exception):
    """Trouble that should pass, after which a stage starts again from what was committed."""


async def until_first(*work: Awaitable[object]) -> None:
    """End, or fail, as the first of these does. The others are cancelled, and their clean-up is awaited."""
    tasks = list(map(asyncio.ensure_future, work))
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
    for task in done:
        task.result()


async def first_success(
    attempts: Sequence[Callable[[], Awaitable[_T]]], delay: float, passing: tuple[type[Exception], ...]
) -> _T:
    """Each attempt starts once the one before has failed in a `passing` way, or has taken this long."""
    waiting = list(attempts)
    running: set[asyncio.Future[_T]] = set()
    try:
        while True:
            if waiting:
                running.add(asyncio.ensure_future(waiting.pop(0)()))
            done, running = await asyncio.wait(
                running, timeout=delay if waiting else None, return_when=asyncio.FIRST_COMPLETED
            )
            for task in sorted(done, key=lambda task: task.exception() is not None):
                if not isinstance(task.exception(), passing) or not (waiting or running):
                    return task.result()
    finally:
        for task in running:
            task.cancel()


async def to_its_end(work: Awaitable[_T], seconds: float | None = None) -> _T:
    """Even when cancelled, wait for the work to end, or for so long."""
    task = asyncio.ensure_future(work)
    try:
        return await asyncio.shield(task)
    finally:
        await asyncio.wait([task], timeout=seconds)


async def off_loop(work: Callable[[], _T]) -> _T:
    """In a thread, to its end: the database must not be closed under it."""
    return await to_its_end(asyncio.to_thread(work))
