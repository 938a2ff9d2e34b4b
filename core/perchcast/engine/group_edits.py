"""An editor's changes to stories, their segments and storylines. No automatic step overrules one."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from perchcast.engine import reversals
from perchcast.engine.assigner import Assigner
from perchcast.engine.groups import GroupStore
from perchcast.engine.publishing import KINDS
from perchcast.engine.reversals import Place, Reversal
from perchcast.errors import PerchcastError
from perchcast.state.groups import GroupRow, Kind, Routine, StoryRow
from perchcast.state.segments import SegmentRow
from perchcast.state.selection import Selection
from perchcast.state.store import State
from perchcast.stories.reports import has_two_reports
from perchcast.text.clock import moment

MAX_NAME_CHARACTERS = 240


class GroupEditor:
    """Each method checks all its ids before it changes anything, and gives what takes the change back."""

    def __init__(self, state: State, groups: GroupStore, assigner: Assigner) -> None:
        self._state, self._groups, self._assigner = state, groups, assigner
        self._forests, self._stories = groups.forests, groups.forests.stories

    def rename(self, kind: Kind, id: int, name: str) -> list[Reversal]:
        row, name = self._listed(kind, id), " ".join(name.split())
        if len(name) > MAX_NAME_CHARACTERS or not name.isprintable():
            raise PerchcastError(f"a {kind}'s name is at most {MAX_NAME_CHARACTERS} printable characters")
        before = reversals.RestoreName(kind, id, row.name or "")
        is_own = any(each.headline == name for each in row.worded.languages.values())
        self._pin(kind, row).name = None if is_own else name or None  # its own sentence must go with its text
        return [before]

    def mute(self, kind: Kind, ids: Sequence[int], muted: bool) -> list[Reversal]:
        rows = [self._listed(kind, id) for id in ids]
        if not muted and (routine := next((row for row in rows if _is_hidden(row) and not row.muted), None)):
            raise PerchcastError(
                f"story {routine.id} is routine; to list it, run `perchcast mark story {routine.id} news`"
            )
        before: list[Reversal] = [reversals.RestoreMute(kind, row.id, bool(row.muted)) for row in rows]
        for row in rows:
            if kind == "story":  # its storyline may lose all its airtime, and must outlast that
                self._pin_with_storyline(row)
            self._pin(kind, row).muted = muted
        return before

    def merge(self, kind: Kind, ids: Sequence[int], into: int) -> list[Reversal]:
        """Each part goes on drawing its own reports, which count for the whole."""
        heir, before = self._listed(kind, into), list[Reversal]()
        if not (parts := [self._group(kind, id) for id in dict.fromkeys(ids) if id != into]):
            raise PerchcastError(f"name another {kind} to merge into {kind} {into}")
        if _is_hidden(heir) and not all(map(_is_hidden, parts)):
            state = "muted" if heir.muted else "routine"
            raise PerchcastError(
                f"{kind} {into} is {state}, and would hide the others; merge the other way, or list it first"
            )
        self._pin(kind, heir)
        if kind == "story":
            self._pin_with_storyline(heir)
        for part in parts:
            self._pin(kind, part).linked = True
            if kind == "storyline":
                before.append(reversals.PartStoryline(part.id))
                self._forests.merge_storylines(part, heir)
                continue
            before.append(reversals.PartStory(_place_of(part)))
            self._pin_with_storyline(part)
            own = self._state.stories.parts_of_segments(part.id)
            self._state.stories.place_segments(
                (n, heir.id, part.id if was is None else was) for n, was in own
            )
            self._forests.merge_stories(part, heir)
            self._save_edited([heir, part])
        return before

    def move_stories(self, ids: Sequence[int], into: int | None) -> tuple[int | None, list[Reversal]]:
        """Gives the storyline too, which may be new."""
        rows = [self._group("story", id) for id in dict.fromkeys(ids)]
        into = None if into is None else self._group("storyline", into).id
        before: list[Reversal] = [reversals.PutStoryBack(_place_of(row)) for row in rows]
        for row in rows:
            self._put(row, None, into)
            into = row.storyline
        return into, before

    def mark_stories(self, ids: Sequence[int], routine: Routine | None) -> list[Reversal]:
        rows = [self._group("story", id) for id in dict.fromkeys(ids)]
        before: list[Reversal] = [reversals.PutStoryBack(_place_of(row)) for row in rows]
        for row in rows:
            self._put(row, routine and (row.routine or routine), row.storyline_part)
        return before

    def move_segments(
        self,
        numbers: Sequence[int],
        story: int | None,
        storyline: int | None = None,
        routine: Routine | None = None,
    ) -> tuple[int, list[Reversal]]:
        """With no `story` they found one, in this storyline or a new one. Gives the story too."""
        segments = self._segments(numbers)
        line = None if storyline is None else self._group("storyline", storyline)
        target = self._forests.found_story(routine, line) if story is None else self._group("story", story)
        joined: Any = {each.origin: each.story if each.part is None else each.part for each in segments}
        touched: set[Any] = {target.id, *joined.values(), *(each.story for each in segments)}
        published = {id: bool(self._stories[id].published) for id in touched}
        target.published |= story is None
        self._move([(each, target) for each in segments])
        return target.id, [reversals.PutSegmentsBack(joined, published)]

    def reverse(self, reversal: Reversal) -> None:
        """What has been erased or has expired since is passed over."""
        match reversal:
            case reversals.RestoreName(kind, id, name) if kind != "topic" and (
                row := self._groups.forest(kind).get(id)
            ):
                self._pin(kind, row).name = name or None
            case reversals.RestoreMute(kind, id, muted) if kind != "topic" and (
                row := self._groups.forest(kind).get(id)
            ):
                self._pin(kind, row).muted = muted
            case reversals.PartStory(place) if (part := self._stories.get(place.story)) and part.linked:
                self._unmerge(part)
                self.reverse(reversals.PutStoryBack(place))
            case reversals.PartStoryline(id) if (line := self._forests.storylines.get(id)) and line.linked:
                self._forests.unmerge_storyline(line)
            case reversals.PutStoryBack(place) if story := self._stories.get(place.story):
                story.published = place.published
                self._put(story, place.routine, place.storyline)
            case reversals.PutSegmentsBack(joined, published):
                homes = {id: home for id in published if (home := self._stories.get(id))}
                for id, home in homes.items():
                    self._pin("story", home).published = published[id]
                numbers = self._state.segments.with_origins(n for n, id in joined.items() if id in homes)
                segments = self._state.segments.many(numbers.values())
                self._move([(e, homes[joined.get(e.origin, joined.get(e.segment, -1))]) for e in segments])

    def reword_quoting(self, is_removed: Callable[[str], bool]) -> None:
        """An edit keeps a group's words, so those may be from a segment that it no longer has."""
        for kind in KINDS:
            for row in self._state.groups(kind).flagged("pinned"):
                own = row.worded
                others = (text for each in own.languages.values() for text in (each.headline, *each.words))
                if any(map(is_removed, [own.label, own.headline, *own.words, *others])):
                    self._pin(kind, self._groups.forest(kind)[row.id]).wording = None

    def _pin(self, kind: Kind, row: Any) -> Any:
        """Call it before an edit of the row. A story's storyline lists it, and so is sent again too."""
        self._groups.forest(kind).change(row, urgent=True)
        row.pinned = True
        if kind == "story":
            self._groups.tracker.candidates.changed(row)
            if line := self._forests.storylines.get(row.storyline):
                self._forests.storylines.change(line, urgent=True)
        return row

    def _pin_with_storyline(self, row: StoryRow) -> None:
        """So that the storyline outlasts being emptied, and no pass merges what an editor has parted."""
        self._pin("story", row)
        if line := self._forests.storylines.get(row.storyline):
            self._pin("storyline", line)

    def _unmerge(self, part: StoryRow) -> None:
        """The reports that the part has drawn since go with it."""
        heir = self._stories[part.whole]
        family = self._stories.unmerge(part)
        own = [(n, was) for n, was in self._state.stories.parts_of_segments(heir.id) if was in family]
        self._groups.flush(
            lambda: self._state.stories.place_segments(
                (n, part.id, None if was == part.id else was) for n, was in own
            )
        )
        self._save_edited([heir, part])

    def _put(self, row: StoryRow, routine: Routine | None, storyline: int | None) -> None:
        """Mark a story, and move it to a storyline; to a new one if it is news and none is given."""
        self._pin_with_storyline(row)
        self._forests.move_story(row, routine, self._forests.storylines.get(storyline))
        self._pin_with_storyline(row)
        self._save_edited([self._pin("story", row)])
        if not row.published:  # so no record of it speaks for its segments
            self._assigner.send_again(self._state.segments.selected_transcripts(Selection(story=row.id)))

    def _move(self, moves: Sequence[tuple[SegmentRow, StoryRow]]) -> None:
        """Put each segment into its target, which may be a part of a merged story."""
        ids = {id for each, target in moves for id in (each.story, each.part, target.id, target.whole)}
        rows = [self._stories[id] for id in sorted(ids - {None})]  # type: ignore[type-var, index]
        for row in rows:
            self._pin_with_storyline(row)
        places = [(each.segment, to.whole, to.id if to.linked else None) for each, to in moves]
        self._groups.flush(lambda: self._state.stories.place_segments(places))
        self._save_edited(rows)
        self._assigner.send_again(each.id for each, _ in moves)

    def _save_edited(self, rows: Iterable[StoryRow]) -> None:
        """Count stories whose segments or places an editor has changed."""
        groups = self._groups
        for row in rows:
            row.last_segment = groups.followed
            groups.recount(row)
            members = groups.sample(row)
            numbers = [each.segment for each in (*members, *groups.tracker.candidates.members(row))]
            row.last_segment = max(numbers, default=groups.followed)
            if row.merged_into is None:
                row.published = bool(members) and bool(row.published or has_two_reports(members))
            if row.published and not row.detected:
                row.detected = moment(row.last_seen)
            groups.tracker.candidates.open(row)
        groups.reload_candidates()

    def _listed(self, kind: Kind, id: int) -> Any:
        if not (row := self._group(kind, id)).published and kind == "story":
            raise PerchcastError(f"story {id} has only one report, so it can only be merged into another")
        return row

    def _group(self, kind: Kind, id: int) -> Any:
        row = self._groups.forest(kind).get(id)
        if row and row.merged_into is not None:
            raise PerchcastError(f"{kind} {id} was merged into {kind} {row.merged_into}; use that id")
        if not (row and row.segments):
            raise PerchcastError(
                f"there is no {kind} {id}; `perchcast {self._state.groups(kind).name} --all` lists them"
            )
        return row

    def _segments(self, numbers: Sequence[int]) -> list[SegmentRow]:
        found = self._state.segments.many(set(numbers))
        if missing := set(numbers) - {each.segment for each in found}:
            raise PerchcastError(
                f"there is no segment {min(missing)}; `perchcast export segments` numbers them"
            )
        if foreign := [each for each in found if each.story is None]:
            raise PerchcastError(
                f"segment {foreign[0].segment} is in a language that is not served, so it has no story"
            )
        return found


def _place_of(row: StoryRow) -> Place:
    return Place(row.id, row.routine, row.storyline_part, bool(row.published))


def _is_hidden(row: GroupRow) -> bool:
    return bool(row.muted or (isinstance(row, StoryRow) and row.routine))
