"""Headlines from what was said within a filter."""

import dataclasses
from collections.abc import Iterator

from perchcast.records import Story
from perchcast.state.identity import identity
from perchcast.state.segments import SegmentRow
from perchcast.state.selection import EVERYTHING, Selection
from perchcast.state.store import State
from perchcast.stories.headlines import SEGMENTS_READ, Said, as_headline, telling_sentences


def said_within(state: State, selection: Selection, segments: int = SEGMENTS_READ) -> Iterator[Said]:
    """The most telling sentences of the selected segments, in the first language served that they have."""
    sample = state.segments.spread(selection, segments)
    served = identity(state).model.languages

    def language_of(segment: SegmentRow) -> str:
        return segment.language or served[0]

    spoken = list(map(language_of, sample))
    language = next((each for each in [*served, *spoken] if each in spoken), served[0])
    return telling_sentences([each for each in sample if language_of(each) == language], language)


def headline_within(state: State, selection: Selection) -> str:
    best = next(said_within(state, selection), None)
    return as_headline(best.sentence) if best else ""


def story_headline(state: State, story: Story, selection: Selection) -> str:
    """A user's name for it stands. So does its own headline, where the filter holds all of it."""
    stored = story.headline or " ".join(story.words)
    if story.named or selection == EVERYTHING:
        return stored
    own = dataclasses.replace(selection, story=story.story)
    if state.segments.count(own) == state.stories[story.story].segments:
        return stored
    return headline_within(state, own) or stored
