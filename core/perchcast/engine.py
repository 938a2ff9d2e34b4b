"""The one pipeline behind the service, the command line and the Python API."""

import hashlib
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import accumulate, compress, count, pairwise, starmap

import msgspec
import numpy as np

from perchcast.codes.arrays import NONE, Nodes, Point
from perchcast.concepts.passages import Passages
from perchcast.records import Assignment, Code, Record
from perchcast.settings import Settings
from perchcast.state import published
from perchcast.state.database import Database
from perchcast.state.identity import claim
from perchcast.state.segments import StoredSegment, select_segments, stored_segments
from perchcast.state.snapshots import load_tree, save_snapshot
from perchcast.stories import tracker
from perchcast.text.transcript import Transcript, epoch_seconds
from perchcast.text.words import word_keys
from perchcast.topics.assigning import assigned, outline
from perchcast.topics.clustering import Clustering, Placement
from perchcast.topics.generation import Generation
from perchcast.topics.schedule import Schedule
from perchcast.vectors.embedded import Embedded
from perchcast.vectors.model import ModelInfo

_DAY = 86_400
_EXPIRED_AT_ONCE = 100  # beyond the batch's own size, so that expiry catches up without a long pause
_DEPTHS_SAMPLED = 100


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
    step_seconds: dict[str, float]
    quality: dict[str, float]
    labels: dict[int, str]


class _Progress(msgspec.Struct):
    revision: int = 0
    segment: int = 0
    generation: int = 0
    clustered_segment: int = 0
    sampled: int = 0
    choices: str = ""
    quality: dict[str, float] = {}
    stories: tracker.Progress = msgspec.field(default_factory=tracker.Progress)


