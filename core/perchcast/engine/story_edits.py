"""Check and carry out an editor's changes to stories, their segments and storylines."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from perchcast.engine import reversals
from perchcast.engine.reassigning import Reassigner
from perchcast.engine.reversals import Reversal
from perchcast.errors import PerchcastError
from perchcast.state.segments import SegmentRow
from perchcast.state.store import State
from perchcast.state.stories import Routine, StoryRow
from perchcast.state.storylines import StorylineRow
from perchcast.stories.corrections import Corrections
from perchcast.storylines.gathering import Gatherer

MAX_NAME_CHARACTERS = 240


@dataclass(frozen=True)
class StoryEditor:
    """Each method checks all its ids before it changes anything, and gives what takes the change back."""

    state: State
    stories: Corrections
    storylines: Gatherer
    reassigner: Reassigner

    def rename(self, kind: str, number: int, name: str) -> list[Reversal]:
        row, name = self._shown(kind, number), " ".join(name.split())
        if len(name) > MAX_NAME_CHARACTERS or not name.isprintable():
            raise PerchcastError(f"a {kind}'s name is at most {MAX_NAME_CHARACTERS} printable characters")
        before = reversals.RestoreName(kind, number, row.name or "")
        own = row.last_record() if isinstance(row, StoryRow) else None
        is_own = own is not None and any(each.headline == name for each in own.languages.values())
        row.name = None if is_own else name or None  # its own sentence must go when that text is erased
        self._store(row)
        return [before]

    def mute(self, kind: str, numbers: Sequence[int], muted: bool) -> list[Reversal]:
        rows = [self._shown(kind, number) for number in numbers]
        if not muted and (
            routine := [row for row in rows if isinstance(row, StoryRow) and row.routine and not row.muted]
        ):
            raise PerchcastError(
                f"story {routine[0].story} is routine; to list it, run `perchcast mark story "
                f"{routine[0].story} news`"
            )
        before = [
            reversals.RestoreMute(kind, number, bool(row.muted))
            for number, row in zip(numbers, rows, strict=True)
        ]
        for row in rows:
            row.muted = muted
            self._store(row)
        return [*before]

    def merge(self, kind: str, numbers: Sequence[int], into: int) -> list[Reversal]:
        heir = self._shown(kind, into)
        if not (others := [each for each in dict.fromkeys(numbers) if each != into]):
            raise PerchcastError(f"name another {kind} to merge into {kind} {into}")
        parts = [self._story(each) if kind == "story" else self._storyline(each) for each in others]
        if any(_is_hidden(heir) and not _is_hidden(each) for each in parts):
            state = "muted" if heir.muted else "routine"
            raise PerchcastError(
                f"{kind} {into} is {state}, and would hide the others; merge the other way, or list it first"
            )
        found: list[Reversal] = []
        for number in others:
            if kind == "story":
                part, whole = self.state.stories[number], self.state.stories[into]
                found.append(reversals.PartStory(self.stories.place_of(part)))
                self.stories.link(part, whole)
            else:
                found.append(reversals.PartStoryline(number))
                self.storylines.link(self.state.storylines[number], self.state.storylines[into])
        return found

    def move_stories(self, numbers: Sequence[int], into: int | None) -> tuple[int | None, list[Reversal]]:
        """Gives the storyline too, which may be new."""
        rows = [self._story(each) for each in dict.fromkeys(numbers)]
        into = None if into is None else self._storyline(into).storyline
        before: list[Reversal] = [reversals.PutStoryBack(self.stories.place_of(row)) for row in rows]
        for row in rows:
            self.reassigner.send_again(self.stories.put(row, None, into))
            into = row.storyline
        return into, before

    def mark_stories(self, numbers: Sequence[int], routine: Routine | None) -> list[Reversal]:
        rows = [self._story(each) for each in dict.fromkeys(numbers)]
        before: list[Reversal] = [reversals.PutStoryBack(self.stories.place_of(row)) for row in rows]
        for row in rows:
            self.reassigner.send_again(
                self.stories.put(row, routine and (row.routine or routine), row.storyline_part)
            )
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
        line = None if storyline is None else self._storyline(storyline)
        target = self.stories.tracker.new_story(routine) if story is None else self._story(story)
        if line:
            self.state.storylines.delete([target.storyline])
            target.storyline = target.storyline_part = line.storyline
        joined = {each.segment: each.story if each.part is None else each.part for each in segments}
        touched = self.state.stories.many(
            {target.story, *joined.values(), *(each.story for each in segments)}
        )
        published = {target.story: False} | {row.story: bool(row.published) for row in touched}
        target.published |= story is None
        self.reassigner.send_again(self.stories.move_segments(segments, [target] * len(segments)))
        return target.story, [reversals.PutSegmentsBack(joined, published)]  # type: ignore[arg-type]

    def reverse(self, reversal: Reversal) -> None:
        """What has been erased or has expired since is passed over."""
        stories, again = self.state.stories, list[str]()
        match reversal:
            case reversals.RestoreName(kind, number) | reversals.RestoreMute(kind, number):
                if row := (stories if kind == "story" else self.state.storylines).get(number):
                    if isinstance(reversal, reversals.RestoreName):
                        row.name = reversal.name or None
                    else:
                        row.muted = reversal.muted
                    self._store(row)
            case reversals.PartStory(place) if (part := stories.get(place.story)) and part.linked:
                again = self.stories.unlink(place)
            case reversals.PartStoryline(number) if (
                line := self.state.storylines.get(number)
            ) and line.linked:
                self.storylines.unlink(line)
            case reversals.PutStoryBack(place) if stories.get(place.story):
                again = self.stories.put_back(place)
            case reversals.PutSegmentsBack(joined, published):
                rows = stories.many(published)
                for each in rows:
                    each.published = published[each.story]
                stories.save(rows, "published")
                homes = {each.story: each for each in rows}
                segments = [
                    each for each in self.state.segments.many(joined) if joined[each.segment] in homes
                ]
                again = self.stories.move_segments(
                    segments, (homes[joined[each.segment]] for each in segments)
                )
        self.reassigner.send_again(again)

    def reword_quoting(self, is_removed: Callable[[str], bool]) -> None:
        """An edit keeps a group's words, so those may be from a segment that it no longer has."""
        for story in self.state.stories.pinned():
            told = record.languages.values() if (record := story.last_record()) else ()
            if any(is_removed(text) for each in told for text in (each.headline, *each.words)):
                self.stories.tracker.reword(story.story)
        for line in self.state.storylines.many(self.state.storylines.pinned()):
            if is_removed(line.headline) or is_removed(line.label):
                line.label = line.headline = ""
                self._store(line)

    def _store(self, row: StoryRow | StorylineRow) -> None:
        row.pinned = True
        if isinstance(row, StoryRow):
            self.state.stories.save([row], "name", "muted", "pinned")
            self.stories.tracker.refresh([row.story])
            self.stories.tracker.reload()
            self.storylines.refresh([row.storyline] if row.storyline is not None else [])
        else:
            self.state.storylines.put([row])
            self.storylines.refresh([row.storyline])

    def _shown(self, kind: str, number: int) -> StoryRow | StorylineRow:
        if kind == "storyline":
            return self._storyline(number)
        if not (row := self._story(number)).published:
            raise PerchcastError(f"story {number} has only one report, so it can only be merged into another")
        return row

    def _story(self, number: int) -> StoryRow:
        row = self.state.stories.get(number)
        if row and row.merged_into is not None:
            raise PerchcastError(f"story {number} was merged into story {row.merged_into}; use that id")
        if not (row and row.segments):
            raise PerchcastError(f"there is no story {number}; `perchcast stories --all` lists them")
        return row

    def _storyline(self, number: int) -> StorylineRow:
        row = self.state.storylines.get(number)
        if row and row.merged_into is not None:
            raise PerchcastError(
                f"storyline {number} was merged into storyline {row.merged_into}; use that id"
            )
        if not (row and row.segments):
            raise PerchcastError(f"there is no storyline {number}; `perchcast storylines --all` lists them")
        return row

    def _segments(self, numbers: Sequence[int]) -> list[SegmentRow]:
        found = self.state.segments.many(set(numbers))
        if missing := set(numbers) - {each.segment for each in found}:
            raise PerchcastError(
                f"there is no segment {min(missing)}; `perchcast export segments` numbers them"
            )
        if foreign := [each for each in found if each.story is None]:
            raise PerchcastError(
                f"segment {foreign[0].segment} is in a language that is not served, so it has no story"
            )
        return found


def _is_hidden(row: StoryRow | StorylineRow) -> bool:
    return bool(row.muted or (isinstance(row, StoryRow) and row.routine))
