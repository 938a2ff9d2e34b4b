"""Headlines from what was said within a filter."""

from perchcast.state.groups import GroupRow, Kind
from perchcast.state.identity import identity
from perchcast.state.selection import EVERYTHING, Selection
from perchcast.state.store import State
from perchcast.stories.headlines import SEGMENTS_READ, Sentences, as_headline, telling_sentences


def said_within(state: State, selection: Selection, segments: int = SEGMENTS_READ) -> Sentences:
    """The sentences of some selected segments, in the first language served that they have."""
    sample, served = state.segments.spread(selection, segments), identity(state).model.languages
    spoken = [each.language for each in sample]
    language = next((each for each in [*served, *spoken] if each in spoken), served[0])
    return Sentences([each for each in sample if each.language == language], language)


def headline_within(state: State, selection: Selection) -> str:
    best = next(telling_sentences(said_within(state, selection)), None)
    return as_headline(best.sentence) if best else ""


def group_headline(state: State, kind: Kind, row: GroupRow, selection: Selection) -> str:
    """A user's name for a story stands. So does a group's own headline, where the filter holds all of it."""
    stored, own = row.title if kind == "story" else row.worded.headline, selection.of_group(kind, row.id)
    if own == EVERYTHING.of_group(kind, row.id) or (kind == "story" and row.name):
        return stored
    return stored if state.segments.count(own) == row.segments else headline_within(state, own) or stored
