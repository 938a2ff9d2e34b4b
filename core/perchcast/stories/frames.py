"""Tell when short texts share only a programme's frame, as in "Comment | … - The Evening Courier"."""

from collections.abc import Sequence

import regex

from perchcast.state.segments import SegmentRow
from perchcast.text.words import content_words, stem

_SEPARATOR = regex.compile(r"\s[|–—-]\s|:\s")
_LONGEST_TITLE = 200


def shares_only_a_frame(segment: SegmentRow, members: Sequence[SegmentRow]) -> bool:
    """Whether some member has a part of its title word for word, and no member shares a word of the rest."""
    if len(segment.text) > _LONGEST_TITLE or len(parts := set(_SEPARATOR.split(segment.text.strip()))) < 2:
        return False
    theirs = {part for each in members for part in _SEPARATOR.split(each.text[: 2 * _LONGEST_TITLE].strip())}
    if not parts & theirs or parts <= theirs or max(parts, key=len) in theirs:
        return False
    language = segment.language
    rest = set(content_words(" ".join(parts - theirs), frozenset()).forms) & set(segment.words.split())
    heard = {stem(word, language) for each in members for word in each.words.split()}
    return heard.isdisjoint(stem(word, language) for word in rest)
