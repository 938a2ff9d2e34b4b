"""Leave in a transcript only what was said."""

from collections import deque

from msgspec.structs import replace

from perchcast.errors import Unusable
from perchcast.text.cleaning import clean, loops, without_markup
from perchcast.text.transcript import MAX_CHARACTERS, MAX_WORDS, Cue, Transcript

# Loops and markup may shrink a text to fit the limits, so the refusal before cleaning allows for them.
MAX_RAW_CHARACTERS = 8 * 2**20
MAX_RAW_CUES = MAX_WORDS


def spoken(transcript: Transcript) -> Transcript:
    """The transcript without markup, notes and loops."""
    if transcript.cues is not None:
        return replace(transcript, cues=spoken_cues(transcript.cues))
    return replace(transcript, text=spoken_text(transcript.full_text))


def spoken_text(text: str) -> str:
    """Clean an untimed text, and keep its layout."""
    require_size(len(text), 1)
    return clean(text).text.strip()


def spoken_cues(cues: list[Cue]) -> list[Cue]:
    """Clean each cue, cut loops even where they span cues, and drop the cues that leaves empty."""
    require_size(sum(len(cue.text) for cue in cues), len(cues))
    texts = [" ".join(without_markup(cue.text).split()) for cue in cues]
    cuts = deque(loops("\n".join(texts)))
    result, start = [], 0
    for cue, text in zip(cues, texts, strict=True):
        kept = _uncut(text, start, cuts).strip()
        start += len(text) + 1
        if any(map(str.isalnum, kept)):
            result.append(replace(cue, text=kept))
    return result


def require_size(characters: int, cues: int) -> None:
    """Refuse, before the slow work, what cannot become one transcript."""
    if characters > MAX_RAW_CHARACTERS:
        raise Unusable("too_large", f"{characters:,} characters; the limit is {MAX_CHARACTERS:,}")
    if cues > MAX_RAW_CUES:
        raise Unusable("too_large", f"more than {MAX_RAW_CUES:,} cues or lines; split the file")


def _uncut(text: str, start: int, cuts: deque[tuple[int, int]]) -> str:
    """The part of a text at `start` that lies outside the cuts. Takes the cuts that end within it."""
    pieces, position, end = [], 0, start + len(text)
    while cuts and cuts[0][0] < end:
        first, last = cuts[0]
        pieces.append(text[position : max(first - start, 0)])
        position = max(last - start, 0)
        if last > end:
            break
        cuts.popleft()
    return "".join(pieces) + text[position:]
