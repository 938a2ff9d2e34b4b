"""The one pipeline behind the service, the command line and the Python API."""

import logging
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import compress, count, zip_longest

import numpy as np

from perchcast.codes.arrays import NONE, Nodes, Point
from perchcast.codes.tree import Tree
from perchcast.commands import Command, Configure
from perchcast.engine.airings import identify, keep_stories, require_not_erased
from perchcast.engine.archive import Archive
from perchcast.engine.arrival import names_of, parts, previous_passage, segment_rows
from perchcast.engine.assignments import assignment, store_placed
from perchcast.engine.editing import Editor
from perchcast.engine.loaded import Loaded
from perchcast.engine.reassigning import Reassigner
from perchcast.engine.resending import Resender
from perchcast.engine.scrubbing import Scrubber
from perchcast.engine.spikes import Spikes
from perchcast.engine.stats import Meter, Stats
from perchcast.engine.story_edits import StoryEditor
from perchcast.engine.upgrading import Upgrade
from perchcast.query.codes import stored_code
from perchcast.records import Assignment, Code, Record, Removal
from perchcast.settings import Settings
from perchcast.state.identity import SETTINGS, claim, remembered_settings, require_unbound
from perchcast.state.leaves import LeafRow
from perchcast.state.notes import counters
from perchcast.state.segments import SegmentRow
from perchcast.state.snapshots import save_snapshot
from perchcast.state.store import State
from perchcast.state.transcripts import TranscriptRow
from perchcast.stories.corrections import Corrections
from perchcast.stories.top import TopNews
from perchcast.stories.tracker import Tracker
from perchcast.storylines.gathering import Gatherer
from perchcast.text.clock import Clock
from perchcast.text.languages import NO_LANGUAGE
from perchcast.text.transcript import Transcript
from perchcast.text.words import word_keys
from perchcast.text.zones import machine_zone
from perchcast.topics.assigner import Placed, TopicAssigner
from perchcast.topics.reclustering import Generation, recluster
from perchcast.topics.schedule import Action, Flow
from perchcast.vectors.embedded import Embedded
from perchcast.vectors.embedder import Embedder
from perchcast.vectors.model import ModelInfo
from perchcast.watches.publishing import Watches

log = logging.getLogger(__name__)

