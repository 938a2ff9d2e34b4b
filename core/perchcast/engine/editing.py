"""Carry out commands, and take edits back. A refusal changes nothing."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from msgspec.structs import replace

from perchcast import commands
from perchcast.categories.lists import read_categories
from perchcast.engine import edit_log, options, reversals
from perchcast.engine.archive import Archive
from perchcast.engine.group_edits import MAX_NAME_CHARACTERS, GroupEditor
from perchcast.engine.jobs import Jobs
from perchcast.engine.reversals import Reversal
from perchcast.engine.scrubbing import Scrubber
from perchcast.engine.topics import TopicAssigner
from perchcast.engine.watches import Watches
from perchcast.errors import PerchcastError
from perchcast.query.corrections import list_edits
from perchcast.query.filters import whole_storyline
from perchcast.query.mentions import missed_spellings
from perchcast.query.saved_watches import find_watch, list_watches, saved_watch
from perchcast.records import Answer
from perchcast.state.identity import identity
from perchcast.state.line_edits import save_line_edit
from perchcast.state.name_edits import NameEdit, heir_of, key_of, name_edits, save_name_edit
from perchcast.state.notes import AUDIENCES
from perchcast.state.store import State


class _Done(NamedTuple):
    """An edit in words, what it changed, and what takes it back. Nothing does for one that is final."""

    message: str
    targets: Iterable[str]
    reversals: Sequence[Reversal] | None


@dataclass(frozen=True)
class Editor:
    """The engine publishes what a command has changed."""

    state: State
    archive: Archive
    topics: TopicAssigner
    groups: GroupEditor
    watches: Watches
    jobs: Jobs
    scrubber: Scrubber

    def apply(self, command: commands.Command, offset: int | None) -> Answer:
        answer = Answer(tree_id=identity(self.state).tree_id, offset=offset, applied=True, message="")
        try:
            answer.message = self._carry_out(command, answer)
        except PerchcastError as error:
            answer.applied, answer.message = False, str(error)
        return answer

    def _carry_out(self, command: commands.Command, answer: Answer) -> str:
        """Returns what was done, in words. Raises `PerchcastError` to refuse."""
        match command:
            case commands.ListWatches():
                answer.watches = list_watches(self.state)
                return ""
            case commands.ListEdits():
                answer.edits = list_edits(self.state)
                return ""
            case commands.Reassign() | commands.Resend():
                job, answer.finished = self.jobs.start(command, answer.offset), False
                return f"{job}; this goes on if you stop waiting"
            case commands.Undo(number):
                row, steps = edit_log.undoable(self.state, number)
                for moved in (each for each in steps if isinstance(each, reversals.PutSegmentsBack)):
                    if not self.state.segments.with_origins(moved.stories):
                        raise PerchcastError(f"the segments of edit {row.edit} have been erased or rewritten")
                for step in reversed(steps):
                    self._reverse(step)
                self.state.edits.save([replace(row, undone=True)], "undone")
                return f"undid edit {row.edit}: {row.message}"
        done = self._edit(command)
        if isinstance(command, commands.Mute | commands.Unmute) and all(
            getattr(getattr(step, "edit", step), "muted", None) == isinstance(command, commands.Mute)
            for step in done.reversals or ()
        ):
            return f"had {done.message} already"  # no edit, or `undo` would take back only this one
        number = edit_log.record(self.state, *done)
        answer.edit = None if done.reversals is None else number
        if isinstance(command, commands.AddWatch) and command.suggest:
            return done.message + missed_spellings(self.state, command.name)
        return done.message

    def _edit(self, command: commands.Command) -> _Done:
        match command:
            case commands.AddWatch(name) | commands.RemoveWatch(name):
                before = find_watch(self.state, name)
                if is_added := isinstance(command, commands.AddWatch):
                    self.watches.put(name, command.query, command.by, command.storyline)
                else:
                    self.watches.remove(name)
                message = f"watching {name!r}" if is_added else f"removed the watch {name!r}"
                return _Done(message, [f"the watch {name!r}"], [reversals.RestoreWatch(name, before)])
            case commands.DismissMention(name, number, char_start):
                if saved_watch(self.state, name).subject:
                    return self._edit(commands.AnswerWatch(name, no=[number]))
                restore = reversals.RestoreMention(name, *self.watches.dismiss(name, number, char_start))
                return _Done(f"dismissed a mention of {name!r} in segment {number}", [], [restore])
            case commands.SetAudiences(audiences):
                earlier = reversals.RestoreAudiences(self.state.notes.get(AUDIENCES, dict[str, int]) or {})
                self.state.notes.set(AUDIENCES, audiences)
                known = {each.casefold() for each in self.state.airtime.values("source")}
                unheard = ", ".join([each for each in audiences if each.casefold() not in known][:10])
                message = f"set {len(audiences):,} audiences" + f"; no source yet is called {unheard}" * bool(
                    unheard
                )
                return _Done(message, ["the audiences"], [earlier])
            case commands.AnswerWatch(name, yes, no):
                answers = self.watches.answer(name, yes, no)
                said = " and ".join(
                    f"{word} on segment {_listed(own)}" for word, own in (("yes", yes), ("no", no)) if own
                )
                targets = [f"the answer to {name!r} on segment {origin}" for origin in answers]
                return _Done(
                    f"answered {name!r} with {said}", targets, [reversals.RestoreAnswers(name, answers)]
                )
            case commands.EditLine(edition, number):
                whole_storyline(self.state, number)
                which = f"the line of storyline {number} in the briefing for {edition}"
                return _Done(
                    f"changed {which}", [which], [reversals.RestoreLine(save_line_edit(self.state, command))]
                )
            case commands.Delete(ids, allow_again):
                return _Done(self._delete(list(dict.fromkeys(ids)), allow_again), [], None)
            case commands.Configure(given):
                options.configure(self.state, given)
                targets = [options.CATEGORIES] if "categories" in given else []
                return _Done(f"changed {options.as_options(list(given))}", targets, None)
            case commands.SetCategories(lines):
                former = reversals.RestoreCategories(list(self.topics.settings.categories))
                self.jobs.set_categories(read_categories(lines) if lines else ())
                return _Done(
                    "set the categories, also for the stored transcripts", [options.CATEGORIES], [former]
                )
            case commands.Rename(kind, key, name) if kind != "name":
                (number,) = _numbers(kind, [key])
                if kind == "topic":
                    steps: list[Reversal] = [
                        reversals.RestoreName(kind, number, self.topics.rename(number, name))
                    ]
                else:
                    steps = self.groups.rename(kind, number, name)
                return _Done(f"renamed {kind} {number}", _targets(kind, [number]), steps)
            case commands.Merge(kind, keys, key) if kind != "name":
                *numbers, into = _numbers(kind, [*keys, key])
                if kind == "topic":
                    steps = [
                        reversals.PartTopic(t.topic, t.size, t.retired)
                        for t in self.topics.merge(numbers, into)
                    ]
                else:
                    steps = self.groups.merge(kind, numbers, into)
                parts = set(numbers) - {into}
                return _Done(f"merged {kind} {_listed(parts)} into {into}", _targets(kind, parts), steps)
            case commands.Mute(kind, keys) | commands.Unmute(kind, keys) if kind != "name":
                muted, numbers = isinstance(command, commands.Mute), list(dict.fromkeys(_numbers(kind, keys)))
                if kind == "topic":
                    steps = [
                        reversals.RestoreMute(kind, t.topic, t.muted)
                        for t in self.topics.mute(numbers, muted)
                    ]
                else:
                    steps = self.groups.mute(kind, numbers, muted)
                return _Done(
                    f"{'muted' if muted else 'unmuted'} {kind} {_listed(numbers)}",
                    _targets(kind, numbers),
                    steps,
                )
            case commands.Rename() | commands.Merge() | commands.Mute() | commands.Unmute():
                return self._edit_names(command)
            case commands.Move("story", ids, "story", target):
                if target is None:
                    raise PerchcastError(
                        "a story can move to another story, to a storyline or to a new storyline"
                    )
                return self._edit(commands.Merge("story", [*ids], target))
            case commands.Move("story", ids, _, target):
                line, steps = self.groups.move_stories(ids, target)
                return _Done(f"moved story {_listed(ids)} to storyline {line}", _targets("story", ids), steps)
            case commands.Move(_, ids, to, target):
                story, steps = self.groups.move_segments(
                    ids, *((target, None) if to == "story" else (None, target))
                )
                return _Done(
                    f"moved segment {_listed(ids)} to story {story}", _targets("segment", ids), steps
                )
            case commands.Mark(kind, ids, mark):
                if kind == "story":
                    steps = self.groups.mark_stories(ids, "filler" if mark == "routine" else None)
                else:
                    _, steps = self.groups.move_segments(
                        ids, None, None, "filler" if mark == "routine" else None
                    )
                return _Done(f"marked {kind} {_listed(ids)} as {mark}", _targets(kind, ids), steps)
        raise AssertionError(command)

    def _delete(self, names: list[str], allow_again: bool) -> str:
        counted = f"{len(names):,} transcript{'s' * (len(names) > 1)}"
        if allow_again:
            self.archive.allow_again(names)
            return f"{counted} may be sent again"
        self.archive.erase(names)
        if unnamed := self.scrubber.scrub_edits(self.scrubber.scrub()):
            return f"deleted {counted}, and with their words your names for {', '.join(unnamed)}"
        return f"deleted {counted}"

    def _edit_names(
        self, command: commands.Rename | commands.Merge | commands.Mute | commands.Unmute
    ) -> _Done:
        known = name_edits(self.state)
        given = [command.id] if isinstance(command, commands.Rename) else command.ids
        renamed = {key_of(each.name): each.key for each in known.values() if each.name}

        def key(name: int | str) -> str:
            if (
                isinstance(command, commands.Unmute)
                and (own := key_of(str(name))) in known
                and known[own].muted
            ):
                return own
            if (own := key_of(str(name))) in renamed or own in known:
                return heir_of(known, renamed.get(own, own))
            if not self.state.index.newest_with_word(own, 1):
                raise PerchcastError(f"nobody has said {str(name)!r}; `perchcast names` lists the names")
            return own

        before = [known.get(each) or NameEdit(each) for each in dict.fromkeys(map(key, given))]
        listed = ", ".join(map(repr, given))
        match command:
            case commands.Rename(name=name):
                if len(name) > MAX_NAME_CHARACTERS or not name.isprintable():
                    raise PerchcastError(f"a name is at most {MAX_NAME_CHARACTERS} printable characters")
                message, after = f"renamed {listed}", [replace(before[0], name=name.strip())]
            case commands.Merge(into=into):
                heir = key(into)
                if not (before := [each for each in before if each.key != heir]):
                    raise PerchcastError(f"give another name to merge into {into!r}")
                message = f"merged {listed} into {into!r}"
                after = [replace(each, merged_into=heir) for each in before]
            case _:
                muted = isinstance(command, commands.Mute)
                message = f"{'muted' if muted else 'unmuted'} {listed}"
                after = [replace(each, muted=muted) for each in before]
        for each in after:
            save_name_edit(self.state, each)
        targets = [f"the name {each.key!r}" for each in after]
        return _Done(message, targets, list(map(reversals.RestoreNameEdit, before)))

    def _reverse(self, reversal: Reversal) -> None:
        match reversal:
            case reversals.RestoreWatch(name, None):
                self.watches.remove(name)
            case reversals.RestoreWatch(_, watch) if watch:
                self.watches.restore(watch)
            case reversals.RestoreAnswers(name, answers):
                self.watches.set_answers(name, answers)
            case reversals.RestoreCategories(categories):
                self.jobs.set_categories(tuple(categories))
            case reversals.RestoreMention(name, origin, key):
                self.watches.set_dismissed(name, origin, key, dismissed=False)
            case reversals.RestoreAudiences(audiences):
                self.state.notes.set(AUDIENCES, audiences)
            case reversals.RestoreLine(line):
                save_line_edit(self.state, line)
            case reversals.RestoreNameEdit(edit):
                if edit.merged_into and heir_of(name_edits(self.state), edit.merged_into) == edit.key:
                    edit.merged_into = ""  # they have been merged the other way since
                save_name_edit(self.state, edit)
            case reversals.RestoreName("topic", number, name):
                self.topics.rename(number, name)
            case reversals.RestoreMute("topic", number, muted):
                self.topics.mute([number], muted)
            case reversals.PartTopic(number, size, retired):
                self.topics.unmerge(number, size, retired)
            case _:
                self.groups.reverse(reversal)


def _numbers(kind: str, keys: Sequence[int | str]) -> list[int]:
    if wrong := [each for each in keys if isinstance(each, str)]:
        raise PerchcastError(f"a {kind} is given by its number, not by {wrong[0]!r}")
    return list(map(int, keys))


def _targets(kind: str, numbers: Iterable[int]) -> list[str]:
    return [f"{kind} {number}" for number in numbers]


def _listed(numbers: Iterable[int]) -> str:
    return ", ".join(map(str, sorted(set(numbers))))
