"""Tell when short texts look alike and are still two events."""

from collections.abc import Callable, Sequence

import regex

from perchcast.records import SegmentName
from perchcast.state.segments import SegmentRow
from perchcast.text.words import content_words, stem

_SEPARATOR = regex.compile(r"\s[|–—-]\s|:\s")
_LONGEST_TITLE = 200
_SHORT_WORDS = 40  # content words; a longer report has enough else to go by
_SAME_LETTERS = 4  # so that "Japanese" stands for "Japan"

NamesOf = Callable[[SegmentRow], list[SegmentName]]


def shares_only_a_frame(segment: SegmentRow, members: Sequence[SegmentRow]) -> bool:
    """Whether some member has a part of its title word for word, and no member shares a word of the rest.

    A frame is a programme's, as in "Comment | … - The Evening Courier".
    """
    if len(segment.text) > _LONGEST_TITLE or len(parts := set(_SEPARATOR.split(segment.text.strip()))) < 2:
        return False
    theirs = {part for each in members for part in _SEPARATOR.split(each.text[: 2 * _LONGEST_TITLE].strip())}
    if not parts & theirs or parts <= theirs or max(parts, key=len) in theirs:
        return False
    language = segment.language
    rest = set(content_words(" ".join(parts - theirs), frozenset()).forms) & set(segment.words.split())
    heard = {stem(word, language) for each in members for word in each.words.split()}
    return heard.isdisjoint(stem(word, language) for word in rest)


def are_elsewhere(some: Sequence[SegmentRow], others: Sequence[SegmentRow], names_of: NamesOf) -> bool:
    """Whether short reports name their places, and neither side says a name of the other's."""
    both = [*some, *others]
    if any(each.words.count(" ") >= _SHORT_WORDS or each.language != both[0].language for each in both):
        return False
    for own, rest in ((some, others), (others, some)):
        names = [name for each in own for name in names_of(each)]
        named = {
            word[:_SAME_LETTERS] for each in names for word in content_words(each.name, frozenset()).forms
        }
        said = {word[:_SAME_LETTERS] for each in rest for word in each.words.split()}
        if named & said or not any(each.kind == "place" for each in names):
            return False
    return True
