"""The one pipeline behind the service, the command line and the Python API."""

import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import compress, count, zip_longest

import numpy as np

from perchcast.codes.arrays import NONE, Nodes, Point
from perchcast.commands import Command, Configure
from perchcast.engine.airings import require_not_erased
from perchcast.engine.archive import Archive
from perchcast.engine.arrival import pieces_of, prepare, segment_rows
from perchcast.engine.assigner import Assigner
from perchcast.engine.assignments import assignment
from perchcast.engine.batch import Batch
from perchcast.engine.editing import Editor
from perchcast.engine.group_edits import GroupEditor
from perchcast.engine.groups import GroupStore
from perchcast.engine.jobs import Jobs
from perchcast.engine.outbox import Outbox
from perchcast.engine.publishing import Publisher
from perchcast.engine.reclustering import recluster
from perchcast.engine.scrubbing import Scrubber
from perchcast.engine.spikes import Spikes
from perchcast.engine.stats import Meter, Stats
from perchcast.engine.topics import TopicAssigner
from perchcast.engine.upgrading import Upgrade
from perchcast.engine.warm_state import WarmState
from perchcast.engine.watches import Watches
from perchcast.query.codes import stored_code
from perchcast.records import Assignment, Code, Record, Removal
from perchcast.settings import Settings
from perchcast.state.groups import Standing
from perchcast.state.identity import SETTINGS, claim, remembered_settings
from perchcast.state.leaves import LeafRow
from perchcast.state.notes import counters
from perchcast.state.segments import SegmentRow
from perchcast.state.snapshots import save_snapshot
from perchcast.state.store import State
from perchcast.state.transcripts import TranscriptRow
from perchcast.text.languages import NO_LANGUAGE
from perchcast.text.transcript import Transcript
from perchcast.text.words import word_keys
from perchcast.text.zones import machine_zone
from perchcast.topics.reclustering import Generation
from perchcast.topics.schedule import Action, Flow
from perchcast.vectors.embedded import Embedded
from perchcast.vectors.embedder import Embedder
from perchcast.vectors.model import ModelInfo

_DEPTHS_SAMPLED = 100
_GROUP_FLUSH_SECONDS = 30  # how long the small changes of large stories and storylines are gathered


