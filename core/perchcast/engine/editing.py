"""Carry out a desk's commands. Each is checked whole before it changes anything."""

from collections.abc import Iterable
from dataclasses import dataclass

from perchcast import commands
from perchcast.categories.lists import read_categories
from perchcast.engine.archive import Archive
from perchcast.engine.reassigning import Reassigner
from perchcast.engine.resending import Resender
from perchcast.errors import PerchcastError
from perchcast.records import Answer
from perchcast.state.identity import identity
from perchcast.state.notes import counters
from perchcast.state.store import State
from perchcast.state.stories import StoryRow
from perchcast.stories.tracker import Tracker
from perchcast.topics.assigner import TopicAssigner
from perchcast.watches.publishing import Watches
from perchcast.watches.saved import list_watches

MAX_HEADLINE_CHARACTERS = 240


@dataclass(frozen=True)
class Editor:
    """What a command changes keeps the records to publish, until the engine collects them."""

    state: State
    archive: Archive
    topics: TopicAssigner
    stories: Tracker
    watches: Watches
    reassigner: Reassigner
    resender: Resender

    def apply(self, command: commands.Command, offset: int | None) -> Answer:
        answer = Answer(tree_id=identity(self.state).tree_id, offset=offset, applied=True, message="")
        try:
            answer.message = self._carry_out(command, answer)
        except PerchcastError as error:
            answer.applied, answer.message = False, str(error)
        answer.revision = counters(self.state.notes).revision
        return answer

    def _carry_out(self, command: commands.Command, answer: Answer) -> str:
        """Returns what was done, in words. Raises `PerchcastError` to refuse."""
        match command:
            case commands.ListWatches():
                answer.watches = list_watches(self.state)
                return ""
            case commands.AddWatch(name, query, by):
                self.watches.put(name, query, by)
                return f"watching {name!r}"
            case commands.RemoveWatch(name):
                self.watches.remove(name)
                return f"removed the watch {name!r}"
            case commands.Delete(ids):
                self.archive.delete(names := list(dict.fromkeys(ids)))
                return f"deleted {len(names):,} transcript{'s' * (len(names) > 1)}"
            case commands.Rename(kind, number, name):
                (self.topics.rename if kind == "topic" else self._rename_story)(number, name)
                return f"renamed {kind} {number}"
            case commands.Merge(kind, ids, into):
                (self.topics.merge if kind == "topic" else self._merge_stories)(ids, into)
                return f"merged {kind} {_listed(set(ids) - {into})} into {into}"
            case commands.Mute(kind, ids) | commands.Unmute(kind, ids):
                muted = isinstance(command, commands.Mute)
                (self.topics.mute if kind == "topic" else self._mute_stories)(ids, muted)
                return f"{'muted' if muted else 'unmuted'} {kind} {_listed(ids)}"
            case commands.SetCategories(lines):
                self.topics.set_categories(read_categories(lines) if lines else ())
                return "set the categories; `reassign` brings history up to them"
            case commands.Reassign():
                self.reassigner.start(command, answer.offset)
                answer.finished = False
                return "reassigning; this goes on if you stop waiting"
            case commands.Resend():
                self.resender.start(command, answer.offset)
                answer.finished = False
                return "resending; this goes on if you stop waiting"

    def _rename_story(self, number: int, name: str) -> None:
        row, name = self._story(number), " ".join(name.split())
        if len(name) > MAX_HEADLINE_CHARACTERS or not name.isprintable():
            raise PerchcastError(f"a story's name is at most {MAX_HEADLINE_CHARACTERS} printable characters")
        row.name = name or None
        self.state.stories.save([row], "name")
        self.stories.refresh([number])

    def _mute_stories(self, numbers: list[int], muted: bool) -> None:
        rows = [self._story(number) for number in numbers]
        for row in rows:
            row.muted = muted
        self.state.stories.save(rows, "muted")
        self.stories.refresh(numbers)

    def _merge_stories(self, numbers: list[int], into: int) -> None:
        self._story(into)
        parts = [self._story(each, published=False).story for each in dict.fromkeys(numbers) if each != into]
        if not parts:
            raise PerchcastError(f"name another story to merge into story {into}")
        self.stories.merge(parts, into)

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
