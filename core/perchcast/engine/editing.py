"""Carry out a desk's commands. Each is checked whole before it changes anything."""

from collections.abc import Iterable
from dataclasses import dataclass

from perchcast import commands
from perchcast.engine.archive import Archive
from perchcast.engine.assignments import assignment
from perchcast.errors import PerchcastError
from perchcast.records import Code, Record
from perchcast.state.identity import identity
from perchcast.state.store import State
from perchcast.state.stories import StoryRow
from perchcast.stories.tracker import Tracker
from perchcast.topics.assigner import TopicAssigner
from perchcast.watches.saved import Watches

MAX_HEADLINE_CHARACTERS = 240


@dataclass(frozen=True)
class Editor:
    """The changed stories' records are left for the tracker to give."""

    state: State
    archive: Archive
    topics: TopicAssigner
    stories: Tracker
    watches: Watches

    def apply(self, edit: commands.Edit) -> tuple[list[Record], str]:
        """The records to publish, and what was done, in words. Raises `PerchcastError` to refuse."""
        match edit:
            case commands.AddWatch(name, query, by):
                self.watches.put(name, query, by)
                return [], f"watching {name!r}"
            case commands.RemoveWatch(name):
                self.watches.remove(name)
                return [], f"removed the watch {name!r}"
            case commands.Delete(ids):
                names = list(dict.fromkeys(ids))
                later = [part for name in names for part in self.archive.later_parts(name, 2)]
                return self.delete(
                    [*names, *later]
                ), f"deleted {len(names):,} transcript{'s' * (len(names) > 1)}"
            case commands.Rename(kind, number, name):
                rename = self.topics.rename if kind == "topic" else self._rename_story
                return [*rename(number, name)], f"renamed {kind} {number}"
            case commands.Merge(kind, ids, into):
                merge = self.topics.merge if kind == "topic" else self._merge_stories
                return [*merge(ids, into)], f"merged {kind} {_listed(set(ids) - {into})} into {into}"
            case commands.Mute(kind, ids) | commands.Unmute(kind, ids):
                muted = isinstance(edit, commands.Mute)
                mute = self.topics.mute if kind == "topic" else self._mute_stories
                return [*mute(ids, muted)], f"{'muted' if muted else 'unmuted'} {kind} {_listed(ids)}"

    def delete(self, names: list[str]) -> list[Record]:
        """Consumers get an empty code and an empty assignment, as the highest revision of each id."""
        rows = self.state.transcripts.many(names)
        if missing := set(names) - {row.id for row in rows}:
            raise PerchcastError(f"no transcript has the id {min(missing)[:200]!r}, so none was deleted")
        self.archive.delete(names)
        records: list[Record] = []
        known = identity(self.state)
        for row in rows:
            row.revision = row.assignment_revision = self.archive.next_revision()
            row.meta = None
            empty = assignment(known, row, [], [], self.topics.progress.generation)
            empty.deleted = True
            records += [
                Code(tree_id=known.tree_id, id=row.id, revision=row.revision, nodes=[], counts=[]),
                empty,
            ]
        self.archive.save()
        return records

    def _rename_story(self, number: int, name: str) -> list[Record]:
        row, name = self._story(number), " ".join(name.split())
        if len(name) > MAX_HEADLINE_CHARACTERS or not name.isprintable():
            raise PerchcastError(f"a story's name is at most {MAX_HEADLINE_CHARACTERS} printable characters")
        row.name = name or None
        self.state.stories.save([row], "name")
        self.stories.refresh([number])
        return []

    def _mute_stories(self, numbers: list[int], muted: bool) -> list[Record]:
        rows = [self._story(number) for number in numbers]
        for row in rows:
            row.muted = muted
        self.state.stories.save(rows, "muted")
        self.stories.refresh(numbers)
        return []

    def _merge_stories(self, numbers: list[int], into: int) -> list[Record]:
        self._story(into)
        parts = [self._story(each, published=False).story for each in dict.fromkeys(numbers) if each != into]
        if not parts:
            raise PerchcastError(f"name another story to merge into story {into}")
        self.stories.merge(parts, into)
        return []

    def _story(self, number: int, *, published: bool = True) -> StoryRow:
        if (row := self.state.stories.get(number)) is None:
            raise PerchcastError(f"there is no story {number}; `perchcast stories --all` lists them")
        if row.merged_into is not None:
            raise PerchcastError(f"story {number} was merged into story {row.merged_into}; use that id")
        if published and not row.published:
            raise PerchcastError(f"story {number} has only one report, so it can only be merged into another")
        return row


def _listed(numbers: Iterable[int]) -> str:
    return ", ".join(map(str, sorted(set(numbers))))
