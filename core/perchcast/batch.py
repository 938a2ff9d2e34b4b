"""Drive the engine over a finite input, with no broker."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice

import numpy as np
from threadpoolctl import threadpool_limits

from perchcast.codes.coresets import WORDS_AT_ONCE, coreset
from perchcast.engine import Engine
from perchcast.errors import PerchcastError, Unusable
from perchcast.records import Assignment, Record
from perchcast.state.identity import CLUSTER
from perchcast.state.segments import StoredSegment, select_segments
from perchcast.text.transcript import Transcript
from perchcast.topics.reclustering import recluster
from perchcast.vectors.embedded import Embedded
from perchcast.vectors.embedder import Embedder

_BATCH_CHARACTERS = 60_000  # enough windows to sort by length, and about a second's work
_BATCH_TRANSCRIPTS = 500
_BATCHES_AHEAD = 3  # keeps the model busy through a re-clustering


def served(
    embedder: Embedder, transcripts: Iterable[Transcript], refuse: Callable[[str, str], None]
) -> Iterator[Transcript]:
    """The transcripts that the embedder can take. `refuse` hears each other one's id, and why."""
    for transcript in transcripts:
        try:
            embedder.check(transcript)
        except Unusable as error:
            refuse(transcript.id, str(error))
        else:
            yield transcript


def embed_ahead(embedder: Embedder, transcripts: Iterable[Transcript]) -> Iterator[Embedded]:
    """Embed the next batches while the caller works on this one. The model needs the cores more than BLAS."""
    with ThreadPoolExecutor(2) as pool, threadpool_limits(1, "blas"):
        ahead: deque[Future[list[Embedded]]] = deque()
        for batch in _batches(transcripts):
            ahead.append(pool.submit(embedder.embed, batch))
            if len(ahead) > _BATCHES_AHEAD:
                yield from ahead.popleft().result()
        while ahead:
            yield from ahead.popleft().result()


def _batches(transcripts: Iterable[Transcript]) -> Iterator[list[Transcript]]:
    batch, characters = [], 0
    for transcript in transcripts:
        batch.append(transcript)
        characters += len(transcript.full_text)
        if characters >= _BATCH_CHARACTERS or len(batch) >= _BATCH_TRANSCRIPTS:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch


def with_coresets(engine: Engine, items: Iterable[Embedded]) -> Iterator[Embedded]:
    """Pass transcripts on, each part of the archive after its coreset has been planted in the tree."""
    waiting, words = [], []
    for item in chain(items, [None]):
        if item is not None:
            waiting.append(item)
            words += item.words
        if item is None or len(words) >= WORDS_AT_ONCE:
            if words:
                engine.plant(
                    *coreset(np.concatenate([each.vectors for each in waiting]), words, engine.settings.seed)
                )
            yield from waiting
            waiting, words = [], []


def feed(engine: Engine, items: Iterable[Embedded]) -> Iterator[tuple[Embedded | None, list[Record]]]:
    """Add each transcript and give its records. Re-clusterings go by count alone, so that a run repeats."""
    if engine.db.note(CLUSTER) is not None:
        raise PerchcastError(
            f"{engine.db.folder} belongs to a Kafka deployment, and only `serve` may grow it; publish instead"
        )
    for item in items:
        yield item, engine.add([item])
        if engine.schedule.periods >= 1:
            yield None, renew(engine)
    engine.db.commit()


def renew(engine: Engine) -> list[Record]:
    """Re-cluster now, if anything has changed."""
    engine.db.commit()
    if not engine.schedule.waiting and not engine.settings_changed():
        return []
    records = engine.adopt(recluster(engine.db.folder, engine.settings))
    engine.db.commit()
    return records


def discover(engine: Engine, items: Iterable[Embedded], *, as_streamed: bool = False) -> Iterator[Assignment]:
    """One assignment for each id: under the final clustering, or as the service would have given it."""
    latest: dict[str, Assignment] = {}

    def keep(records: list[Record]) -> None:
        latest.update((record.id, record) for record in records if isinstance(record, Assignment))

    for item, records in feed(engine, items):
        keep(records)
        if item is not None and (name := item.transcript.id) not in latest:  # an earlier run added it
            revision = engine.db.value("SELECT revision FROM transcripts WHERE id = ?", name)
            segments = select_segments(engine.db, "WHERE id = ? ORDER BY segment", name)
            latest[name] = engine.assign(engine.unassigned(item.transcript, segments, revision), segments)
    keep([record for record in renew(engine) if isinstance(record, Assignment) and record.id in latest])
    engine.snapshot()

    def to_place(assignment: Assignment) -> list[StoredSegment]:
        if as_streamed and assignment.status != "pending":
            return []
        return select_segments(engine.db, "WHERE id = ? ORDER BY segment", assignment.id)

    waiting = iter(latest.values())
    while part := list(islice(waiting, _BATCH_TRANSCRIPTS)):
        yield from engine.assign_all([(assignment, to_place(assignment)) for assignment in part])
