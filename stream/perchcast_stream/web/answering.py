"""Run questions in threads, so that slow ones block no quick ones, and stop those that nobody waits for."""

import asyncio
import contextlib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING

from perchcast.errors import PerchcastError
from perchcast.query.filters import Filter
from perchcast.query.reader import Caches, Reader
from perchcast.text.frequencies import zipf_frequencies
from perchcast_stream.web import parameters
from perchcast_stream.web.api import Question

if TYPE_CHECKING:
    from perchcast.codes.tree import Tree
    from perchcast.vectors.embedder import Embedder

_THREADS = 3  # for quick questions, and as many for slow ones; so that readers cannot starve the stream


class Unavailable(PerchcastError):
    """The state cannot be read just now."""


class Answerer:
    """Each answer opens the database anew, because a restore may have replaced the file."""

    def __init__(self, folder: Path, tree: "Callable[[], Tree | None]", embedder: "Embedder | None") -> None:
        self._folder, self._tree, self._caches = folder, tree, Caches(self._restored_tree, embedder)
        self._pools = {
            slow: ThreadPoolExecutor(_THREADS, thread_name_prefix="query") for slow in (False, True)
        }
        zipf_frequencies(embedder.info.languages[0] if embedder else "en")  # or the first headline waits

    async def answer(self, question: Question, query: list[tuple[str, str]]) -> bytes:
        """aiohttp cancels this when the client has gone."""
        given, readers, is_cancelled = parameters.parse(query, question.parameters), list[Reader](), False

        is_slow = question.is_slow or any(getattr(given, name, None) for name in ("query", "watch"))

        def work() -> bytes:
            with contextlib.ExitStack() as stack:
                try:
                    self._restored_tree()
                    where = given if isinstance(given, Filter) else Filter()
                    readers.append(stack.enter_context(Reader.open(self._folder, where, self._caches)))
                except PerchcastError as error:
                    raise Unavailable(str(error)) from None
                return b"" if is_cancelled else question.body(readers[0], given)

        try:
            return await asyncio.get_running_loop().run_in_executor(self._pools[is_slow], work)
        except asyncio.CancelledError:
            is_cancelled = True
            for reader in readers:
                reader.state.interrupt()
            raise

    def close(self) -> None:
        for pool in self._pools.values():
            pool.shutdown(wait=False, cancel_futures=True)

    def _restored_tree(self) -> "Tree":
        if (tree := self._tree()) is None:
            raise Unavailable("the state is being restored; try again shortly")
        return tree
