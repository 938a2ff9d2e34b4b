"""From the captions of any format to a transcript's cues.

Rolling captions show each line again while the next one appears. Only its first showing is kept.
"""

import html
import re
from itertools import groupby, pairwise

from msgspec.structs import replace

from perchcast.reading.speakers import with_speakers
from perchcast.reading.spoken_words import spoken_cues
from perchcast.text.cleaning import without_markup
from perchcast.text.transcript import Cue, Transcript

Caption = list[Cue]
"""The lines that are on screen together."""

_VOICE = re.compile(r"<v(?:\.[\w.-]{1,99})? ([^<>]{1,99})>")
_ANY_TAG = re.compile(r"</?[a-zA-Z][^<>]{0,300}>")
_SOUND = re.compile(r"\[(?!(?i:speaker))[^\[\]]{1,60}\](?! ?:)|^\([^()]{1,60}\)$")
_ONLY_SOUND = re.compile(r"\[[^\[\]]*\]|\([^()]*\)|\*[^*]*\*")
_MOST_WORDS_ON_SCREEN = 60
_FEWEST_WORDS_MID_LINE = 3  # "that / that is" overlaps by chance


def caption_of(
    body: list[str], start: float | None, end: float | None, speaker: str | None = None
) -> Caption:
    """A caption's lines without markup and sounds."""
    caption = []
    for line in body:
        for position, piece in enumerate(_VOICE.split(" ".join(line.split()))):
            if position % 2:
                speaker = html.unescape(piece).strip()
            elif words := _SOUND.sub(" ", _ANY_TAG.sub("", without_markup(piece)).strip()).split():
                caption.append(Cue(" ".join(words), start, end, speaker))
    return [] if _ONLY_SOUND.fullmatch(" ".join(line.text for line in caption)) else caption


def transcript_of_captions(captions: list[Caption]) -> Transcript:
    """A cue for each speaker in each caption."""
    lines = [line for caption in _without_repeats([each for each in captions if each]) for line in caption]
    cues = [
        Cue(" ".join(line.text for line in same), *key)
        for key, same in groupby(with_speakers(lines), lambda line: (line.start, line.end, line.speaker))
    ]
    return Transcript(id="", cues=spoken_cues(cues))


def _without_repeats(captions: list[Caption]) -> list[Caption]:
    """Drop the words that each caption carries over, where the captions do roll."""
    carried = [0, *(_carried_words(*pair) for pair in pairwise(captions))]
    result = []
    for overlaps, group in groupby(zip(captions, carried, strict=False), lambda pair: pair[1] > 0):
        run = list(group)
        rolls = overlaps and _rolls(run)
        result += [_skip_words(caption, count) if rolls else caption for caption, count in run]
    return result


def _carried_words(previous: Caption, caption: Caption) -> int:
    before, now = _words(previous), _words(caption)
    for count in range(min(len(before), len(now), _MOST_WORDS_ON_SCREEN), 0, -1):
        if before[-count] == now[0] and before[-count:] == now[:count]:
            whole_lines = count in (len(before), len(previous[-1].text.split()))
            if whole_lines or count >= _FEWEST_WORDS_MID_LINE:
                return count
    return 0


def _rolls(run: list[tuple[Caption, int]]) -> bool:
    """People repeat a line too, but only a rolling screen adds to it time after time, or below it."""
    if len(run) > 1:
        return any(count < len(_words(caption)) for caption, count in run)
    caption, count = run[0]
    return count == len(_words(caption[:-1]))


def _words(caption: Caption) -> list[str]:
    return [word for line in caption for word in line.text.split()]


def _skip_words(caption: Caption, count: int) -> Caption:
    rest = []
    for line in caption:
        words = line.text.split()
        if count < len(words):
            rest.append(replace(line, text=" ".join(words[count:])))
        count = max(count - len(words), 0)
    return rest
