"""Tell which stored transcript, if any, is the same airing as one that arrives.

Two transcripts are one airing if they have the same words, source and air time, as far as both state them.
"""

import hashlib
import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from msgspec.structs import replace
from rapidfuzz.distance import Indel

from perchcast.errors import Unusable
from perchcast.reading.ids import file_of, is_made
from perchcast.state.segments import SegmentRow
from perchcast.state.sent import ErasureRow
from perchcast.state.store import State
from perchcast.state.transcripts import TranscriptRow
from perchcast.text.clock import moment
from perchcast.text.tokens import tokens
from perchcast.text.transcript import Transcript, epoch_seconds
from perchcast.text.zones import DAY

# From `benchmarks.speed.reading --corrections`: what a correction keeps of the stored text's pairs of words.
MIN_KEPT_SHARE = 0.7
_SHORT_TOKENS, _MIN_SHORT_SIMILARITY = 30, 0.85  # in a headline, one typo spoils too many of the pairs
_VERSIONS_COMPARED = 10  # an edit is of a recent programme
_TWINS_COMPARED = 5000  # more airings than one advert has in five days
_DATE = len("2026-03-01")
_NO_WORD = re.compile(r"[\W_]+")


class Airing(NamedTuple):
    """A transcript under the id that it is stored with. A copy adds nothing to what is stored there."""

    transcript: Transcript
    is_copy: bool = False


def digest(data: bytes) -> bytes:
    return hashlib.blake2b(data, digest_size=16).digest()


def words_digest(text: str) -> bytes | None:
    """It is stored, so it must not depend on the tokeniser."""
    letters = _NO_WORD.sub("", text.casefold())
    return digest(letters.encode()) if letters else None


def identify(state: State, transcript: Transcript) -> Airing:
    """An id that a sender chose names an airing. One from a path or a row's number is only a hint."""
    if not (transcript.weak_id or is_made(transcript.id)):
        return Airing(replace(transcript, id=_named_id(state, transcript)))
    name, rows = transcript.id, state.transcripts
    versions = [*rows.successors(name, _VERSIONS_COMPARED), *filter(None, [rows.get(name)])]
    if twin := _with_same_words(state, transcript, is_known=bool(versions)):
        is_own = twin.id == name or twin.id.startswith(f"{name}~")
        return Airing(_completed(transcript, twin), not is_own and not _says_more(state, transcript, twin))
    # Without air times, a file may as well be the next bulletin as a correction, so both are kept.
    dated = [row for row in versions if row.time and transcript.time and _agree(state, row, transcript)]
    kept = [(_kept_of(state, row, transcript), row) for row in dated]
    share, nearest = max(kept, key=lambda each: each[0], default=(0, None))
    if nearest and share >= MIN_KEPT_SHARE:
        return Airing(_completed(transcript, nearest))
    suffix = _suffix(transcript.full_text, transcript.time, transcript.source) if versions else ""
    return Airing(replace(transcript, id=name + suffix))


def require_not_erased(state: State, transcript: Transcript) -> None:
    """Refuse an airing that was deleted, whatever its id is now."""
    for row in state.erasures.with_words(words_digest(transcript.full_text)):
        if _agree(state, row, transcript):
            raise Unusable(
                "erased", f"this airing was erased as {row.id!r}; `delete --allow-again` lifts that"
            )


def keep_stories(segments: Sequence[SegmentRow], replaced: Sequence[SegmentRow]) -> None:
    """A corrected segment stays in the story of the one whose words it keeps, and takes its origin."""
    old = [(_pairs(each.words.split()), each) for each in replaced if each.story is not None]
    holders = {pair: index for index, (pairs, _) in enumerate(old) for pair in pairs}
    for segment in segments if old else ():
        pairs = _pairs(segment.words.split())
        for index, _ in Counter(holders[pair] for pair in pairs if pair in holders).most_common(1):
            before, earlier = old[index]
            is_same = (before & pairs).total() >= MIN_KEPT_SHARE * max(before.total(), pairs.total())
            if is_same and earlier.language == segment.language:
                segment.story, segment.part, segment.corrects = earlier.story, earlier.part, earlier.origin


