"""Write the records of the stories that have changed."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable

import msgspec

from perchcast.records import Removal, Story
from perchcast.state.identity import identity
from perchcast.state.segments import SegmentRow
from perchcast.state.selection import Selection
from perchcast.state.store import State
from perchcast.state.stories import StoryRow
from perchcast.stories.profiles import DocumentFrequencies
from perchcast.stories.wording import wording
from perchcast.text.clock import moment

MOST_TRANSCRIPTS = MOST_SOURCES = 20  # a consumer has them all in the assignments
# A story is counted and sent anew when it has grown by the one factor, and worded anew by the other.
_GROWTH, REWORDING = 1.3, 2


class Publisher:
    """It gathers changes, so that a story is sent once however many of a transcript's segments joined it."""

    def __init__(self, state: State, background: DocumentFrequencies, unwanted: frozenset[str]) -> None:
        self._state, self._background, self._unwanted = state, background, unwanted
        self._tree_id, self._languages = identity(state).tree_id, identity(state).model.languages
        self._joined: dict[int, list[SegmentRow]] = defaultdict(list)
        self._changed: set[int] = set()
        self._edited: set[int] = set()
        self._removals: dict[int, Removal] = {}

    def joined(self, story: StoryRow, segment: SegmentRow) -> None:
        if story.published:
            self._joined[story.story].append(segment)

    def changed(self, *stories: int) -> None:
        """Something other than a new segment has changed these, so their records are written from scratch."""
        self._changed.update(stories)

    def edited(self, *stories: int) -> None:
        """These are sent again, and keep their words."""
        self._edited.update(stories)

    def lost_segments(self, story: int, why: Removal) -> None:
        self._changed.add(story)
        self._removals[story] = why

    def topics_changed(self, stories: Iterable[int]) -> None:
        """Some segments of these have other topics, which may give the story another."""
        for row in self._state.stories.many(stories):
            if (record := row.last_record()) and record.topic != _main_topic(self._state.stories.sample(row)):
                self.edited(row.story)

    def records(self) -> list[Story]:
        """Store the new records, and give those to send. A story with no segments left is sent empty.

        A large story that has grown only a little waits for `unsent`.
        """
        if not (numbers := self._changed | self._edited | self._joined.keys()):
            return []
        records = []
        for row in self._state.stories.many(numbers):
            is_empty, why = not row.segments and row.merged_into is None, self._removals.get(row.story)
            if is_empty and row.story in self._edited and why is None:
                why = self._removals[row.story] = "withdrawn"
            if row.published:
                record, is_due = self._record(row)
                row.record, row.unsent = msgspec.json.encode(record), not is_due
                self._state.stories.save([row], "record", "unsent")
                records += [record] * is_due
            elif row.record:  # an edit has emptied it, or the one that had published it is undone
                records.append(_blank(self._tree_id, row, "withdrawn"))
                row.record = msgspec.json.encode(records[-1])
                self._state.stories.save([row], "record")
            if is_empty and why != "withdrawn":
                gone = [row, *self._state.stories.merged_into(row.story)]
                self._state.stories.delete(each.story for each in gone)
                about = (self._state.edits.about(f"story {each.story}") for each in gone if each.pinned)
                self._state.edits.delete(edit.edit for own in about for edit in own)  # they quote its names
        self._changed, self._edited, self._joined, self._removals = set(), set(), defaultdict(list), {}
        return records

    def unsent(self) -> list[Story]:
        """The records that `records` has held back."""
        rows = self._state.stories.unsent()
        self._state.stories.save((msgspec.structs.replace(row, unsent=False) for row in rows), "unsent")
        return [record for row in rows if (record := row.last_record())]

    def _record(self, row: StoryRow) -> tuple[Story, bool]:
        """The record, and whether to send it now."""
        before, joined = row.last_record(), self._joined[row.story]
        record = before or _blank(self._tree_id, row)
        reword = (
            before is None
            or row.story in self._changed
            or (not before.languages and bool(row.segments))
            or has_grown(row.segments - len(joined), row.segments, REWORDING)
            or any(self._language(each) not in record.languages for each in joined)
        )
        record.first_seen, record.last_seen = moment(row.first_seen), moment(row.last_seen)
        record.airtime, record.merged_into = round(max(row.airtime, 0), 1), row.merged_into
        record.routine, record.muted, record.storyline = bool(row.routine), bool(row.muted), row.storyline
        is_gone = not row.segments and row.merged_into is None
        record.removed = self._removals.get(row.story, "expired") if is_gone else None
        is_due = (
            reword
            or row.story in self._edited
            or has_grown(row.segments - len(joined), row.segments)
            or (record.transcript_count < MOST_TRANSCRIPTS and not row.routine)
        )
        self._list_airings(record, None if is_due else joined)
        if reword:
            self._describe(
                record, self._state.stories.own_sample(row) if row.linked else self._state.stories.sample(row)
            )
        elif row.story in self._edited and row.segments:
            record.topic = _main_topic(self._state.stories.sample(row))
        name = None if is_gone else row.name
        record.headline = next((each.headline for each in record.languages.values()), record.headline)
        record.headline, record.named = name or record.headline, name is not None
        return record, is_due

    def _list_airings(self, record: Story, joined: list[SegmentRow] | None) -> None:
        """Take its transcripts and sources from all its segments, or only add those of the `joined` ones."""
        if joined is None:
            own = Selection(story=record.story)
            names, sources = self._state.segments.selected_transcripts(own), self._state.airtime.sources(own)
            record.transcript_count = len(names)
        else:
            names = list(dict.fromkeys([*record.transcripts, *(each.id for each in joined)]))
            sources = list(dict.fromkeys([*record.sources, *(each.source for each in joined)]))
            record.transcript_count += len(names) - len(record.transcripts)
        record.transcripts, record.sources = (
            names[-MOST_TRANSCRIPTS:],
            list(filter(None, sources))[:MOST_SOURCES],
        )

    def _describe(self, record: Story, members: list[SegmentRow]) -> None:
        """The released fields hold the first language served, if that tells the story."""
        told = dict.fromkeys(map(self._language, members))
        record.languages = {
            language: wording(
                [each for each in members if self._language(each) == language],
                language,
                self._background,
                self._unwanted,
            )
            for language in (*self._languages, *told)
            if language in told
        }
        record.headline, record.words = "", []
        for first in list(record.languages.values())[:1]:
            record.headline, record.words = first.headline, first.words
        record.topic = _main_topic(members)

    def _language(self, segment: SegmentRow) -> str:
        return segment.language or self._languages[0]


def _blank(tree_id: str, row: StoryRow, removed: Removal | None = None) -> Story:
    detected = moment(row.last_seen)
    return Story(
        tree_id=tree_id,
        story=row.story,
        words=[],
        first_seen="",
        detected=detected,
        transcripts=[],
        removed=removed,
    )


def _main_topic(members: list[SegmentRow]) -> int | None:
    topics = Counter(each.topic for each in members if each.topic is not None)
    return topics.most_common(1)[0][0] if topics else None


def has_grown(before: int, after: int, factor: float = _GROWTH) -> bool:
    """Whether a count of segments has passed a power of the factor."""
    return int(math.log(max(after, 1), factor)) > int(math.log(max(before, 1), factor))
