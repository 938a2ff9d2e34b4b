"""`perchcast`, with trip wires at its most delicate moments, and with one guard taken out on request.

A file `<pid>.<moment>` arms a wire. It holds the signal that the process then sends itself.
"""

import os
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from harness.forking import SESSION_SECONDS, Forked

GUARDS = ("chains", "journal")
KEEP_TOPICS = "keep topics"  # while this file exists, no re-clustering is due
_FOLDER = Path()


def launcher(folder: Path, without: str | None = None) -> Callable:
    """Starts processes whose wires are armed in this folder."""
    return partial(Forked, prepare=partial(_prepare, folder, without))


def _prepare(folder: Path, without: str | None) -> None:
    global _FOLDER
    _FOLDER = folder
    if "embed" in sys.argv:
        _wire_the_worker()
    else:
        _wire_the_writer(without)


def wire(folder: Path, pid: int, moment: str) -> Path:
    return folder / f"{pid}.{moment}"


def _armed(moment: str) -> bool:
    return wire(_FOLDER, os.getpid(), moment).exists()


def _trip(moment: str) -> None:
    try:
        number = int((file := wire(_FOLDER, os.getpid(), moment)).read_text())
    except (FileNotFoundError, ValueError):
        return
    file.unlink()
    os.kill(os.getpid(), number)


def _around(owner: object, name: str) -> Callable:
    """Replace a function with one that is given the original as its first argument."""

    def replace(wrapper: Callable) -> None:
        original = getattr(owner, name)
        setattr(owner, name, lambda *arguments, **more: wrapper(original, *arguments, **more))

    return replace


def _wire_the_writer(without: str | None) -> None:
    from aiokafka import AIOKafkaProducer

    from perchcast.state import snapshots
    from perchcast.topics import schedule
    from perchcast_stream.writer import (
        chains,
        checkpoints,
        election,
        journal,
        reclusterer,
        transactions,
        upkeep,
    )

    upkeep.SNAPSHOT_SECONDS, election._SESSION_MS = 5, SESSION_SECONDS * 1000
    publishing = False

    @_around(transactions.Transactions, "commit")
    async def _(commit, self, outputs, *rest):
        nonlocal publishing
        publishing = any(part in ("codes", "rejected") for part, *_ in outputs)
        await commit(self, outputs, *rest)
        publishing = False

    @_around(AIOKafkaProducer, "commit_transaction")
    async def _(commit_transaction, self):
        if publishing:
            _trip("commit")
        await commit_transaction(self)
        if publishing:
            _trip("store")

    @_around(snapshots, "save_file")
    def _(save_file, arrays, path, *rest):
        save_file(arrays, path, *rest)
        if _armed("snapshot"):
            os.truncate(path, path.stat().st_size // 2)
            _trip("snapshot")

    @_around(schedule.Schedule, "_is_due")
    def _(due, self, flow):
        return (due(self, flow) and not (_FOLDER / KEEP_TOPICS).exists()) or _armed("reclustering")

    @_around(reclusterer.Reclusterer, "collect")
    def _(collect, self, on_failure):
        if self._job:
            _trip("reclustering")
        return collect(self, on_failure)

    @_around(upkeep, "is_due")
    def _(due, *arguments):
        return due(*arguments) or _armed("checkpoint") or _armed("cut")

    @_around(checkpoints.Checkpoints, "upload")
    async def _(upload, self):
        manifest = await upload(self)
        _trip("checkpoint")
        return manifest

    @_around(checkpoints.Checkpoints, "cut_behind")
    async def _(cut_behind, self, manifest):
        _trip("cut")
        await cut_behind(self, manifest)

    if without == "chains":
        chains.Chains._is_replay = lambda *_: False
    if without == "journal":

        @_around(journal, "replay")
        async def _(*_):
            return 0


def _wire_the_worker() -> None:
    from perchcast_stream.embed.stage import EmbedStage
    from perchcast_stream.envelopes import Envelope

    @_around(Envelope, "records")
    def _(records, self):
        yield from (chunks := list(records(self)))
        if len(chunks) > 1:  # all but the last have been delivered
            _trip("chunks")

    @_around(EmbedStage, "_send")
    async def _(send, self, producer, envelopes):
        await send(self, producer, envelopes)
        if any(each.link.kind == "refusal" for each in envelopes):  # the engine would hide a plain repeat
            _trip("delivered")
