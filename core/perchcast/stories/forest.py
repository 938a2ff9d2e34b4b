"""The groups that the writer is working on, held in memory: how they merge, and what has changed."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic

from perchcast.records import Removal
from perchcast.state.groups import Group, GroupRow, Routine, Standing, StoryRow

_MOST_CACHED = 40_000  # more than the open stories and their storylines


@dataclass
class Change:
    """What has happened to a group since it was last published."""

    segments_before: int
    is_urgent: bool = False
    """It has changed in another way than by growing, so its record does not wait."""
    needs_words: bool = False
    lost: Removal | None = None
    """Why it has lost segments, if it has."""


class Forest(Generic[Group]):
    """The groups of one kind. Merges make trees of them, in which every group points at its root.

    `load` gives the stored rows that have a value in a field. Call `change` before changing a row.
    """

    def __init__(self, load: Callable[[str, int], list[Group]], next_id: int) -> None:
        self._load, self.next_id = load, next_id
        self._rows: dict[int, Group] = {}
        self._dirty: dict[int, Group] = {}
        self._changes: dict[int, Change] = {}

    def get(self, id: int | None) -> Group | None:
        if id is not None and id not in self._rows:
            self._rows |= {row.id: row for row in self._load("id", id)}
        return None if id is None else self._rows.get(id)

    def __getitem__(self, id: int) -> Group:
        return self.get(id) or self._rows[id]

    def where(self, field: str, value: int) -> list[Group]:
        """By id, with the changes that are not stored yet."""
        rows = {row.id: self._rows.setdefault(row.id, row) for row in self._load(field, value)} | self._dirty
        return sorted((row for row in rows.values() if getattr(row, field) == value), key=lambda row: row.id)

    def found(self, kind: type[Group]) -> Group:
        """A new group."""
        row = self._rows[self.next_id] = kind(self.next_id)
        self.next_id += 1
        self.change(row)
        return row

    def store(self, row: Group) -> None:
        """For a change that consumers need not hear of."""
        self._dirty[row.id] = row

    def change(self, row: Group, *, urgent: bool = False, lost: Removal | None = None) -> Change:
        self.store(row)
        change = self._changes.get(row.id) or self._changes.setdefault(row.id, Change(row.segments))
        change.is_urgent |= urgent or lost is not None
        if lost and change.lost in (None, "withdrawn"):
            change.lost = lost
        return change

    def merge(self, part: Group, heir: Group) -> list[Group]:
        """Gives the part, and those that had been merged into it."""
        merged = [part, *self.where("merged_into", part.id)]
        for row in merged:
            self.change(row, urgent=True)
            row.merged_into, row.parent = heir.whole, part.id if row.parent is None else row.parent
        part.parent = heir.id
        return merged

    def unmerge(self, part: Group) -> set[int]:
        """Take back an editor's merge. Gives the ids of the part, and of all that were merged into it."""
        family, others = {part.id}, self.where("merged_into", part.whole)
        while children := {row.id for row in others if row.parent in family} - family:
            family |= children
        for id in family:
            self.change(self[id], urgent=True)
            self[id].merged_into = part.id
        part.merged_into, part.parent, part.linked = None, None, False
        return family

    def remove(self, row: Group) -> list[Group]:
        """Gives it, and those that were merged into it, for the caller to delete."""
        removed = [row, *self.where("merged_into", row.id)]
        for each in removed:
            for held in (self._rows, self._dirty, self._changes):
                held.pop(each.id, None)
        return removed

    def take_dirty(self) -> list[Group]:
        """The rows that have changed since the last call, for the caller to store."""
        rows, self._dirty = list(self._dirty.values()), {}
        return rows

    def changes(self) -> list[tuple[Group, Change]]:
        """By id."""
        return [(self._rows[id], self._changes[id]) for id in sorted(self._changes)]

    def mark_published(self) -> None:
        """Call it once all rows are stored."""
        self._changes = {}
        if len(self._rows) > _MOST_CACHED:
            self._rows = {}


@dataclass(frozen=True)
class Forests:
    """Stories, and the storylines above them. Routine has no storyline."""

    stories: Forest[StoryRow]
    storylines: Forest[GroupRow]

    def standing(self, story: int | None) -> Standing:
        return Standing(bool(row.routine), row.storyline) if (row := self.stories.get(story)) else Standing()

    def found_story(self, routine: Routine | None, storyline: GroupRow | None = None) -> StoryRow:
        self.put_story(row := self.stories.found(StoryRow), routine, storyline)
        return row

    def put_story(self, row: StoryRow, routine: Routine | None, storyline: GroupRow | None = None) -> None:
        """Into this storyline, or into a new one."""
        self.change_story(row, lost_by_storyline="withdrawn")
        row.routine, row.storyline, row.storyline_part = routine, None, None
        if not routine:
            line = storyline or self.storylines.found(GroupRow)
            row.storyline, row.storyline_part = line.whole, line.id if line.linked else line.whole
        self.change_story(row)

    def move_story(self, row: StoryRow, routine: Routine | None, storyline: GroupRow | None) -> None:
        """The same for a story that consumers may know, and for those that were merged into it."""
        self.put_story(row, routine, storyline)
        for each in [row, *self.stories.where("merged_into", row.id)]:
            self.stories.change(each, urgent=True)
            each.routine, each.storyline, each.storyline_part = row.routine, row.storyline, row.storyline_part

    def change_story(self, row: StoryRow, lost_by_storyline: Removal | None = None) -> Change:
        """Its storyline changes with it."""
        if line := self.storylines.get(row.storyline):
            self.storylines.change(line, lost=lost_by_storyline)
        return self.stories.change(row)

    def merge_stories(self, part: StoryRow, heir: StoryRow) -> None:
        """The caller moves the segments."""
        self.change_story(part, None if part.storyline == heir.storyline else "withdrawn")
        self.change_story(heir).is_urgent = True
        for row in self.stories.merge(part, heir):
            row.published = True  # assignments have carried its id
            row.routine, row.storyline, row.storyline_part = heir.routine, heir.storyline, heir.storyline_part

    def merge_storylines(self, part: GroupRow, heir: GroupRow) -> None:
        """The stories of a part that an editor has `linked` remember it, so that it can be unmerged."""
        for story in self.stories.where("storyline", part.id):
            self.stories.change(story, urgent=bool(part.linked or story.merged_into is None))
            story.storyline = heir.whole
            story.storyline_part = story.storyline_part if part.linked else heir.id
        self.storylines.merge(part, heir)
        self.storylines.change(self.storylines[heir.whole], urgent=bool(part.linked))

    def unmerge_storyline(self, part: GroupRow) -> None:
        self.storylines.change(whole := self.storylines[part.whole], lost="withdrawn")
        family = self.storylines.unmerge(part)
        for story in self.stories.where("storyline", whole.id):
            if story.storyline_part in family:
                self.stories.change(story, urgent=True)
                story.storyline = part.id
