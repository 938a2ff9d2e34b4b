"""Take the words that left with erased or expired text out of all else: leaves, labels and edits."""

from collections.abc import Iterable, Sequence
from functools import cache

import msgspec
import regex

from perchcast.commands import Kind
from perchcast.engine.assigner import Assigner
from perchcast.engine.group_edits import GroupEditor
from perchcast.engine.publishing import KINDS
from perchcast.engine.reversals import RestoreLine, RestoreName, RestoreNameEdit, Reversal
from perchcast.engine.topics import TopicAssigner
from perchcast.state.edits import EditRow
from perchcast.state.line_edits import line_edits, save_line_edit
from perchcast.state.name_edits import NameEdit, name_edits, save_name_edit
from perchcast.state.notes import UNSCRUBBED, counters
from perchcast.state.segments import SegmentRow
from perchcast.state.store import State
from perchcast.text.tokens import tokens
from perchcast.text.words import WordSet, all_words

_STALE_LABELS = "stale labels"
_SEGMENTS_A_STEP, _LEAVES_A_STEP = 200, 5000
_STEPS = msgspec.json.Decoder(list[Reversal])
_QUOTED = regex.compile(r"""(['"]).*?\1""")


class Scrubber:
    """A word is gone when the index finds it in no stored text."""

    def __init__(self, state: State, topics: TopicAssigner, groups: GroupEditor, assigner: Assigner):
        self._state, self._topics, self._groups, self._assigner = state, topics, groups, assigner
        self._suspects: set[str] = set()
        self._removed: list[str] = []
        self._gone_since_clustering: set[str] = set()

    def note_removed(self, segments: Sequence[SegmentRow]) -> None:
        """Their words are looked up later, since a correction brings most of them back."""
        self._suspects.update(word for each in segments for word in each.words.split())
        self._removed += [each.text for each in segments]

    def note_new_topics(self) -> None:
        """They may have been made from text that has left since."""
        self._suspects |= self._gone_since_clustering
        self._gone_since_clustering = set()

    def scrub(self) -> WordSet:
        """Scrub what Perchcast took from the removed text. Returns the words that are gone."""
        if not (self._suspects or self._removed):
            return WordSet(())
        words, self._suspects = self._state.index.absent(self._suspects), set()
        gone, removed, self._removed = WordSet(words), self._removed, []
        if removed or words:
            spoken = cache(lambda: _folded(" ".join(removed)))
            self._groups.reword_quoting(
                lambda text: gone.occurs_in(text) or (text.count(" ") > 2 and _folded(text) in spoken())
            )
        if words:
            self._gone_since_clustering |= words
            self._state.leaves.forget_words(words)
            self._topics.forget_words(gone)
            alerts = self._state.alerts.between(None, None)
            self._state.alerts.delete(
                row.alert for row in alerts if row.kind == "name" and gone.occurs_in(row.key)
            )
            self._mark_stale(filter(gone.occurs_in, self._state.placements.labels()))
        return gone

    def scrub_edits(self, gone: WordSet) -> list[str]:
        """After a `delete`, scrub what editors typed too. Returns what has lost its given name."""
        state = self._state
        given: list[tuple[Kind, int, str]] = [
            ("topic", *each) for each in self._topics.progress.names.items()
        ]
        given += [
            (kind, row.id, row.name or "") for kind in KINDS for row in state.groups(kind).flagged("pinned")
        ]
        unnamed = [(kind, number) for kind, number, name in given if gone.occurs_in(name)]
        for kind, number in unnamed:
            if kind == "topic":
                self._topics.rename(number, "")
            else:
                self._groups.reverse(RestoreName(kind, number, ""))
        self._scrub_names(gone)
        lines = [each for each in line_edits(state) if gone.occurs_in(each.text)]
        for each in lines:
            save_line_edit(state, msgspec.structs.replace(each, text=""))
        self._redact(
            row
            for row, step in self._reversals()
            if (isinstance(step, RestoreLine) and gone.occurs_in(step.edit.text))
            or (
                isinstance(step, RestoreName)
                and (gone.occurs_in(step.name) or (step.kind, step.id) in unnamed)
            )
        )
        return [*(f"{kind} {n}" for kind, n in unnamed), *(f"a line of {each.edition}" for each in lines)]

    def step(self) -> bool:
        """Do a little of what takes long, and say whether more is waiting."""
        if (first := self._state.notes.get(UNSCRUBBED, int)) is not None:
            self._scrub_older_format(first)
            return True
        return self._relabel()

    def _mark_stale(self, labels: Iterable[str]) -> None:
        if stale := {*labels, *(self._state.notes.get(_STALE_LABELS, list[str]) or [])}:
            self._state.notes.set(_STALE_LABELS, sorted(stale))

    def _relabel(self) -> bool:
        """Other transcripts' assignments may carry a label with a word that is gone."""
        state = self._state
        if (stale := state.notes.get(_STALE_LABELS, list[str])) is None:
            return False
        labels = {topic.topic: topic.label for topic in state.topics.all()}
        if not (rows := state.placements.labelled(set(stale) - {*labels.values()}, _SEGMENTS_A_STEP)):
            state.notes.delete([_STALE_LABELS])
            return False
        segments = {each.segment: each for each in state.segments.many(row.segment for row in rows)}
        for row in rows:
            row.label = labels.get(segments[row.segment].topic, "")  # type: ignore[arg-type]
        state.placements.save(rows, "label")
        self._assigner.send_again([each.id for each in segments.values()])
        return True

    def _scrub_names(self, gone: WordSet) -> None:
        def is_gone(edit: NameEdit) -> bool:
            return gone.occurs_in(f"{edit.key}, {edit.name}, {edit.merged_into}")

        for edit in filter(is_gone, name_edits(self._state).values()):
            name, heir = ("" if gone.occurs_in(each) else each for each in (edit.name, edit.merged_into))
            kept = NameEdit(edit.key, name, heir, edit.muted)
            save_name_edit(self._state, NameEdit(edit.key) if gone.occurs_in(edit.key) else kept)
        self._redact(
            row
            for row, step in self._reversals()
            if isinstance(step, RestoreNameEdit)
            and (
                is_gone(step.edit)
                or any(gone.occurs_in(each[0]) for each in _QUOTED.finditer(row.message + row.targets))
            )
        )

    def _reversals(self) -> list[tuple[EditRow, Reversal]]:
        rows = self._state.edits.latest(-1)
        return [(row, step) for row in rows for step in _STEPS.decode(row.reversal or b"[]")]

    def _redact(self, rows: Iterable[EditRow]) -> None:
        self._state.edits.put(
            EditRow(row.edit, row.time, "changed a name that was erased since", "[]", None, row.undone)
            for row in rows
        )

    def _scrub_older_format(self, first: int) -> None:
        """Formats 1 to 3 kept such words, so every word of a leaf, a label or a name is a suspect."""
        state = self._state
        if leaves := state.leaves.between(first, first + _LEAVES_A_STEP):
            self._suspects.update(row.word for row in leaves if row.word)
            state.notes.set(UNSCRUBBED, first + _LEAVES_A_STEP)
        else:
            self._suspects.update(self._topics.own_words())
            state.notes.delete([UNSCRUBBED])
            if counters(state.notes).deletions:
                self._scrub_names(WordSet(state.index.absent(all_words(", ".join(name_edits(state))))))
        self.scrub()


def _folded(text: str) -> str:
    return " ".join(tokens(text).forms)