class Engine:
    """Turns embedded transcripts into records.

    It writes to the database and leaves the commit to its caller. The tree cannot be rolled back, so
    after a failure, drop the engine and open the state again.
    """

    def __init__(self, db: Database, settings: Settings, model: ModelInfo) -> None:
        self.db, self.settings, self.model = db, settings, model
        self.tree_id = claim(db, model).tree_id
        self.tree = load_tree(db, settings.tree_mb)
        db.set_note("settings", settings.remembered())
        self._progress = progress = msgspec.convert(db.note("progress", {}), _Progress)
        self._clustering = Clustering.load(db)
        self._labels = {topic.topic: topic.label for topic in published.topics(db)}
        self.schedule = Schedule(settings, progress.sampled, progress.segment - progress.clustered_segment)
        self._stories = tracker.Tracker(db, settings, progress.stories, progress.segment, self.tree.capacity)
        self._duplicates = self._words = 0
        self._seconds: dict[str, float] = defaultdict(float)

    def add(self, items: Sequence[Embedded], stamps: Sequence[int] | None = None) -> list[Record]:
        """A code and an assignment for each transcript but a duplicate, and any stories that they raise.

        `stamps`, in milliseconds, decide which of two texts with one id is the correction.
        """
        now = time.time()
        self._expire(now, len(items))
        records: list[Record] = []
        for item, stamp in zip(items, stamps or [int(now * 1000)] * len(items), strict=True):
            if self._admit(item.transcript, stamp, now):
                records += self._add(item, stamp)
            else:
                self._duplicates += 1
        self.db.set_note("progress", self._progress)
        return records

    def plant(self, points: Point, words: Sequence[str]) -> Nodes:
        """Insert word vectors into the tree, and return their leaves."""
        first = self.tree.leaves
        leaves, siblings = self.tree.insert(points, word_keys(words))
        new = siblings != NONE
        self.db.write(
            "leaf", zip(count(first), siblings[new].tolist(), compress(words, new), map(bytes, points[new]))
        )
        return leaves

    def assign(self, assignment: Assignment, segments: Sequence[StoredSegment]) -> Assignment:
        """The same transcript under the current clustering."""
        return self.assign_all([(assignment, segments)])[0]

    def assign_all(
        self, transcripts: Sequence[tuple[Assignment, Sequence[StoredSegment]]]
    ) -> list[Assignment]:
        """As `assign`, and several times faster for each."""
        segments = [segment for _, own in transcripts for segment in own]
        if self._clustering is None or not segments:
            return [assignment for assignment, _ in transcripts]
        topics, confidences, concepts = self._clustering.place(Passages.of(segments, self.tree.arrays.points))
        spans = starmap(slice, pairwise(accumulate((len(own) for _, own in transcripts), initial=0)))
        placements = (Placement(topics[span], confidences[span], concepts[span]) for span in spans)
        return [
            assigned(assignment, placement, self._labels, self._progress.generation) if own else assignment
            for (assignment, own), placement in zip(transcripts, placements, strict=True)
        ]

    def reclustering_due(self) -> bool:
        """Whether enough has come, or waited long enough, or the settings have changed."""
        return self.schedule.periods >= 1 or self.schedule.timed_out or self.settings_changed()

    def reclustering_overdue(self) -> bool:
        """Whether input should wait for the next generation."""
        return self.schedule.periods >= 2

    def settings_changed(self) -> bool:
        """Whether the current generation was made with other settings."""
        return self._progress.choices not in ("", self.settings.clustering_choices())

    def adopt(self, generation: Generation | None) -> list[Record]:
        """Switch to what `recluster` returned; gives its topics, and assignments for what was pending."""
        progress = self._progress
        if generation is not None and generation.number != progress.generation + 1:
            return []
        progress.choices = self.settings.clustering_choices()
        progress.clustered_segment = generation.last_segment if generation else progress.segment
        records: list[Record] = []
        if generation is not None:
            progress.generation, progress.sampled = generation.number, generation.sampled
            progress.quality = generation.quality
            self._clustering = generation.clustering
            self._clustering.save(self.db)
            self._labels = {topic.topic: topic.label for topic in generation.topics if topic.retired is None}
            self.db.write("topic", ((topic.topic, msgspec.json.encode(topic)) for topic in generation.topics))
            records = [*generation.topics, *self._settle_pending()]
        self.schedule.restart(progress.sampled, progress.segment - progress.clustered_segment)
        self.db.set_note("progress", progress)
        return records

    def snapshot(self) -> None:
        """Save the tree's arrays, to make the next start fast. Call it only right after a commit."""
        save_snapshot(self.db, self.tree)

    def stats(self) -> Stats:
        """The engine's vital signs."""
        tree = self.tree
        depths = [tree.depth(2 * leaf) for leaf in range(max(0, tree.leaves - _DEPTHS_SAMPLED), tree.leaves)]
        return Stats(
            leaves=tree.leaves,
            capacity=tree.capacity,
            tree_bytes=tree.nbytes,
            mean_depth=float(np.mean(depths or [0])),
            generation=self._progress.generation,
            duplicates=self._duplicates,
            words=self._words,
            step_seconds=dict(self._seconds),
            quality=self._progress.quality,
            labels=self._labels,
        )

    def _admit(self, transcript: Transcript, stamp: int, now: float) -> bool:
        """Record a new or corrected transcript. Turn away a repeat, and a text older than the one held."""
        digest = hashlib.blake2b(transcript.full_text.encode(), digest_size=16).digest()
        if held := self.db.query(
            "SELECT digest, stamp FROM transcripts WHERE id = ?", transcript.id
        ).fetchone():
            if stamp < held[1]:
                return False
            if digest == held[0]:
                self.db.write("restamp", [(transcript.id, stamp)])
                return False
            self._forget([transcript.id])
        self._progress.revision += 1
        row = (transcript.id, self._progress.revision, digest, stamp, now, transcript.time, transcript.source)
        self.db.write("transcript", [row])
        return True

    def _add(self, item: Embedded, stamp: int) -> list[Record]:
        transcript, progress = item.transcript, self._progress
        with self._timed("tree"):
            leaves = self.plant(item.vectors, item.words)
            code = code_record(
                self.tree_id,
                transcript.id,
                progress.revision,
                *self.tree.code(leaves, self.settings.ancestors),
            )
        with self._timed("assign"):
            event_time = epoch_seconds(transcript.time) if transcript.time else stamp / 1000
            segments = stored_segments(item, leaves, progress.segment + 1, event_time)
            assignment = self.assign(self.unassigned(transcript, segments, code.revision), segments)
        with self._timed("index"):
            segments = [
                row._replace(topic=part.topic)
                for row, part in zip(segments, assignment.segments, strict=True)
            ]
            self.db.write("segment", map(tuple, segments))
            if assignment.status == "pending":
                self.db.write("pending", [(transcript.id, bytes(transcript.meta))])
        with self._timed("stories"):
            stories = self._stories.add(transcript, segments, stamp / 1000)
        progress.segment += len(segments)
        self.schedule.count(len(segments))
        self._words += len(item.words)
        return [code, assignment, *stories]

    def unassigned(
        self, transcript: Transcript, segments: Sequence[StoredSegment], code_revision: int
    ) -> Assignment:
        """An assignment with no topics yet."""
        return Assignment(
            tree_id=self.tree_id,
            id=transcript.id,
            revision=self._progress.revision,
            code_revision=code_revision,
            status="pending" if segments else "empty",
            generation=self._progress.generation,
            segments=outline(segments),
            time=transcript.time,
            source=transcript.source,
            meta=transcript.meta,
        )

    def _settle_pending(self) -> Iterator[Assignment]:
        sql = """SELECT id, revision, time, source, meta FROM pending JOIN transcripts USING (id)
            ORDER BY revision"""
        for name, code_revision, when, source, meta in self.db.query(sql).fetchall():
            self._progress.revision += 1
            transcript = Transcript(id=name, time=when, source=source, meta=msgspec.Raw(meta))
            segments = select_segments(self.db, "WHERE id = ? ORDER BY segment", name)
            assignment = self.assign(self.unassigned(transcript, segments, code_revision), segments)
            topics = [
                (row.segment, part.topic) for row, part in zip(segments, assignment.segments, strict=True)
            ]
            self.db.write("segment_topic", topics)
            self.db.write("settled", [(name,)])
            yield assignment

    def _expire(self, now: float, arriving: int) -> None:
        oldest = now - self.settings.retention_days * _DAY
        sql = """SELECT id FROM transcripts WHERE arrived < ? AND id NOT IN (SELECT id FROM pending)
            ORDER BY arrived LIMIT ?"""
        if expired := self.db.query(sql, oldest, arriving + _EXPIRED_AT_ONCE).fetchall():
            self._forget([name for (name,) in expired])
            self.db.write("forget_stories", [(oldest,)])

    def _forget(self, names: list[str]) -> None:
        self._stories.forget(names)
        self.db.write("forget", [(name,) for name in names])

    @contextmanager
    def _timed(self, step: str) -> Iterator[None]:
        started = time.perf_counter()
        yield
        self._seconds[step] += time.perf_counter() - started


def code_record(tree_id: str, name: str, revision: int, nodes: Nodes, counts: np.ndarray) -> Code:
    """The record for what `Tree.code` returned."""
    return Code(tree_id=tree_id, id=name, revision=revision, nodes=nodes.tolist(), counts=counts.tolist())
