"""Whether something like a report aired elsewhere. Stories and storylines can miss that."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from perchcast.state.groups import StoryRow
from perchcast.state.segments import SegmentRow
from perchcast.state.selection import Selection
from perchcast.state.store import State
from perchcast.text.zones import DAY
from perchcast.watches.features import FeatureMatrix, Features, term_of

# Tuned on January's TV. A claim that is not made costs less than a false one.
_WORDS, _SHARED_WORDS, _MOST_READ, _ALIKE = 8, 3, 300, 0.17
_SAMPLED, _DAYS_BEFORE = 4, 7


def aired_elsewhere(state: State, own: Sequence[SegmentRow], among: Selection) -> bool:
    """Whether a selected segment of another source has several of their key words, and is like one."""
    weights, sources = Counter[str](), {each.source for each in own}
    for segment in own:
        for word, count in Counter(segment.words.split()).items():
            weights[word] += term_of(word, segment.language)[1] * (1 + np.log(count))
    words = [word for word, _ in weights.most_common(_WORDS)]
    numbers, shared = np.unique(np.concatenate([[], *map(state.index.with_word, words)]), return_counts=True)
    held = dict(zip(numbers.astype(int).tolist(), shared.tolist(), strict=True))
    rivals = tuple(each for each in among.sources or state.airtime.values("source") if each not in sources)
    found = state.segments.within(
        (n for n in held if held[n] >= min(_SHARED_WORDS, len(words))), replace(among, sources=rivals)
    )
    if not found:
        return False
    best = sorted(found, key=lambda number: (-held[number], number))[:_MOST_READ]
    ours, theirs = (FeatureMatrix(list(map(Features.of, each))) for each in (own, state.segments.many(best)))
    by_words = (theirs.terms @ ours.terms.T).toarray()
    return bool((by_words * np.clip(theirs.means @ ours.means.T + 0.3, 0, 1)).max() >= _ALIKE)


def first_source(state: State, story: StoryRow) -> str | None:
    """The source that aired a story first, unless another had something like it by then, or none is known."""
    own = Selection(story=story.id)
    first, *others = state.airtime.by_source(own)
    if not first.source or story.began is not None or any(e.first_seen == first.first_seen for e in others):
        return None
    opening = state.segments.aired(replace(own, sources=(first.source,)), _SAMPLED, latest=False)
    before = Selection(since=first.first_seen - _DAYS_BEFORE * DAY, until=first.first_seen)
    return None if aired_elsewhere(state, opening, before) else first.source
