"""An editor's changes to stories. Each can be taken back, and none is overruled by an automatic step."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import msgspec

from perchcast.state.segments import SegmentRow
from perchcast.state.selection import Selection
from perchcast.state.store import State
from perchcast.state.stories import Routine, StoryRow
from perchcast.stories.tracker import Tracker


class Place(msgspec.Struct):
    """Whether a story is news, and in which storyline. `published` is whether it was listed."""

    story: int
    routine: Routine | None
    storyline: int | None
    published: bool


def descendants(top: int, parents: Mapping[int, int | None]) -> set[int]:
    """An id, and all that were merged into it, directly or not."""
    found = {top}
    while more := {each for each, parent in parents.items() if parent in found} - found:
        found |= more
    return found


@dataclass(frozen=True)
class Corrections:
    """Methods return the transcripts whose assignments must be sent again, as no story's record speaks for
    them.
    """

    state: State
    tracker: Tracker

    def place_of(self, row: StoryRow) -> Place:
        return Place(row.story, row.routine, row.storyline_part, bool(row.published))

    def link(self, part: StoryRow, heir: StoryRow) -> None:
        """Merge one story into another. It goes on drawing its own reports, which count for the whole."""
        stories, earlier = self.state.stories, self.state.stories.merged_into(part.story)
        own = stories.parts_of_segments(part.story)
        stories.place_segments(
            (number, heir.story, part.story if was is None else was) for number, was in own
        )
        self._pin_storyline(part.storyline)
        self.tracker.touch_storyline(part.storyline, "withdrawn")
        self.tracker.touch_storyline(heir.storyline, "withdrawn")
        for each in earlier:
            each.parent = part.story if each.parent is None else each.parent
        part.parent, part.linked, part.pinned, part.published, heir.pinned = (
            heir.story,
            True,
            True,
            True,
            True,
        )
        for each in [part, *earlier]:
            each.merged_into, each.routine = heir.story, heir.routine
            each.storyline, each.storyline_part = heir.storyline, heir.storyline_part
        self.tracker.settle([heir, part, *earlier])

    def unlink(self, before: Place) -> list[str]:
        """Take back `link`. The reports that the part has drawn since go with it."""
        stories = self.state.stories
        heir = stories[(part := stories[before.story]).whole]
        family = descendants(part.story, {row.story: row.parent for row in stories.merged_into(heir.story)})
        stories.place_segments(
            (number, part.story, None if was == part.story else was)
            for number, was in stories.parts_of_segments(heir.story)
            if was in family
        )
        others = stories.many(family - {part.story})
        for each in others:
            each.merged_into = part.story
        part.merged_into, part.parent, part.linked = None, None, False
        self.tracker.settle([heir, part, *others])
        return self.put_back(before)

    def put(self, row: StoryRow, routine: Routine | None, storyline: int | None) -> list[str]:
        """Mark a story, and move it to a storyline; to a new one if it is news and none is given."""
        self.tracker.touch_storyline(row.storyline, "withdrawn")
        self._pin_storyline(row.storyline)
        row.routine, row.pinned = routine, True
        if routine or storyline is None or (line := self.state.storylines.get(storyline)) is None:
            self.tracker.found_storyline(row)
        else:
            row.storyline, row.storyline_part = line.whole, line.storyline if line.linked else line.whole
        self.tracker.touch_storyline(row.storyline, "withdrawn")
        parts = self.state.stories.merged_into(row.story)
        for each in parts:
            each.routine, each.storyline, each.storyline_part = row.routine, row.storyline, row.storyline_part
        self.tracker.settle([row, *parts])
        return [] if row.published else self.state.segments.selected_transcripts(Selection(story=row.story))

    def put_back(self, before: Place) -> list[str]:
        row = self.state.stories[before.story]
        row.published = before.published
        return self.put(row, before.routine, before.storyline)

    def move_segments(self, segments: Sequence[SegmentRow], targets: Iterable[StoryRow]) -> list[str]:
        """Put each segment into its target, which may be a part of a merged story."""
        pairs = list(zip(segments, targets, strict=True))
        self.state.stories.put({row.story: row for _, row in pairs}.values())
        numbers = {number for each, row in pairs for number in (each.story, each.part, row.story, row.whole)}
        self.state.stories.place_segments(
            (each.segment, row.whole, row.story if row.linked else None) for each, row in pairs
        )
        rows = self.state.stories.many(numbers - {None})
        for row in rows:
            row.pinned = True
            self._pin_storyline(row.storyline)
            self.tracker.touch_storyline(row.storyline, "withdrawn")
        self.tracker.settle(rows)
        return list(dict.fromkeys(each.id for each in segments))

    def _pin_storyline(self, number: int | None) -> None:
        """So that it outlasts being emptied, and no pass merges what an editor has parted."""
        if number is not None and (line := self.state.storylines.get(number)):
            line.pinned = True
            self.state.storylines.save([line], "pinned")
