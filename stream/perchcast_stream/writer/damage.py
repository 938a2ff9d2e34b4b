"""Look for damage in a large state while the writer is already at work."""

import asyncio
import logging

from perchcast.state.store import State

log = logging.getLogger(__name__)


async def check_in_background(state: State) -> None:
    """Raises `sqlite3.DatabaseError` for damage. A state that was checked at its opening is skipped."""
    if state.checked:
        return
    with State(state.folder) as reader:
        check = asyncio.ensure_future(asyncio.to_thread(reader.check))
        try:
            await asyncio.shield(check)
        finally:
            while not check.done():  # it was cancelled, and the database must not be closed under the thread
                reader.interrupt()
                await asyncio.wait([check], timeout=0.1)
            check.exception()
    log.info("Checked %s, and found no damage", state.folder)
