"""Drive the engine over a finite input, with no broker."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path

import numpy as np
from msgspec.structs import replace
from threadpoolctl import threadpool_limits

from perchcast.codes.coresets import WORDS_AT_ONCE, coreset
from perchcast.commands import Command, Delete, ListEdits, ListWatches, encode_command
from perchcast.engine.arrival import embed
from perchcast.engine.pipeline import Engine
from perchcast.engine.warm_state import WarmState
from perchcast.errors import Unusable
from perchcast.query.corrections import list_edits
from perchcast.query.saved_watches import list_watches, unread
from perchcast.records import Answer, Assignment, Record
from perchcast.settings import Settings
from perchcast.state.identity import identity, require_unbound
from perchcast.state.notes import counters
from perchcast.state.store import State
from perchcast.text.transcript import Transcript
from perchcast.topics.schedule import Action, Flow
from perchcast.vectors.embedded import Embedded
from perchcast.vectors.embedder import Embedder

_BATCH_CHARACTERS = 60_000  # enough windows to sort by length, and about a second's work
_BATCH_TRANSCRIPTS = 500
_FLUSHED_AT_ONCE = 2000  # transcripts; a re-clustering mostly ends a batch sooner
_BATCHES_AHEAD = 3  # keeps the model busy through a re-clustering


def served(
    taker: Embedder | Engine, transcripts: Iterable[Transcript], refuse: Callable[[str, str], None]
) -> Iterator[Transcript]:
    """The transcripts that an embedder or an engine can take. `refuse` hears each other one's id, and why."""
    for transcript in transcripts:
        try:
            taker.check(transcript)
        except Unusable as error:
            refuse(transcript.id, str(error))
        else:
            yield transcript


def embed_ahead(embedder: Embedder, transcripts: Iterable[Transcript]) -> Iterator[Embedded]:
    """Embed the next batches while the caller works on this one. The model needs the cores more than BLAS."""
    with ThreadPoolExecutor(2) as pool, threadpool_limits(1, "blas"):
        ahead: deque[Future[list[Embedded]]] = deque()
        for batch in _batches(transcripts):
            ahead.append(pool.submit(embed, embedder, batch))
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


def feed(engine: Engine, items: Iterable[Embedded]) -> Iterator[tuple[list[str], list[Record]]]:
    """Add each transcript and give its stored ids, and the records of each batch and re-clustering."""
    require_unbound(engine.state)
    yield [], _run_background(engine)
    for number, item in enumerate(chain(items, [None]), 1):
        if item is not None:
            yield engine.take(item), []
        if (
            item is None
            or number % _FLUSHED_AT_ONCE == 0
            or engine.next_action(Flow.FINITE) is not Action.TAKE
        ):
            yield [], engine.flush()
            while engine.is_busy:
                yield [], engine.run_background_step()[0]
            yield [], renew(engine, Flow.FINITE)
    engine.state.commit()


def _run_background(engine: Engine) -> list[Record]:
    """Do all that is urgent, bring history up to the categories, and give the last step's records."""
    more = True
    while more or engine.jobs.is_categorising:
        records, more = engine.run_background_step()
        engine.state.commit()
    while engine.state.shrink():
        pass
    return records


def renew(engine: Engine, flow: Flow = Flow.ENDED) -> list[Record]:
    """Re-cluster here and now, if that is due."""
    if engine.next_action(flow) is not Action.RECLUSTER:
        return []
    engine.state.commit()
    records = engine.adopt(engine.start_reclustering()())
    engine.state.commit()
    return records


def discover(engine: Engine, items: Iterable[Embedded], *, as_streamed: bool = False) -> Iterator[Assignment]:
    """One assignment for each id: under the final clustering, or as the service would have given it.

    The state holds the same topics and categories afterwards.
    """
    streamed: dict[str, Assignment | None] = {}

    def keep(records: list[Record]) -> None:
        for record in records:
            if isinstance(record, Assignment) and record.id in streamed:
                streamed[record.id] = record if as_streamed else None

    for stored, records in feed(engine, items):
        for name in stored:
            streamed.setdefault(name)  # a duplicate gives no record
        keep(records)
    keep(renew(engine))
    finish_reading(engine)
    engine.snapshot()
    names = iter(streamed)
    while part := list(islice(names, _BATCH_TRANSCRIPTS)):
        final = {each.id: each for each in engine.assignments([name for name in part if not streamed[name]])}
        engine.state.commit()
        yield from filter(None, (streamed[name] or final.get(name) for name in part))


def apply(engine: Engine, command: Command) -> Answer:
    """Carry out a command to its end, and give its last answer."""
    require_unbound(engine.state)
    _run_background(engine)
    records = engine.apply(command)
    while True:
        engine.state.commit()
        renew(engine, Flow.PAUSED)
        if records and isinstance(answer := records[-1], Answer) and answer.finished:
            _run_background(engine)
            return answer
        records = _run_background(engine)


def finish_reading(engine: Engine, until: Callable[[], bool] = bool) -> None:
    """Let the watches by meaning score the whole archive, or stop when `until` says so."""
    while engine.is_reading and not until():
        engine.run_background_step()
        engine.state.commit()


class AtRest:
    """Edits a state that no other process is writing. It holds the state only during a call."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._warm: tuple[str, int, WarmState] | None = None

    def apply(self, command: Command) -> Answer:
        """Call `finish_reading` afterwards."""
        encode_command(command)
        with State(self._folder, upgrade=False) as state:
            answer = Answer(tree_id=identity(state).tree_id, offset=None, applied=True, message="")
            if isinstance(command, ListWatches):
                return replace(answer, watches=list_watches(state))
            if isinstance(command, ListEdits):
                with State(self._folder) as upgraded:
                    return replace(answer, edits=list_edits(upgraded))
            require_unbound(state)
        with self._engine() as engine:
            answer = apply(engine, command)
            if isinstance(command, Delete) and answer.applied:
                engine.state.compact()
            return answer

    def finish_reading(self, until: Callable[[], bool] = bool) -> None:
        with State(self._folder, upgrade=False) as state:
            if until() or not unread(state):
                return
        with self._engine() as engine:
            finish_reading(engine, until)

    @contextmanager
    def _engine(self) -> Iterator[Engine]:
        """What takes long to load is kept for the next call, unless this fails or the state is replaced."""
        with State(self._folder, write=True, check=self._warm is None) as state:
            known, held, self._warm = identity(state), self._warm, None
            is_later = held and held[0] == known.tree_id and held[1] <= counters(state.notes).revision
            warm = held[2] if held and is_later else WarmState(state)
            yield Engine(state, Settings(given=frozenset()), known.model, warm=warm)
            self._warm = known.tree_id, counters(state.notes).revision, warm


def apply_at_rest(folder: Path, command: Command) -> Answer:
    """Carry out one command to its end."""
    answer = (at_rest := AtRest(folder)).apply(command)
    if not isinstance(command, ListWatches | ListEdits):
        at_rest.finish_reading()
    return answer
