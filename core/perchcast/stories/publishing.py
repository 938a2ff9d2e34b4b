"""Write the records of the stories that have changed."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable

import msgspec

from perchcast.records import Story
from perchcast.state.identity import identity
from perchcast.state.segments import SegmentRow
from perchcast.state.store import State
from perchcast.state.stories import StoryRow
from perchcast.stories.profiles import DocumentFrequencies
from perchcast.stories.wording import wording
from perchcast.text.clock import moment

_MOST_TRANSCRIPTS, _MOST_SOURCES = 1000, 200
_GROWTH = 1.3  # a story is worded anew, and a routine one sent again, each time it has grown by this factor


class Publisher:
    """It gathers changes, so that a story is sent once however many of a transcript's segments joined it."""

    def __init__(self, state: State, background: DocumentFrequencies, unwanted: frozenset[str]) -> None:
        self._state, self._background, self._unwanted = state, background, unwanted
        self._tree_id, self._languages = identity(state).tree_id, identity(state).model.languages
        self._joined: dict[int, list[SegmentRow]] = defaultdict(list)
        self._changed: set[int] = set()

    def joined(self, story: StoryRow, segment: SegmentRow) -> None:
        if story.published:
            self._joined[story.story].append(segment)

    def changed(self, *stories: int) -> None:
        """Something other than a new segment has changed these, so their records are written from scratch."""
        self._changed.update(stories)

    def topics_changed(self, stories: Iterable[int]) -> None:
        """Some segments of these have other topics, which may give the story another."""
        for row in self._state.stories.many(stories):
            if (record := row.last_record()) and record.topic != _main_topic(self._state.stories.sample(row)):
                self.changed(row.story)

    def records(self) -> list[Story]:
        """Store and give the new records. A story that has lost all its segments is sent once more, empty."""
        if not (self._changed or self._joined):
            return []
        records = []
        for row in self._state.stories.many(self._changed | self._joined.keys()):
            if row.published and (record := self._record(row)):
                row.record = msgspec.json.encode(record)
                self._state.stories.save([row], "record")
                records.append(record)
            if not row.segments and row.merged_into is None:
                self._state.stories.delete([row.story])
        self._changed.clear()
        self._joined.clear()
        return records

    def _record(self, row: StoryRow) -> Story | None:
        before, joined = row.last_record(), self._joined[row.story]
        record = before or Story(
            tree_id=self._tree_id,
            story=row.story,
            words=[],
            first_seen="",
            detected=moment(row.last_seen),
            transcripts=[],
        )
        anew = before is None or row.story in self._changed or before.routine != bool(row.routine)
        grown = has_grown(row.segments - len(joined), row.segments)
        if row.routine and not (anew or grown):
            return None
        record.first_seen, record.last_seen = moment(row.first_seen), moment(row.last_seen)
        record.airtime, record.merged_into = round(max(row.airtime, 0), 1), row.merged_into
        record.routine, record.muted = bool(row.routine), bool(row.muted)
        if anew or row.routine:
            record.transcripts, record.sources = [], []
            airings = self._state.stories.latest_airings(row.story, _MOST_TRANSCRIPTS)
        else:
            airings = [(each.id, each.source) for each in joined]
        names, sources = [name for name, _ in airings], {source for _, source in airings if source}
        record.transcripts = list(dict.fromkeys([*record.transcripts, *names]))[-_MOST_TRANSCRIPTS:]
        record.sources = sorted(sources.union(record.sources))[:_MOST_SOURCES]
        if anew or grown or any(self._language(each) not in record.languages for each in joined):
            self._describe(record, self._state.stories.sample(row))
        record.headline, record.named = row.name or record.headline, row.name is not None
        return record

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


def _main_topic(members: list[SegmentRow]) -> int | None:
    topics = Counter(each.topic for each in members if each.topic is not None)
    return topics.most_common(1)[0][0] if topics else None


def has_grown(before: int, after: int) -> bool:
    """Whether a count of segments has passed a power of `_GROWTH`."""
    return int(math.log(max(after, 1), _GROWTH)) > int(math.log(max(before, 1), _GROWTH))