class Engine:
    """Turns embedded transcripts into records.

    It writes to the state and leaves the commit to its caller. The tree cannot be rolled back, so
    after a failure, drop the engine and open the state again.
    """

    def __init__(
        self,
        state: State,
        settings: Settings,
        model: ModelInfo,
        embedder: Callable[[], Embedder] | None = None,
        warm: WarmState | None = None,
    ) -> None:
        """`embedder` is called for a new state, and for a phrase of the engine's own, such as a watch's.

        `warm` may be from an earlier commit of the state.
        """
        self.state, self.model = state, model
        embedder = cache(embedder or partial(Embedder.of, model, threads=1))
        settings = settings.over(remembered_settings(state))
        settings = replace(settings, timezone=settings.timezone or machine_zone())
        state.set_zone(settings.timezone)
        self._known = known = claim(state, model)
        self.tree_id, self.meter, self._outbox = known.tree_id, Meter(), Outbox()
        if warm is None:
            warm = WarmState(state, settings.tree_mb)
        else:
            warm.catch_up(state, settings.tree_mb)
        self.tree, outbox = warm.tree, self._outbox
        """Any thread may query it, but only the engine may insert."""
        state.notes.set(SETTINGS, settings.note())
        self._archive = archive = Archive(state, settings.retention_days, outbox, self._forget)
        self._topics = topics = TopicAssigner(state, settings, self.tree.points, outbox, embedder)
        self._groups = groups = GroupStore(state, embedder, warm.recent)
        self._watches = watches = Watches(state, outbox, embedder, warm.features)
        self._publisher, self._spikes = Publisher(state, groups, settings.stop_words), Spikes(state)
        self._assigner = assigner = Assigner(state, known, archive, topics, groups)
        self.jobs = Jobs(state, assigner, watches, self._code)
        self.jobs.set_categories(settings.categories)
        group_editor = GroupEditor(state, groups, assigner)
        self._scrubber = Scrubber(state, topics, group_editor, assigner)
        self._editor = Editor(state, archive, topics, group_editor, watches, self.jobs, self._scrubber)
        steps = archive, topics, groups, watches, self._spikes
        self._batch = Batch(state, known, *steps, self.meter, outbox, self._leaves_of, self._code)
        self._upgrade, self._next_group_flush = Upgrade(state, groups, assigner), 0.0
        self.is_outdated = False
        """Whether `configure` has changed the settings, so that another engine must go on."""

    @property
    def settings(self) -> Settings:
        """A command may change the categories."""
        return self._topics.settings

    @property
    def watch_names(self) -> list[str]:
        return self._watches.names

    @property
    def is_busy(self) -> bool:
        """Whether background work must come before any input: an upgrade, or a flood of mentions."""
        return self._upgrade.running or self._watches.is_behind

    @property
    def is_reading(self) -> bool:
        """Whether `run_background_step` has older segments to score for a watch by meaning."""
        return self._watches.learning.is_reading

    def add(self, items: Sequence[Embedded], stamps: Sequence[int] | None = None) -> list[Record]:
        """`take` each transcript, and `flush`."""
        for item, stamp in zip_longest(items, stamps or ()):
            self.take(item, stamp)
        return self.flush()

    def take(self, item: Embedded, stamp: int | None = None) -> list[str]:
        """Add a transcript to the batch, and give the ids under which its parts are stored.

        `stamp`, in milliseconds, decides which of two texts with one id is the correction.
        """
        self.check(item.transcript)
        if self._batch.needs_stored(item):
            self._batch.finish()
        while self.is_busy:
            self._outbox.add(self.run_background_step()[0])
        ids = self._batch.add(prepare(self.model, item), stamp)
        if self._batch.moved or self._topics.is_check_due(self._archive.last_segment):
            self._batch.finish()
        if moved := self._batch.moved:
            self._assigner.send_again(row.id for row in self.state.transcripts.many(moved) if not row.pending)
            self._outbox.add(self._assigner.revised())
            moved.clear()
        self._scrubber.scrub()
        return ids

    def flush(self) -> list[Record]:
        """End the batch: write what has changed, word each changed group once, and give all records.

        Only `take` and `next_action` may come between a `take` and this.
        """
        self._batch.finish()
        self._scrubber.scrub()
        with self.meter.timed("wording"):
            self._outbox.add(self._publisher.changed())
        self._outbox.add(self._assigner.revised())
        with self.meter.timed("spikes"):
            self._outbox.add(self._spikes.alerts())
        self._watches.end_batch()
        return self._outbox.take()

    def check(self, transcript: Transcript) -> None:
        """Raises `Unusable` for an airing that was erased."""
        require_not_erased(self.state, transcript)

    def _leaves_of(self, item: Embedded, row: TranscriptRow) -> Nodes:
        """Garbled text founds no leaves, since every word of it would, and for good."""
        if item.language == NO_LANGUAGE and self.tree.leaves:
            leaves = self.tree.nearest(item.vectors, word_keys(item.words))
        else:
            leaves = self.plant(item.vectors, item.words)
        row.tree_nodes, row.ancestors = self.tree.nodes, self.settings.ancestors
        return leaves

    def _code(self, row: TranscriptRow, segments: Sequence[SegmentRow]) -> Code:
        return stored_code(self.tree, self.tree_id, row, segments, self.settings.ancestors)

    def _forget(self, rows: Sequence[TranscriptRow], segments: list[SegmentRow], why: Removal) -> None:
        own = defaultdict(list)
        for segment in segments:
            own[segment.id].append(segment)
        for row in rows:
            self._watches.forget(row, own[row.id], retract=why == "erased")
        self._groups.forget(segments, why)
        self._topics.forget(row.id for row in rows)
        self._scrubber.note_removed(segments)

    def run_background_step(self) -> tuple[list[Record], bool]:
        """Run one step of expiry, upgrade, reading and each job, and say whether more is urgent.

        Reading and jobs are never urgent, so they leave time for the input.
        """
        if self._watches.is_behind:
            self._outbox.add(self._watches.catch_up())
            return self.flush(), True
        if self._upgrade.running:
            self._outbox.add(self._upgrade.step())
            return self.flush(), True
        if self.is_reading:
            with self.meter.timed("watches"):
                self._watches.learning.read_on()
        more = self._archive.expire() | self._scrubber.step()
        self.jobs.categorise_some()
        reassigned, records = self.jobs.step("reassigning"), self.flush()
        if time.monotonic() >= self._next_group_flush:
            self._next_group_flush = time.monotonic() + _GROUP_FLUSH_SECONDS
            records += self._publisher.unsent()
        return [*records, *self.jobs.step("resending"), *reassigned], more or self.is_busy

    def plant(self, points: Point, words: Sequence[str]) -> Nodes:
        """Insert word vectors into the tree, and return their leaves."""
        first = self.tree.leaves
        leaves, siblings = self.tree.insert(points, word_keys(words))
        new = siblings != NONE
        founders = count(first), siblings[new].tolist(), compress(words, new), map(bytes, points[new])
        self.state.leaves.put(map(LeafRow, *founders))
        return leaves

    def next_action(self, flow: Flow) -> Action:
        """Whether to take input, re-cluster or wait. Input also waits while the engine is busy."""
        return Action.WAIT if self.is_busy or self.is_outdated else self._topics.schedule.next_action(flow)

    def start_reclustering(self) -> Callable[[], Generation]:
        """The work, for any thread or process to run after a commit. Give its result to `adopt`."""
        self._topics.schedule.started()
        return partial(recluster, self.state.folder, self.settings, self._topics.category_wording())

    def reclustering_failed(self) -> float:
        """Returns the seconds until the next try."""
        return self._topics.schedule.failed()

    def adopt(self, generation: Generation) -> list[Record]:
        """Switch to a new generation, and give its topics.

        What was pending gets its assignment, and so do a new topic's first segments, and what provisional
        topics had placed otherwise.
        """
        was_provisional = self._topics.schedule.is_provisional
        if not (topics := self._topics.adopt(generation, self._archive.last_segment)):
            return []
        self._scrubber.note_new_topics()
        self._scrubber.scrub()
        new = {each.topic for each in topics if each.born == generation.number > 1}
        if was_provisional or new:
            self._outbox.add(
                self._assigner.revise_latest(generation.first_segment, None if was_provisional else new)
            )
        self._outbox.add(self._assigner.assign(pending := self.state.transcripts.pending()))
        self.meter.add_airtime(self.state.segments.of(*(row.id for row in pending)))
        return self.flush()

    def assignments(self, names: Sequence[str]) -> list[Assignment]:
        """Bring these stored transcripts up to the current topics, in a state at rest."""
        rows = {row.id: row for row in self.state.transcripts.many(names)}
        found = self._assigner.assign([rows[name] for name in names if name in rows], always_revise=False)
        self.flush()
        return found

    def apply(self, command: Command, offset: int | None = None) -> list[Record]:
        """Carry out a command, or refuse it and change nothing. The last record is the answer."""
        answer = self._editor.apply(command, offset)
        self.is_outdated |= isinstance(command, Configure) and answer.applied
        records = self.flush()
        answer.revision = counters(self.state.notes).revision
        return [*records, answer]

    def predict(self, item: Embedded) -> Assignment:
        """What a transcript would be assigned, with the tree and the state left as they are."""
        row = TranscriptRow(item.transcript.id, 0, b"", 0, 0, None, None, 0)
        row.language = item.language or self.model.languages[0]
        leaves = self.tree.nearest(item.vectors, word_keys(item.words))
        segments = segment_rows(item, pieces_of(item), row, leaves, 0)
        return assignment(self._known, row, segments, self._topics.place(segments), {}, {None: Standing()})

    def snapshot(self) -> None:
        """Save the tree's arrays, to make the next start fast. Call it only right after a commit."""
        save_snapshot(self.state, self.tree)

    def stats(self) -> Stats:
        """The engine's vital signs."""
        tree = self.tree
        depths = [tree.depth(2 * leaf) for leaf in range(max(0, tree.leaves - _DEPTHS_SAMPLED), tree.leaves)]
        return Stats(
            leaves=tree.leaves,
            capacity=tree.capacity,
            tree_bytes=tree.nbytes,
            mean_depth=float(np.mean(depths or [0])),
            generation=self._topics.progress.generation,
            duplicates=self.meter.counts["duplicates"],
            words=self.meter.counts["words"],
            stories=self._groups.tracker.raised,
            step_seconds=dict(self.meter.step_seconds),
            quality=self._topics.progress.quality,
            labels=self._topics.labels,
            foreign=self.meter.counts["foreign"],
            watches=self._watches.names,
            categories=[name for name, _ in self.settings.categories],
        )
