"""Turn a match into its record: when it aired, and what was said around it."""

from perchcast.records import Mention
from perchcast.state.groups import Standing
from perchcast.state.transcripts import TranscriptRow
from perchcast.text.clock import cue_start, moment
from perchcast.text.highlights import Marks, excerpt, one_line
from perchcast.text.links import link
from perchcast.watches.matcher import Match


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


def words(match: Match) -> str:
    """The matching words on one line, with `…` for any others among them."""
    text, marks = _marked_text(match)
    return " … ".join(dict.fromkeys(one_line(text[slice(*mark)], [])[0] for mark in marks))


def mention(
    match: Match, transcript: TranscriptRow, tree_id: str, watch: str | None, standing: Standing
) -> Mention:
    """The record, whose excerpt is one line."""
    first, (text, marks) = match.segments[0], one_line(*excerpt(*_marked_text(match)))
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
        excerpt=text,
        marks=marks,
        story=first.story,
        segment=first.segment,
        words=words(match),
        speaker=first.speaker_at(match.char_start),
        repeat=bool(first.repeat),
        routine=standing.routine,
        storyline=standing.storyline,
        url=link(transcript.url, second(match)),
    )


def _marked_text(match: Match) -> tuple[str, Marks]:
    """The text of its segments, and its words' ranges in that."""
    lead = match.lead and match.lead + " "
    text = lead + "".join(each.text for each in match.segments)
    shift = len(lead) - match.segments[0].char_start
    if lead:
        return text, [(0, match.char_end + shift)]
    marks = [(match.char_start, match.char_end)] if match.marks is None else match.marks
    return text, [(start + shift, end + shift) for start, end in marks]
