"""Whether something like a report aired elsewhere. Stories and storylines can miss that."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from perchcast.state.groups import StoryRow
from perchcast.state.segments import SegmentRow
from perchcast.state.selection import Selection
from perchcast.state.store import State
from perchcast.text.lexicon import stop_words
from perchcast.text.words import content_words
from perchcast.text.zones import DAY
from perchcast.watches.features import FeatureMatrix, Features, term_of

# Tuned on January's TV. A claim that is not made costs less than a false one.
_WORDS, _SHARED_WORDS, _MOST_READ, _ALIKE = 8, 3, 300, 0.17
_SAMPLED, _DAYS_BEFORE, _MUCH_OF_HEADLINE = 4, 7, 0.4


def aired_elsewhere(state: State, own: Sequence[SegmentRow], headline: str, among: Selection) -> bool:
    """Whether a selected segment of another source has much of their headline, or is like one of them."""
    weights, sources = Counter[str](), {each.source for each in own}
    rivals = tuple(each for each in among.sources or state.airtime.values("source") if each not in sources)
    among, shares = replace(among, sources=rivals), _held(state, _shares(headline, own[0].language))
    if state.segments.within((n for n in shares if shares[n] >= _MUCH_OF_HEADLINE), among):
        return True
    for segment in own:
        for word, count in Counter(segment.words.split()).items():
            weights[word] += term_of(word, segment.language)[1] * (1 + np.log(count))
    words = dict.fromkeys(dict(weights.most_common(_WORDS)), 1.0)
    held = _held(state, words)
    found = state.segments.within((n for n in held if held[n] >= min(_SHARED_WORDS, len(words))), among)
    if not found:
        return False
    best = sorted(found, key=lambda number: (-held[number], number))[:_MOST_READ]
    ours, theirs = (FeatureMatrix(list(map(Features.of, each))) for each in (own, state.segments.many(best)))
    by_words = (theirs.terms @ ours.terms.T).toarray()
    return bool((by_words * np.clip(theirs.means @ ours.means.T + 0.3, 0, 1)).max() >= _ALIKE)


def _shares(headline: str, language: str) -> dict[str, float]:
    """Each word's share of a headline's weight, by its rarity."""
    words = content_words(headline, stop_words(language)).forms
    weights = {word: term_of(word, language)[1] ** 2 for word in words}
    return {word: weight / sum(weights.values()) for word, weight in weights.items() if weight}


def _held(state: State, weights: Mapping[str, float]) -> dict[int, float]:
    """For each segment that has any of these words, the sum of their weights."""
    held = defaultdict[int, float](float)
    for word, weight in weights.items():
        for number in state.index.with_word(word).tolist():
            held[number] += weight
    return held


def first_source(state: State, story: StoryRow) -> str | None:
    """The source that aired a story first, unless another had something like it by then, or none is known."""
    own = Selection(story=story.id)
    first, *others = state.airtime.by_source(own)
    if not first.source or story.began is not None or any(e.first_seen == first.first_seen for e in others):
        return None
    opening = state.segments.aired(replace(own, sources=(first.source,)), _SAMPLED, latest=False)
    headline, said = story.worded.headline, {word for each in opening[:2] for word in each.words.split()}
    shares = _shares(headline, opening[0].language)
    if sum(shares[word] for word in said & shares.keys()) < _MUCH_OF_HEADLINE:
        return None  # the story has moved on, and its first report told of something else
    before = Selection(since=first.first_seen - _DAYS_BEFORE * DAY, until=first.first_seen)
    return None if aired_elsewhere(state, opening, headline, before) else first.source
