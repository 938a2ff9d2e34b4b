"""The lines of a briefing: which storylines lead, what is said of each, and what an editor has changed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from perchcast.commands import EditLine
from perchcast.query.headlines import said_within
from perchcast.state.groups import GroupRow, StoryRow
from perchcast.state.line_edits import line_edits
from perchcast.state.selection import Selection
from perchcast.state.store import State
from perchcast.stories.headlines import (
    SEGMENTS_READ,
    Said,
    Sentence,
    Sentences,
    as_headline,
    repeats,
    telling_sentences,
)

_CHOICES = 4
# All lower odds count as this, or text without punctuation would lose its order by airtime.
_UNPRINTABLE = 0.1


@dataclass
class Line:
    """`best` are the sentences that the editor may choose from, the usual one first."""

    row: GroupRow
    seconds: float
    sentences: Sentences
    best: list[Said]
    edit: EditLine

    @property
    def score(self) -> float:
        """So that what was only talked about comes later."""
        best = self.best[0]
        return self.seconds * max(best.newsworthiness * best.sentence.is_whole, _UNPRINTABLE) ** 3

    def said(self, state: State, selection: Selection) -> Iterator[Said]:
        """The chosen sentence while its text is stored, or else the best; and then those that add to it."""
        numbers = state.segments.within((self.edit.sentence or ())[:1], selection)
        own = [one for each in state.segments.many(numbers) for one in Sentences([each], each.language).said]
        yield (first := next((each for each in own if each.key == self.edit.sentence), self.best[0]))
        yield from (
            each
            for each in telling_sentences(self.sentences)
            if not repeats(each.sentence, first.sentence) and each.key != first.key
        )


def leading(
    state: State, aired: Sequence[tuple[GroupRow, float]], selection: Selection, edition: str, limit: int
) -> tuple[list[Line], list[EditLine]]:
    """The lines in order, and the edits that dropped others. None repeats a better one."""
    edits: dict[int, EditLine] = {}
    for edit in line_edits(state, edition):
        if row := state.storylines.get(edit.storyline):
            edits[row.whole] = edit if row.merged_into is None else edits.get(row.whole, edit)
    found: list[Line] = []
    for rank, (row, seconds) in enumerate(aired):
        edit = edits.get(row.id) or EditLine(edition, row.id)
        is_too_small = rank >= 2 * limit + len(edits) or sum(e.score >= seconds for e in found) >= limit + 2
        if not edit.dropped and (edit.place or not is_too_small):
            sentences = said_within(state, replace(selection, storyline=row.id), 2 * SEGMENTS_READ)
            distinct = {as_headline(e.sentence): e for _, e in sentences.ranked(sentences.said, {})}
            found.append(Line(row, seconds, sentences, list(islice(distinct.values(), _CHOICES)), edit))
    lines: list[Line] = []
    for line in sorted((each for each in found if not each.edit.place), key=lambda each: -each.score):
        if line.row.id in edits or not any(repeats(line.best[0].sentence, e.best[0].sentence) for e in lines):
            lines.append(line)
    for line in sorted((each for each in found if each.edit.place), key=lambda each: each.edit.place or 0):
        lines.insert((line.edit.place or 0) - 1, line)
    return lines[:limit], [edits[row.id] for row, _ in aired if row.id in edits and edits[row.id].dropped]


def adding_news(
    state: State, stories: Sequence[StoryRow], selection: Selection, above: Sequence[Sentence]
) -> Iterator[StoryRow]:
    """The stories that an editor has named, or whose best sentence reads like news and repeats no other."""
    printed = list(above)
    for story in stories:
        best = next(telling_sentences(said_within(state, selection.of_group("story", story.id))))
        is_new = not any(repeats(best.sentence, each) for each in printed)
        if story.name or (is_new and best.newsworthiness >= 0.5):
            printed.append(best.sentence)
            yield story
