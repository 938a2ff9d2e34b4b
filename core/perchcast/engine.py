"""The one pipeline behind the service, the command line and the Python API."""

import logging
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import compress, count, zip_longest

import msgspec
import numpy as np

from perchcast.archive import Archive
from perchcast.arrival import Arrival, segment_rows
from perchcast.assignments import assignment
from perchcast.categories.lists import read_categories
from perchcast.codes.arrays import NONE, Nodes, Point
from perchcast.codes.tree import Tree
from perchcast.commands import Command, ListWatches, Reassign, SetCategories
from perchcast.editing import Editor
from perchcast.errors import PerchcastError
from perchcast.mentions.watches import Watches, list_watches
from perchcast.reassigning import Reassigner
from perchcast.records import Answer, Assignment, Code, Record, Story, Topic
from perchcast.settings import Categories, Settings
from perchcast.state.identity import SETTINGS, claim, remembered_settings, require_unbound
from perchcast.state.leaves import LeafRow
from perchcast.state.segments import SegmentRow
from perchcast.state.snapshots import load_tree, save_snapshot
from perchcast.state.store import State
from perchcast.state.transcripts import TranscriptRow
from perchcast.stories.tracker import Tracker
from perchcast.text.words import word_keys
from perchcast.topics.assigner import Placed, TopicAssigner
from perchcast.topics.reclustering import Generation, recluster
from perchcast.topics.schedule import Action, Flow
from perchcast.vectors.embedded import Embedded
from perchcast.vectors.embedder import Embedder
from perchcast.vectors.model import ModelInfo
from perchcast.versions import stored_id

log = logging.getLogger(__name__)

_DEPTHS_SAMPLED = 100
_PROGRESS_SECONDS = 10


