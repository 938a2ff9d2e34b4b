"""Name the storylines that have changed, and write their records."""

from collections.abc import Mapping

from perchcast.records import Removal, Storyline
from perchcast.state.identity import identity
from perchcast.state.selection import Selection
from perchcast.state.store import State
from perchcast.state.storylines import StorylineRow
from perchcast.stories.headlines import SEGMENTS_READ, headline_of
from perchcast.stories.profiles import DocumentFrequencies, word_terms
from perchcast.stories.publishing import MOST_SOURCES, REWORDING, has_grown
from perchcast.stories.reports import MIN_REPORTS, count_reports
from perchcast.storylines.naming import short_name
from perchcast.text.clock import moment

_MOST_STORIES, _SEGMENTS_READ = 20, 24


class Publisher:
    """`grown` and `edited` gather ids until the next call of `records`."""

    def __init__(self, state: State, background: DocumentFrequencies, unwanted: frozenset[str]) -> None:
        self._state, self._background, self._unwanted = state, background, unwanted
        self._known = identity(state)
        self.grown: set[int] = set()
        self.edited: set[int] = set()

    def records(self, touched: Mapping[int, Removal | None]) -> list[Storyline]:
        """`touched` says why each storyline has lost segments, or has None for one that has gained some."""
        if not (numbers := self.grown | self.edited | touched.keys()):
            return []
        records, lines = [], self._state.storylines
        for row in lines.many(numbers):
            before, row.segments, why = row.segments, lines.size(row.storyline), touched.get(row.storyline)
            is_changed = why is not None or row.storyline in self.edited
            if not row.segments and row.merged_into is None:
                records += self._emptied(row, why or "withdrawn")
                continue
            was_listed = row.listed
            if row.merged_into is None and (
                not row.listed or is_changed or has_grown(before, row.segments, REWORDING)
            ):
                self._describe(
                    row,
                    reword=not (
                        (row.label and row.storyline in self.edited) or (why == "withdrawn" and row.pinned)
                    ),
                )
            is_due = is_changed or row.listed != was_listed or has_grown(before, row.segments)
            if is_due and (row.listed or row.sent or row.merged_into is not None):
                row.sent = True
                records.append(storyline_record(self._state, row))
            row.unsent = row.listed and not is_due
            lines.put([row])
        self.grown, self.edited = set(), set()
        return records

    def unsent(self) -> list[Storyline]:
        rows = self._state.storylines.unsent()
        for row in rows:
            row.unsent = False
        self._state.storylines.save(rows, "unsent")
        return [storyline_record(self._state, row) for row in rows]

    def _describe(self, row: StorylineRow, *, reword: bool) -> None:
        if row.segments < MIN_REPORTS and not row.name:
            row.listed, row.label, row.headline = False, "", ""
            return
        members = self._state.segments.many(self._state.storylines.sample(row.storyline, _SEGMENTS_READ))
        row.listed = (
            bool(row.name) or row.segments > _SEGMENTS_READ * 4 or count_reports(members) >= MIN_REPORTS
        )
        if not row.listed:
            row.label = row.headline = ""
        elif reword or not row.label:
            members = (
                self._state.segments.spread(Selection(storyline=row.storyline), _SEGMENTS_READ) or members
            )
            told = [each.language or self._known.model.languages[0] for each in members]
            language = max(told, key=told.count)
            own = [each for each, spoken in zip(members, told, strict=True) if spoken == language]
            own = [each for each in own if not each.repeat] or own[:1]
            tagged = self._state.names.of(each.segment for each in own)
            names = [tagged.get(each.segment, []) for each in own]
            row.label = (
                short_name(own, names, language, self._rarity, self._unwanted, row.label)
                or f"Storyline {row.storyline}"
            )
            largest = self._state.storylines.largest_stories(row.storyline, 3)
            stories = (self._state.stories[number].last_record() for number in largest)
            headlines = [
                each.languages[language].headline for each in stories if each and language in each.languages
            ]
            row.headline = headlines[0] if headlines else headline_of(own[:SEGMENTS_READ], language)

    def _rarity(self, words: list[str]) -> list[float]:
        return self._background.idf(word_terms(" ".join(words))).tolist()

    def _emptied(self, row: StorylineRow, why: Removal) -> list[Storyline]:
        """An edit may be undone, so its row is then kept."""
        if why == "withdrawn" and row.pinned:
            self._state.storylines.put([row])
        else:
            merged = self._state.storylines.merged_into(row.storyline)
            self._state.storylines.delete(each.storyline for each in [row, *merged])
            self._state.edits.delete(
                each.edit for each in self._state.edits.about(f"storyline {row.storyline}") if row.pinned
            )
        return [Storyline(tree_id=self._known.tree_id, storyline=row.storyline, removed=why)] * row.sent


def storyline_record(state: State, row: StorylineRow) -> Storyline:
    found = Storyline(
        tree_id=identity(state).tree_id,
        storyline=row.storyline,
        name=row.title,
        named=row.name is not None,
        headline=row.headline,
        muted=bool(row.muted),
        merged_into=row.merged_into,
        removed=None if (row.listed and row.segments) or row.merged_into is not None else "withdrawn",
    )
    if row.merged_into is not None:
        found.name = found.headline = ""  # erasing its text later would not reach this record
    elif times := state.storylines.times(row.storyline):
        totals = sorted(
            state.airtime.by_source(Selection(storyline=row.storyline)), key=lambda each: -each.seconds
        )
        found.stories = state.storylines.largest_stories(row.storyline, _MOST_STORIES)
        found.airtime = round(sum(each.seconds for each in totals), 1)
        found.sources = [each.source for each in totals if each.source][:MOST_SOURCES]
        found.first_seen, found.last_seen = map(moment, times)
    return found
