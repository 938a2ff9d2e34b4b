"""Each new story founds a storyline, and a pass over the recent reports merges those that are one affair."""

from collections.abc import Iterable, Sequence

import msgspec

from perchcast.records import Storyline
from perchcast.state.identity import identity
from perchcast.state.segments import SegmentRow
from perchcast.state.store import State
from perchcast.state.storylines import StorylineRow
from perchcast.stories.corrections import descendants
from perchcast.stories.recent import Recent
from perchcast.stories.tracker import Tracker
from perchcast.storylines.linkage import merges
from perchcast.storylines.publishing import Publisher

_NOTE = "storylines"
# A pass takes time in step with the recent segments, so it is due once this share of them is new,
_NEW_SHARE = 1 / 25
_SECONDS_BETWEEN = 3 * 3600  # or once the stream has gone on for this long.
_ARCHIVE_STEP = 1500


class _Progress(msgspec.Struct):
    """The last segment and the latest event time at the last pass, and the latest event time since."""

    segment: int = 0
    time: float = 0
    latest: float = 0


class Gatherer:
    """Passes run at points that the input alone decides, so a restart changes no storyline."""

    def __init__(self, state: State, stories: Tracker, unwanted: frozenset[str]) -> None:
        self._state, self._stories = state, stories
        self._progress = state.notes.get(_NOTE, _Progress) or _Progress()
        self._publisher = Publisher(state, stories.recent.background, unwanted)

    def add(self, segments: Sequence[SegmentRow], arrived: float) -> None:
        """Call it after the tracker has given a transcript's segments their stories."""
        progress, last = self._progress, self._stories.followed
        progress.latest = max([progress.latest, *(each.time for each in segments if each.time <= arrived)])
        is_late = progress.latest - progress.time >= _SECONDS_BETWEEN
        if last - progress.segment >= (1 if is_late else max(1, _NEW_SHARE * len(self._stories.recent))):
            self._merge_alike(progress.segment, last)
            progress.segment, progress.time = last, progress.latest
        self._state.notes.set(_NOTE, progress)

    def gather_archive(self, done: int) -> int:
        """One pass over the segments of a former format that follow number `done`.

        Gives the last that it took.
        """
        last, lines = min(done + _ARCHIVE_STEP, self._stories.followed), self._state.storylines
        recent = Recent(identity(self._state).model.dimensions, repeats=False)
        recent.load(self._state, max(1, done - _ARCHIVE_STEP), last)
        if members := lines.members(recent.first or 0, last):
            grown = {line for number, line, *_ in members if number > done}
            for heir, taken in merges(members, recent, grown, lines.pinned(), 0, 0):
                self._merge(lines[taken], lines[heir])
        self._progress.segment = last
        self._state.notes.set(_NOTE, self._progress)
        return last

    def link(self, part: StorylineRow, heir: StorylineRow) -> None:
        """An editor's merge. The part goes on drawing its own reports, which count for the whole."""
        part.linked = part.pinned = heir.pinned = True
        self._state.storylines.put([heir])
        self._merge(part, heir)

    def unlink(self, part: StorylineRow) -> None:
        """Take back `link`."""
        family = descendants(
            part.storyline, {r.storyline: r.parent for r in self._state.storylines.merged_into(part.whole)}
        )
        rows, former = self._state.storylines.many(family - {part.storyline}), part.whole
        for row in rows:
            row.merged_into = part.storyline
        part.merged_into, part.parent, part.linked = None, None, False
        self._state.storylines.put([part, *rows])
        stories = [each for each in self._state.stories.in_storyline(former) if each.storyline_part in family]
        for story in stories:
            story.storyline = part.storyline
        self._state.stories.save(stories, "storyline")
        self._stories.refresh([each.story for each in stories])
        self.refresh([former, *family])

    def refresh(self, numbers: Iterable[int]) -> None:
        """Send these again, in the same words, since an editor has changed them."""
        self._publisher.edited.update(numbers)

    def records(self) -> list[Storyline]:
        """The records of the storylines that have changed since the last call."""
        return self._publisher.records(self._stories.take_storylines())

    def unsent(self) -> list[Storyline]:
        """The records of those that have grown a little since they were last sent."""
        return self._publisher.unsent()

    def _merge_alike(self, since: int, last: int) -> None:
        lines = self._state.storylines
        members = lines.members(self._stories.recent.first or 0, last)
        if grown := {line for number, line, *_ in members if number > since}:
            times = self._progress.time, self._progress.latest
            for heir, taken in merges(members, self._stories.recent, grown, lines.pinned(), *times):
                self._merge(lines[taken], lines[heir])

    def _merge(self, part: StorylineRow, heir: StorylineRow) -> None:
        stories = self._state.stories.in_storyline(part.storyline)
        for story in stories:
            story.storyline = heir.whole
            story.storyline_part = story.storyline_part if part.linked else heir.storyline
        self._state.stories.save(stories, "storyline", "storyline_part")
        gone = [part, *self._state.storylines.merged_into(part.storyline)]
        for each in gone:
            each.merged_into = heir.whole
            if not each.pinned:
                each.label = each.headline = ""
        part.parent = heir.storyline
        self._state.storylines.put(gone)
        self._stories.refresh([each.story for each in stories if part.linked or each.merged_into is None])
        self.refresh(each.storyline for each in gone)
        (self._publisher.edited if part.linked else self._publisher.grown).add(heir.whole)
