"""Turn a match into its record: when it aired, and what was said around it."""

from collections.abc import Collection

from perchcast.records import Mention
from perchcast.state.transcripts import TranscriptRow
from perchcast.text.clock import cue_start, moment
from perchcast.text.highlights import excerpt
from perchcast.watches.matcher import Match

_MOST_WORDS_CHARACTERS = 200  # a longer mention is a whole segment, from a watch by meaning


def second(match: Match) -> float | None:
    """When its cue starts. Format 1 kept no cues, so there speech is taken to be even within the segment."""
    segment = match.segments[0]
    if segment.cues:
        return cue_start(segment.cues, match.char_start)
    if segment.start is None or segment.end is None:
        return None
    share = (match.char_start - segment.char_start) / (segment.char_end - segment.char_start)
    return round(segment.start + share * max(0, segment.end - segment.start), 3)


def event_time(match: Match, transcript: TranscriptRow) -> float:
    """In seconds since 1970."""
    return transcript.event_time + (second(match) or 0)


def mention(
    match: Match, transcript: TranscriptRow, tree_id: str, watch: str | None, routine: Collection[int]
) -> Mention:
    """The record, whose excerpt is one line. `routine` has the routine ones among the stories."""
    first = match.segments[0]
    mark = match.char_start - first.char_start, match.char_end - first.char_start
    whole = "".join(segment.text for segment in match.segments)
    text, _ = excerpt(whole, [mark])
    words = " ".join(whole[slice(*mark)].split())
    return Mention(
        tree_id=tree_id,
        watch=watch,
        id=transcript.id,
        code_revision=transcript.revision,
        time=moment(event_time(match, transcript)),
        source=transcript.source,
        char_start=match.char_start,
        char_end=match.char_end,
        start=second(match),
        excerpt=" ".join(text.split()),
        story=first.story,
        words=words if len(words) <= _MOST_WORDS_CHARACTERS else "",
        repeat=bool(first.repeat),
        routine=first.story in routine,
    )