def kept_share(old: list[str], new: list[str]) -> float:
    """How much of an old text a new one holds. Additions do not count against it, as they lose nothing."""
    kept = (_pairs(old) & _pairs(new)).total() / (len(old) + 1) if old else 1.0
    if max(len(old), len(new)) <= _SHORT_TOKENS:
        letters = Indel.normalized_similarity(
            " ".join(old), " ".join(new), score_cutoff=_MIN_SHORT_SIMILARITY
        )
        return max(kept, letters)
    return kept


def _named_id(state: State, transcript: Transcript) -> str:
    """Two sources may use one id, each for its own words."""
    if not transcript.source:
        return transcript.id
    own, held = transcript.id + _suffix(transcript.source.casefold()), state.transcripts.get(transcript.id)
    if state.transcripts.get(own):
        return own
    is_taken = (
        held and not _same_source(held, transcript) and _kept_of(state, held, transcript) < MIN_KEPT_SHARE
    )
    return own if is_taken else transcript.id


def _with_same_words(state: State, transcript: Transcript, *, is_known: bool) -> TranscriptRow | None:
    """Equal rows of one table are each an airing. Once the table is known, they may be rows that moved."""
    if (words := words_digest(transcript.full_text)) is None:
        return None
    time = epoch_seconds(transcript.time) if transcript.time else None
    days = None if time is None else (moment(time - 2 * DAY), moment(time + 2 * DAY))
    twins = [
        row
        for row in state.transcripts.with_words(words, days, _TWINS_COMPARED)
        if _agree(state, row, transcript)
    ]
    if not is_known and (file := file_of(transcript.id)) is not None:
        is_known = bool(file) and state.transcripts.has_successor(file)
        twins = [row for row in twins if is_known or file_of(row.id) != file]
    return min(twins, key=lambda row: (row.id != transcript.id, row.revision), default=None)


def _agree(state: State, row: TranscriptRow | ErasureRow, transcript: Transcript) -> bool:
    """Whether neither source nor air time differs. A date agrees with any time on that day."""
    if not (row.time and transcript.time):
        return _same_source(row, transcript)
    is_date = min(len(row.time), len(transcript.time)) <= _DATE
    same_day = is_date and row.time[:_DATE] == transcript.time[:_DATE]
    times = {epoch_seconds(each, state.zone.info) for each in (row.time, transcript.time)}
    return _same_source(row, transcript) and (same_day or len(times) == 1)


def _same_source(row: TranscriptRow | ErasureRow, transcript: Transcript) -> bool:
    return not (row.source and transcript.source) or row.source.casefold() == transcript.source.casefold()


def _completed(transcript: Transcript, row: TranscriptRow) -> Transcript:
    """With the stored id, and the time and source that only the stored one states."""
    time = row.time if _precision(row.time) > _precision(transcript.time) else transcript.time
    return replace(transcript, id=row.id, time=time, source=transcript.source or row.source)


def _says_more(state: State, transcript: Transcript, row: TranscriptRow) -> bool:
    is_timed = any(cue.start is not None for cue in transcript.cues or [])
    if is_timed != any(each.start is not None for each in state.segments.of(row.id)):
        return is_timed
    return _precision(transcript.time) > _precision(row.time) or bool(transcript.source and not row.source)


def _precision(time: str | None) -> int:
    return min(len(time or ""), _DATE + 1)


def _kept_of(state: State, row: TranscriptRow, transcript: Transcript) -> float:
    old = tokens("".join(each.text for each in state.segments.of(row.id))).forms
    new = tokens(transcript.full_text).forms
    if row.details is None and new:  # the readers of format 1 took some markup and time stamps for speech
        return max(kept_share(old, new), kept_share(new, old))
    return kept_share(old, new)


def _pairs(tokens: list[str]) -> Counter[tuple[str, str]]:
    return Counter(pairwise(["", *tokens, ""]))


def _suffix(*values: str | None) -> str:
    return "~" + digest(repr(values).encode())[:4].hex()