@dataclass(frozen=True)
class Stats:
    """For metrics. Counts and seconds are since the engine was opened."""

    leaves: int
    capacity: int
    tree_bytes: int
    mean_depth: float
    generation: int
    duplicates: int
    words: int
    stories: int
    step_seconds: dict[str, float]
    quality: dict[str, float]
    labels: dict[int, str]
    foreign: int
    watches: list[str]
    categories: list[str]
    top_stories: list[Story]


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
    ) -> None:
        """`embedder` is called only if a phrase of the engine's own must be embedded, such as a watch's."""
        self._state, self.model = state, model
        embedder = cache(embedder or partial(Embedder, model.pinned_name, model.language, threads=1))
        self.settings = settings = settings.over(remembered_settings(state))
        self.tree_id = claim(state, model).tree_id
        self._tree = tree = load_tree(state, settings.tree_mb)
        state.notes.set(SETTINGS, settings.note())
        self._archive = archive = Archive(state, settings.retention_days, self._forget)
        self._topics = TopicAssigner(state, settings, tree.arrays.points, archive.last_segment)
        self._stories = Tracker(state, settings, embedder)
        self._watches = Watches(state, self.tree_id, embedder)
        self._editor = Editor(state, archive, self._topics, self._stories, self._watches)
        self._reassigner = Reassigner(state, self.tree_id, archive, self._topics, self._stories, self._code)
        self._steps: dict[str, Callable[[Arrival], None]] = {
            "repeats": self._stories.mark_repeats,
            "tree": self._grow_tree,
            "assign": self._place,
            "index": self._store,
            "stories": self._stories.add,
            "watches": self._watches.add,
        }
        self._behind, self._reported = bool(state.segments.after(self._stories.followed, 1)), 0.0
        self._duplicates = self._words = self._foreign = 0
        self._unsent_topics: dict[int, Topic] = {}
        self._seconds: dict[str, float] = defaultdict(float)

    def add(self, items: Sequence[Embedded], stamps: Sequence[int] | None = None) -> list[Record]:
        """A code and an assignment for each transcript but a duplicate, and the stories that they change.

        `stamps`, in milliseconds, decide which of two texts with one id is the correction.
        """
        records: list[Record] = []
        while self._behind:
            records += self.tidy()[0]
        for item, stamp in zip_longest(map(self.identified, items), stamps or ()):
            if (row := self._archive.admit(item.transcript, stamp)) is None:
                self._duplicates += 1
                continue
            row.language = item.language or self.model.languages[0]
            if item.foreign:
                self._count_foreign(row.id)
            arrival = Arrival(item, row)
            for name, step in self._steps.items():
                with self._timed(name):
                    step(arrival)
            code, *others = arrival.records
            records += [code, self._assignment(row, arrival.segments, arrival.placed), *others]
        self._archive.save()
        return records + self._side_effects()

    def _count_foreign(self, name: str) -> None:
        self._foreign += 1
        if self._foreign.bit_count() == 1:  # the 1st, 2nd, 4th and so on, so that a flood fills no log
            log.warning(
                "%r is in a language that is not served (%s), so it raises no story; %d such so far",
                name,
                self.model.language,
                self._foreign,
            )

    def identified(self, item: Embedded) -> Embedded:
        """The transcript under the id that `add` gives it, which differs where a file's path is reused."""
        if (name := stored_id(self._state, item.transcript)) == item.transcript.id:
            return item
        return replace(item, transcript=msgspec.structs.replace(item.transcript, id=name))

    def _grow_tree(self, arrival: Arrival) -> None:
        item, row = arrival.item, arrival.row
        leaves = self.plant(item.vectors, item.words)
        arrival.records.append(self._code(row, leaves))
        first = self._archive.next_segments(len(item.segments))
        arrival.segments = segment_rows(item, row, leaves, first)
        for segment, repeat in zip(arrival.segments, arrival.repeats, strict=True):
            segment.repeat = repeat
        self._words += len(item.words)

    def _code(self, row: TranscriptRow, leaves: Nodes) -> Code:
        return code_record(
            self.tree_id, row.id, row.revision, *self._tree.code(leaves, self.settings.ancestors)
        )

    def _place(self, arrival: Arrival) -> None:
        arrival.placed = self._topics.place(arrival.segments)
        arrival.row.pending = bool(arrival.segments) and not arrival.placed
        self._topics.schedule.count(len(arrival.segments))

    def _store(self, arrival: Arrival) -> None:
        self._state.transcripts.put([arrival.row])
        self._state.segments.put(arrival.segments)

    def _forget(self, names: Sequence[str], segments: list[SegmentRow]) -> None:
        self._stories.forget(segments)
        self._unsent_topics |= {topic.topic: topic for topic in self._topics.forget(names)}

    def _side_effects(self) -> list[Record]:
        """The topics and stories that have changed, and have not been given out yet."""
        topics, self._unsent_topics = self._unsent_topics, {}
        return [*topics.values(), *self._stories.records()]

    def tidy(self) -> tuple[list[Record], bool]:
        """Do a little of the work that no transcript asks for, such as expiry; say whether more is urgent.

        A `reassign` takes one step for each call and is never urgent, so it leaves time for the input.
        """
        more = self._archive.expire()
        if self._behind:
            self._behind = self._stories.catch_up()
            self._report_progress()
        reassigned = [] if self._behind else self._reassigner.step()
        return [*self._side_effects(), *reassigned], more or self._behind

    def _report_progress(self) -> None:
        if time.monotonic() - self._reported >= _PROGRESS_SECONDS:
            self._reported = time.monotonic()
            log.info(
                "Finding the archive's stories: segment %d of %d",
                self._stories.followed,
                self._archive.last_segment,
            )

    def plant(self, points: Point, words: Sequence[str]) -> Nodes:
        """Insert word vectors into the tree, and return their leaves."""
        first = self._tree.leaves
        leaves, siblings = self._tree.insert(points, word_keys(words))
        new = siblings != NONE
        founders = count(first), siblings[new].tolist(), compress(words, new), map(bytes, points[new])
        self._state.leaves.put(map(LeafRow, *founders))
        return leaves

    def next_action(self, flow: Flow) -> Action:
        """Whether to take input, re-cluster or wait. Input also waits for an old archive's stories."""
        return Action.WAIT if self._behind else self._topics.schedule.next_action(flow)

    def start_reclustering(self) -> Callable[[], Generation]:
        """The work, for any thread or process to run after a commit. Give its result to `adopt`."""
        self._topics.schedule.started()
        return partial(recluster, self._state.folder, self.settings)

    def reclustering_failed(self) -> float:
        """Returns the seconds until the next try."""
        return self._topics.schedule.failed()

    def adopt(self, generation: Generation) -> list[Record]:
        """Switch to a new generation; gives its topics, and assignments for what was pending."""
        if not (topics := self._topics.adopt(generation, self._archive.last_segment)):
            return []
        pending = self._state.transcripts.pending()
        segments = self._state.segments.of(*(row.id for row in pending))
        assignments = self._reassigner.assign(pending, segments, always_revise=True)
        return [*topics, *assignments, *self._side_effects()]

    def assignments(self, names: Sequence[str]) -> list[Assignment]:
        """Bring these stored transcripts up to the current topics, in a state at rest."""
        rows = {row.id: row for row in self._state.transcripts.many(names)}
        ordered = [rows[name] for name in names if name in rows]
        assignments = self._reassigner.assign(ordered, self._state.segments.of(*rows), always_revise=False)
        self._side_effects()
        return assignments

    def apply(self, command: Command, offset: int | None = None) -> list[Record]:
        """Carry out a command, or refuse it and change nothing. The last record is the answer."""
        answer = Answer(tree_id=self.tree_id, offset=offset, applied=True, message="")
        records: list[Record] = []
        try:
            match command:
                case ListWatches():
                    answer.watches = list_watches(self._state)
                case Reassign():
                    self._reassigner.start(command, offset)
                    answer.finished, answer.message = False, "reassigning; this goes on if you stop waiting"
                case SetCategories(lines):
                    self._set_categories(read_categories(lines) if lines else ())
                    answer.message = "set the categories; `reassign` brings history up to them"
                case _:
                    records, answer.message = self._editor.apply(command)
        except PerchcastError as error:
            answer.applied, answer.message = False, str(error)
        return [*records, *self._side_effects(), answer]

    def _set_categories(self, categories: Categories) -> None:
        self.settings = replace(self.settings, categories=categories)
        self._state.notes.set(SETTINGS, self.settings.note())
        self._topics.set_categories(categories)

    def mark_unpublished(self) -> None:
        """The state is new to its consumers, who get its archive through `reassign`."""
        self._reassigner.mark_unpublished()

    def predict(self, item: Embedded) -> Assignment:
        """What a transcript would be assigned, with the tree and the state left as they are."""
        row = TranscriptRow(item.transcript.id, 0, b"", 0, 0, None, None, 0, language=item.language)
        segments = segment_rows(item, row, self._tree.nearest(item.vectors, word_keys(item.words)), 0)
        return self._assignment(row, segments, self._topics.place(segments))

    def _assignment(self, row: TranscriptRow, segments: list[SegmentRow], placed: Placed) -> Assignment:
        return assignment(self.tree_id, row, segments, placed, self._topics.progress.generation)

    def tree_for_reading(self) -> Tree:
        """For queries, from any thread. Only the engine may insert."""
        return self._tree

    def require_unbound(self) -> None:
        """Refuse to work at rest on a state that belongs to a deployment."""
        require_unbound(self._state)

    def commit(self) -> None:
        """Make all that was done last. A deployment's writer commits to Kafka first."""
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
            duplicates=self._duplicates,
            words=self._words,
            stories=self._stories.raised,
            step_seconds=dict(self._seconds),
            quality=self._topics.progress.quality,
            labels=self._topics.labels,
            foreign=self._foreign,
            watches=self._watches.names,
            categories=[name for name, _ in self.settings.categories],
            top_stories=self._stories.top(),
        )

    @contextmanager
    def _timed(self, step: str) -> Iterator[None]:
        started = time.perf_counter()
        yield
        self._seconds[step] += time.perf_counter() - started


def code_record(tree_id: str, name: str, revision: int, nodes: Nodes, counts: np.ndarray) -> Code:
    """The record for what `Tree.code` returned."""
    return Code(tree_id=tree_id, id=name, revision=revision, nodes=nodes.tolist(), counts=counts.tolist())
