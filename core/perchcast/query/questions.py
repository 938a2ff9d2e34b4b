"""What to ask a user, so that a watch by meaning learns most."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

import msgspec
import regex

from perchcast.query.filters import Filter
from perchcast.query.minutes import IN_DOUBT, minutes
from perchcast.query.periods import Period
from perchcast.query.quotes import quote
from perchcast.query.saved_watches import learned_subject, load_model, unread
from perchcast.query.scanning import members
from perchcast.state.chances import ChanceRow
from perchcast.state.segments import SegmentRow
from perchcast.state.selection import Selection
from perchcast.state.store import State
from perchcast.text.splitting import sentence_starts
from perchcast.text.words import content_words
from perchcast.watches.features import term_of
from perchcast.watches.learner import term_weights
from perchcast.watches.meaning import Subject

MOST_WORDS, A_DAY = 150, 3
# With less in doubt than this, 20 further answers moved nine in ten of January's totals by under 10%.
_SETTLED_SHARE, _FEWEST_ANSWERS = 0.1, 5
_WORD = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}]{1,2}|\p{Thai}{1,5}|[^\s\p{Han}\p{Thai}]+")


class Question(msgspec.Struct):
    """`text` is the part of the segment that decides, and `seconds` the airtime of the whole segment."""

    segment: int
    id: str
    time: str
    source: str | None
    text: str
    probability: float
    seconds: float
    answer: bool | None
    """An earlier answer that the others contradict."""
    title: str | None
    url: str | None
    char_start: int
    char_end: int


class Questions(msgspec.Struct):
    """`is_settled` says that more answers would change little. `new` are the latest day's open ones."""

    questions: list[Question]
    answers: int
    is_settled: bool
    new: int
    last_edit: int
    """With it, a client can tell whether this takes its last answer into account."""


def questions(state: State, name: str, where: Filter, limit: int) -> Questions:
    subject, selection = learned_subject(state, name), where.selection(state)
    members(state, subject)
    model, end = load_model(state, subject), unread(state).get(subject.number, 0)
    weights = term_weights(model) if model else {}
    found = [_question(state, *each, weights) for each in worth_asking(state, subject, selection, limit)]
    total = minutes(state, msgspec.structs.replace(where, watch=name), []).total or {
        "seconds": 0,
        "in_doubt": 0,
    }
    is_settled = (
        len(subject.answers) >= _FEWEST_ANSWERS and total["in_doubt"] <= _SETTLED_SHARE * total["seconds"]
    )
    today = state.chances.worthiest(
        subject.number, A_DAY, Period.of(state, replace(selection, since=None)).selection
    )
    new = sum(IN_DOUBT[0] < each.probability < IN_DOUBT[1] for each in today)
    latest = state.edits.latest(1)
    return Questions(
        found, len(subject.answers), is_settled and not end, new, latest[0].edit if latest else 0
    )


def worth_asking(
    state: State, subject: Subject, selection: Selection, limit: int
) -> list[tuple[SegmentRow, ChanceRow]]:
    """Best first. Each is of another story while there are others, since one answer speaks for its story."""
    chances = state.chances.worthiest(subject.number, 5 * limit + 20, selection)
    segments = {row.segment: row for row in state.segments.many(each.segment for each in chances)}
    seen = Counter[int | None]()

    def turn(chance: ChanceRow) -> int:
        seen.update([story := segments[chance.segment].story])
        return seen[story]

    return [(segments[each.segment], each) for each in sorted(chances, key=turn)[:limit]]


def _question(state: State, segment: SegmentRow, chance: ChanceRow, weights: Mapping[int, float]) -> Question:
    start, stop = deciding_part(segment, weights)
    said = quote(state, segment, start, " ".join(segment.text[start:stop].split()))
    return Question(
        segment=segment.segment,
        id=said.id,
        time=said.time,
        source=said.source,
        text=said.text,
        probability=round(chance.probability, 2),
        seconds=round(segment.airtime, 1),
        answer=chance.probability > 0 if chance.answered else None,
        title=said.title,
        url=said.url,
        char_start=said.char_start,
        char_end=segment.char_start + stop,
    )


def deciding_part(segment: SegmentRow, weights: Mapping[int, float]) -> tuple[int, int]:
    """The characters of the stretch that has most of both the subject's words and the segment's own.

    A lone remark on the subject would not do: the answer counts for the whole segment.
    """
    text, edges = segment.text, [each.start() for each in _WORD.finditer(segment.text)]
    if len(edges) <= MOST_WORDS:
        return 0, len(text)
    words = content_words(text, frozenset())
    places, terms = words.starts.tolist(), [term_of(form, segment.language) for form in words.forms]
    own = Counter(term_of(form, segment.language) for form in segment.words.split())
    most = max(count * rarity for (_, rarity), count in own.items())
    worth = {term: weights.get(term[0], 0) + count * term[1] / most / 4 for term, count in own.items()}
    sentences = [0, *sentence_starts(text)]
    spans = []
    for start in sentences if len(sentences) > len(edges) / MOST_WORDS else edges[:: MOST_WORDS // 5]:
        stop = edges[last] if (last := bisect_left(edges, start) + MOST_WORDS) < len(edges) else len(text)
        whole = max((each for each in sentences if start < each <= stop), default=start)
        spans.append(
            (start, whole if stop < len(text) and 3 * (whole - start) > 2 * (stop - start) else stop)
        )
    return max(
        spans,
        key=lambda span: sum(
            worth.get(each, 0) for each in set(terms[slice(*(bisect_left(places, at) for at in span))])
        ),
    )