_DEPTHS_SAMPLED = 100
_STORY_FLUSH_SECONDS = 30  # how long the small changes of large stories are gathered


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
        loaded: Loaded | None = None,
    ) -> None:
        """`embedder` is called for a new state, and for a phrase of the engine's own, such as a watch's.

        `loaded` may be from an earlier commit of the state.
        """
        self._state, self.model = state, model
        embedder = cache(embedder or partial(Embedder.of, model, threads=1))
        self._embedder = embedder
        settings = settings.over(remembered_settings(state))
        settings = replace(settings, timezone=settings.timezone or machine_zone())
        state.set_zone(settings.timezone)
        self._known = claim(state, model)
        self.tree_id = self._known.tree_id
        if loaded is None:
            loaded = Loaded(state, settings.tree_mb)
        else:
            loaded.catch_up(state, settings.tree_mb)
        self._tree = tree = loaded.tree
        state.notes.set(SETTINGS, settings.note())
        self._archive = archive = Archive(state, settings.retention_days, self._forget)
        self._topics = TopicAssigner(state, settings, tree.arrays.points, archive.last_segment, embedder)
        self._stories = Tracker(state, settings, embedder, loaded.recent)
        self._storylines = Gatherer(state, self._stories, settings.stop_words)
        self._watches = Watches(state, embedder)
        self._reassigner = Reassigner(state, self._known, archive, self._topics, self._stories, self._code)
        self._resender = Resender(state, self._known, self._watches, self._code)
        stories = StoryEditor(state, Corrections(state, self._stories), self._storylines, self._reassigner)
        self._scrubber = Scrubber(state, self._topics, stories, self._reassigner)
        self._editor = Editor(
            state,
            archive,
            self._topics,
            stories,
            self._watches,
            self._reassigner,
            self._resender,
            self._scrubber,
        )
        self._spikes = Spikes(state)
        self._next_story_flush = 0.0
        self._upgrade = Upgrade(state, self._stories, self._storylines, self._reassigner)
        self._top_news, self.meter = TopNews(state), Meter()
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
        """Whether `tidy` has work that must come before any input: an upgrade, or a flood of mentions."""
        return self._upgrade.running or self._watches.is_behind

    def add(self, items: Sequence[Embedded], stamps: Sequence[int] | None = None) -> list[Record]:
        """A code and an assignment for each transcript but a duplicate, and the stories that they change.

        `stamps`, in milliseconds, decide which of two texts with one id is the correction.
        """
        records: list[Record] = []
        for item in items:
            self.check(item.transcript)
        while self.is_busy:
            records += self.tidy()[0]
        for item, stamp in zip_longest(items, stamps or ()):
            transcript, is_copy = identify(self._state, item.transcript)
            clock = Clock(transcript, set(item.segments[:, 1].tolist()))
            pieces = [] if is_copy else parts(replace(item, transcript=transcript).cut_at(clock.silences()))
            taken = [record for piece in pieces for record in self._take(piece, clock, stamp)]
            if not taken:
                self.meter.counts["duplicates"] += 1
            elif left_over := self._archive.later_parts(transcript.id, len(pieces) + 1):
                # A correction has shortened a long transcript.
                self._archive.delete(self._state.transcripts.many(left_over))
            records += [*taken, *self._changes()]
        self._archive.save()
        return records

    def check(self, transcript: Transcript) -> None:
        """Raises `Unusable` for an airing that was erased."""
        require_not_erased(self._state, transcript)

    def stored_ids(self, item: Embedded) -> list[str]:
        """The ids under which a transcript that was just added is stored: one for each part."""
        name = identify(self._state, item.transcript).transcript.id
        return [name, *self._archive.later_parts(name, 2)]

    def _take(self, item: Embedded, clock: Clock, stamp: int | None) -> list[Record]:
        """Take one transcript through every step."""
        if (admitted := self._archive.admit(item.transcript, stamp)) is None:
            return []
        (row, replaced), timed = admitted, self.meter.timed
        row.language, row.is_passage = item.language or self.model.languages[0], item.is_passage
        row.generation = self._topics.progress.generation
        with timed("repeats"):
            said_first = [each.text for each in replaced if not each.repeat]
            item, repeats = self._stories.recent.shingles.find(item, said_first)
        with timed("tree"):
            leaves = self._leaves_of(item)
            row.tree_nodes, row.ancestors = self._tree.nodes, self.settings.ancestors
            segments = segment_rows(item, clock, row, leaves, self._archive.next_segments(len(repeats)))
            for segment, repeat in zip(segments, repeats, strict=True):
                segment.repeat = repeat
            if item.is_passage and segments:
                segments[0].follows = previous_passage(self._state, row)
            code = self._code(row, segments)
        with timed("assign"):
            placed = self._place(row, segments)
        with timed("stories"):
            self._state.transcripts.put([row])
            keep_stories(segments, replaced)
            self._stories.add(row, segments)
            store_placed(self._state, segments, placed)
        with timed("storylines"):
            self._storylines.add(segments, row.arrived)
        with timed("names"):
            names = names_of(self.model, item, segments)
            self._state.names.store((each.segment for each in segments), names)
        with timed("wording"):
            stories: list[Record] = [*self._stories.records(), *self._storylines.records()]
        with timed("watches"):
            mentions = self._watches.mentions(row, segments)
        with timed("spikes"):
            alerts = [] if replaced else self._spikes.add(row, segments, names, mentions)
        self.meter.counts["words"] += len(item.words)
        self.meter.add_transcript(row, self.model.is_foreign(row.language), placed)
        if not row.pending:
            self.meter.add_airtime(segments, replaced)
        assigned = assignment(self._state, self._known, row, segments, placed)
        return [code, assigned, *stories, *self._watches.records(), *mentions, *alerts]

    def _leaves_of(self, item: Embedded) -> Nodes:
        """Garbled text founds no leaves, since every word of it would, and for good."""
        if item.language == NO_LANGUAGE and self._tree.leaves:
            return self._tree.nearest(item.vectors, word_keys(item.words))
        return self.plant(item.vectors, item.words)

    def _code(self, row: TranscriptRow, segments: Sequence[SegmentRow]) -> Code:
        return stored_code(self._tree, self.tree_id, row, segments, self.settings.ancestors)

    def _place(self, row: TranscriptRow, segments: list[SegmentRow]) -> Placed:
        if self.model.is_foreign(row.language):
            self.meter.counts["foreign"] += 1
            if (seen := self.meter.counts["foreign"]).bit_count() == 1:  # so that a flood fills no log
                message = "%r is in %r, which --language lacks, so it gets no topic or story; %d such so far"
                log.warning(message, row.id, row.language, seen)
            return []
        placed = self._topics.place(segments)
        row.pending = bool(segments) and not placed
        self._topics.schedule.count(len(segments))
        return placed

    def _forget(self, rows: Sequence[TranscriptRow], segments: list[SegmentRow], why: Removal) -> None:
        own = defaultdict(list)
        for segment in segments:
            own[segment.id].append(segment)
        for row in rows:
            self._watches.forget(row, own[row.id], retract=why == "erased")
        self._stories.forget(segments, why)
        self._topics.forget(row.id for row in rows)
        self._scrubber.note_removed(segments)

    def _changes(self) -> list[Record]:
        """The deletions, retractions, topics and stories that have not been given out yet."""
        self._scrubber.scrub()
        parts = self._archive, self._watches, self._topics, self._stories, self._storylines, self._reassigner
        return [record for part in parts for record in part.records()]

    def tidy(self) -> tuple[list[Record], bool]:
        """Do a little of the work that no transcript asks for, such as expiry; say whether more is urgent.

        `reassign` and `resend` take one step a call and are never urgent, so they leave time for the input.
        """
        if self._watches.is_behind:
            return [*self._watches.catch_up()], True
        if self._upgrade.running:
            return [*self._upgrade.step(), *self._changes()], True
        more = self._archive.expire() | self._scrubber.step()
        reassigned = self._reassigner.step()
        changes = self._changes()  # before a story is sent again, its stored record must be up to date
        if time.monotonic() >= self._next_story_flush:
            self._next_story_flush = time.monotonic() + _STORY_FLUSH_SECONDS
            changes += [*self._stories.unsent(), *self._storylines.unsent()]
        return [*changes, *self._resender.step(), *reassigned], more or self.is_busy

    def plant(self, points: Point, words: Sequence[str]) -> Nodes:
        """Insert word vectors into the tree, and return their leaves."""
        first = self._tree.leaves
        leaves, siblings = self._tree.insert(points, word_keys(words))
        new = siblings != NONE
        founders = count(first), siblings[new].tolist(), compress(words, new), map(bytes, points[new])
        self._state.leaves.put(map(LeafRow, *founders))
        return leaves

    def next_action(self, flow: Flow) -> Action:
        """Whether to take input, re-cluster or wait. Input also waits while the engine is busy."""
        return Action.WAIT if self.is_busy or self.is_outdated else self._topics.schedule.next_action(flow)

    def start_reclustering(self) -> Callable[[], Generation]:
        """The work, for any thread or process to run after a commit. Give its result to `adopt`."""
        self._topics.schedule.started()
        return partial(recluster, self._state.folder, self.settings, self._topics.category_wording())

    def reclustering_failed(self) -> float:
        """Returns the seconds until the next try."""
        return self._topics.schedule.failed()

    def adopt(self, generation: Generation) -> list[Record]:
        """Switch to a new generation, and give its topics.

        What was pending gets its assignment, and so do a new topic's first segments, and what provisional
        topics had placed otherwise.
        """
        was_provisional = self._topics.schedule.is_provisional
        if not self._topics.adopt(generation, self._archive.last_segment):
            return []
        self._scrubber.note_new_topics()
        self._scrubber.scrub()
        topics = self._topics.records()
        new = {each.topic for each in topics if each.born == generation.number > 1}
        revised = []
        if was_provisional or new:
            revised = self._reassigner.revise_latest(
                generation.first_segment, None if was_provisional else new
            )
        pending = self._state.transcripts.pending()
        segments = self._state.segments.of(*(row.id for row in pending))
        settled = self._reassigner.assign(pending, segments, always_revise=True)
        self.meter.add_airtime(segments)
        return [*topics, *revised, *settled, *self._changes()]

    def assignments(self, names: Sequence[str]) -> list[Assignment]:
        """Bring these stored transcripts up to the current topics, in a state at rest."""
        rows = {row.id: row for row in self._state.transcripts.many(names)}
        ordered = [rows[name] for name in names if name in rows]
        assignments = self._reassigner.assign(ordered, self._state.segments.of(*rows), always_revise=False)
        self._changes()
        return assignments

    def apply(self, command: Command, offset: int | None = None) -> list[Record]:
        """Carry out a command, or refuse it and change nothing. The last record is the answer."""
        answer = self._editor.apply(command, offset)
        self.is_outdated |= isinstance(command, Configure) and answer.applied
        records = self._changes()
        answer.revision = counters(self._state.notes).revision
        return [*records, answer]

    def mark_unpublished(self) -> None:
        """The state is new to its consumers, who get its archive through `reassign`."""
        self._reassigner.mark_unpublished()

    def predict(self, item: Embedded) -> Assignment:
        """What a transcript would be assigned, with the tree and the state left as they are."""
        row = TranscriptRow(item.transcript.id, 0, b"", 0, 0, None, None, 0, language=item.language)
        leaves = self._tree.nearest(item.vectors, word_keys(item.words))
        segments = segment_rows(item, Clock(item.transcript), row, leaves, 0)
        placed = [] if self.model.is_foreign(row.language) else self._topics.place(segments)
        return assignment(self._state, self._known, row, segments, placed)

    def tree_for_reading(self) -> Tree:
        """For queries, from any thread. Only the engine may insert."""
        return self._tree

    def require_unbound(self) -> None:
        """Refuse to work at rest on a state that belongs to a deployment."""
        require_unbound(self._state)

    def commit(self) -> None:
        """Commit the changes to disk. A deployment's writer commits to Kafka first."""
        self._state.commit()

    def shrink(self) -> bool:
        """Give some of the room that expiry has freed back to the disk. Call it only right after a commit."""
        return self._state.shrink()

    def snapshot(self) -> None:
        """Save the tree's arrays, to make the next start fast. Call it only right after a commit."""
        save_snapshot(self._state, self._tree)

    def stats(self) -> Stats:
        """The engine's vital signs."""
        tree = self._tree
        depths = [tree.depth(2 * leaf) for leaf in range(max(0, tree.leaves - _DEPTHS_SAMPLED), tree.leaves)]
        return Stats(
            leaves=tree.leaves,
            capacity=tree.capacity,
            tree_bytes=tree.nbytes,
            mean_depth=float(np.mean(depths or [0])),
            generation=self._topics.progress.generation,
            duplicates=self.meter.counts["duplicates"],
            words=self.meter.counts["words"],
            stories=self._stories.raised,
            step_seconds=dict(self.meter.step_seconds),
            quality=self._topics.progress.quality,
            labels=self._topics.labels,
            foreign=self.meter.counts["foreign"],
            watches=self._watches.names,
            categories=[name for name, _ in self.settings.categories],
            top=self._top_news(),
        )
