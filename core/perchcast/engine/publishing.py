"""Word the stories and storylines that have changed, each once, and give their records."""

import math
from collections import Counter
from typing import Any

import msgspec

from perchcast.engine.groups import GroupStore
from perchcast.query.groups import records
from perchcast.records import Record, Removal
from perchcast.state.groups import GroupRow, Kind, StoryRow, Wording
from perchcast.state.identity import identity
from perchcast.state.selection import Selection
from perchcast.state.store import State
from perchcast.stories.forest import Change
from perchcast.stories.headlines import SEGMENTS_READ, headline_of
from perchcast.stories.naming import short_name
from perchcast.stories.reports import has_two_reports
from perchcast.stories.wording import story_wording

KINDS: tuple[Kind, ...] = ("story", "storyline")
# A group is sent again when it has grown by the first factor, and worded again by the second.
_SENDING_GROWTH, _WORDING_GROWTH = 1.3, 2
_ALWAYS_SENT = 20  # segments; smaller growth of a larger group waits for `unsent`
_NAMING_SEGMENTS, _SURELY_TOLD_SEGMENTS = 24, 96


class Publisher:
    """`unwanted` words are kept out of the wording."""

    def __init__(self, state: State, groups: GroupStore, unwanted: frozenset[str]) -> None:
        self._state, self._groups, self._unwanted = state, groups, unwanted
        self._languages = identity(state).model.languages

    def changed(self) -> list[Record]:
        """Stories come first, since a storyline has its totals and its headline from them."""
        self._groups.flush()
        return [record for kind in KINDS for record in self._publish(kind)]

    def unsent(self) -> list[Record]:
        """The records that `changed` has held back."""
        for kind in KINDS:
            forest = self._groups.forest(kind)
            for row in self._state.groups(kind).flagged("unsent"):
                forest.change(forest[row.id], urgent=True)
        return self.changed()

    def _publish(self, kind: Kind) -> list[Record]:
        forest, table = self._groups.forest(kind), self._state.groups(kind)
        if not (changes := forest.changes()):
            return []
        if kind == "storyline":
            totals = self._state.storylines.totals(row.id for row, _ in changes)
            for row, _ in changes:
                row.segments, row.airtime, row.first_seen, row.last_seen = totals[row.id]
        due, removed = [], dict[int, Removal]()
        for row, change in changes:
            if not row.segments and row.merged_into is None:
                row.published, removed[row.id] = False, change.lost or "withdrawn"
            elif self._is_listed(row, change) and self._needs_words(row, change):
                row.wording, change.is_urgent = msgspec.json.encode(self._wording(row)), True
            if not row.pinned and not (row.published and row.merged_into is None):
                row.wording = None  # no erasure would reach it; an edited group keeps it for `undo`
            is_known = row.published or row.sent or row.merged_into is not None
            row.unsent = bool(is_known) and not _is_due(row, change)
            if is_known and not row.unsent:
                row.sent = True
                due.append(row)
        if kind == "story":  # their other fields are stored
            table.save((row for row, _ in changes if row.sent), "published", "sent", "unsent", "wording")
        table.put(forest.take_dirty())
        found = records(self._state, kind, due, removed=removed)
        for id, why in removed.items():
            stories = self._groups.forests.stories.where("storyline", id) if kind == "storyline" else []
            has_muted_story = any(each.segments for each in stories)
            if not has_muted_story and (why != "withdrawn" or not forest[id].pinned):  # an edit may be undone
                self._delete(kind, forest.remove(forest[id]))
        forest.mark_published()
        return [*found]

    def _is_listed(self, row: GroupRow, change: Change) -> bool:
        """The tracker decides that for a story. A storyline can lose its second report again."""
        if (
            not isinstance(row, StoryRow)
            and row.merged_into is None
            and (change.is_urgent or not row.published)
        ):
            was_published, own = row.published, Selection(storyline=row.id)
            row.published = (
                bool(row.name)
                or row.segments > _SURELY_TOLD_SEGMENTS
                or (row.segments > 1 and has_two_reports(self._state.segments.aired(own, -1)))
            )
            change.is_urgent |= row.published != was_published
        return bool(row.published) and row.merged_into is None

    def _needs_words(self, row: GroupRow, change: Change) -> bool:
        """An edit changes no wording, so that `undo` gives the same again."""
        is_edit = row.pinned and change.is_urgent and change.lost in (None, "withdrawn")
        has_doubled = _has_grown(change.segments_before, row.segments, _WORDING_GROWTH)
        return (
            row.wording is None or change.needs_words or (not is_edit and (has_doubled or bool(change.lost)))
        )

    def _wording(self, row: GroupRow) -> Wording:
        state, background = self._state, self._groups.recent.background
        if isinstance(row, StoryRow):
            return story_wording(self._groups.sample(row), self._languages, background, self._unwanted)
        members = state.segments.spread(Selection(storyline=row.id), _NAMING_SEGMENTS)
        ((language, _),) = Counter(each.language for each in members).most_common(1)
        own = [each for each in members if each.language == language]
        own = [each for each in own if not each.repeat] or own[:1]
        tagged = state.names.of(each.segment for each in own)
        names = [tagged.get(each.segment, []) for each in own]
        label = short_name(own, names, language, background.rarities, self._unwanted, row.worded.label)
        told = (
            state.stories[id].worded.languages.get(language)
            for id in state.storylines.largest_stories(row.id, 3)
        )
        headline = next((each.headline for each in told if each), None)
        return Wording(label or f"Storyline {row.id}", headline or headline_of(own[:SEGMENTS_READ], language))

    def _delete(self, kind: Kind, rows: list[Any]) -> None:
        """With their edits, which quote their names."""
        self._state.groups(kind).delete(row.id for row in rows)
        edits = self._state.edits
        edits.delete(edit.edit for row in rows if row.pinned for edit in edits.about(f"{kind} {row.id}"))


def _is_due(row: GroupRow, change: Change) -> bool:
    is_small = row.segments <= _ALWAYS_SENT and not (isinstance(row, StoryRow) and row.routine)
    return change.is_urgent or is_small or _has_grown(change.segments_before, row.segments, _SENDING_GROWTH)


def _has_grown(before: int, after: int, factor: float) -> bool:
    """Whether a count of segments has passed a power of the factor."""
    return int(math.log(max(after, 1), factor)) > int(math.log(max(before, 1), factor))
