"""SRT and WebVTT, which differ too little to need two parsers.

pysubs2 and webvtt-py both drop cues, in silence, when times are bare seconds, as podcast hosts write them.
"""

import html
import re
from collections.abc import Iterator
from itertools import groupby

from perchcast.errors import Unusable
from perchcast.reading.captions import without_repeats
from perchcast.reading.cue_times import seconds
from perchcast.reading.input_file import InputFile, Problem
from perchcast.reading.speakers import with_speakers
from perchcast.reading.spoken_words import MAX_RAW_CHARACTERS, require_size, spoken_cues
from perchcast.text.cleaning import without_markup
from perchcast.text.transcript import Cue, Transcript

_TIMING = re.compile(r"(\d[\d:.,]{0,20}) ?[-–—]{1,3}> ?(\d[\d:.,]{0,20})(?: [\w-]+:\S+)*")
_BROKEN_TIMING = re.compile(r"\d\S{0,20} ?-->.*|.{0,20}--> ?\d+:\d.*")
_SIDE_BLOCK = re.compile(r"NOTE(?: .*)?|STYLE|REGION|WEBVTT.*")
_VOICE = re.compile(r"<v(?:\.[\w.-]{1,99})? ([^<>]{1,99})>")
_ANY_TAG = re.compile(r"</?[a-zA-Z][^<>]{0,300}>")
_SOUND = re.compile(r"\[(?!(?i:speaker))[^\[\]]{1,60}\](?! ?:)|^\([^()]{1,60}\)$")
_ONLY_SOUND = re.compile(r"\[[^\[\]]*\]|\([^()]*\)|\*[^*]*\*")
# YouTube writes each word three times, once with 25 characters of timing.
_MAX_CHARACTERS = 4 * MAX_RAW_CHARACTERS


def looks_like_subtitles(file: InputFile) -> bool:
    """Whether the first lines hold a WebVTT signature or a cue's times."""
    timed = (_TIMING.fullmatch(file.peek(index).strip()) for index in range(4))
    return file.peek().lstrip().startswith("WEBVTT") or any(timed)


def read_subtitles(file: InputFile) -> Iterator[Transcript | Problem]:
    """Read a file as one transcript. A cue with broken times is reported, and keeps its words."""
    signed = file.peek().lstrip().startswith("WEBVTT")
    text = file.whole(_MAX_CHARACTERS)
    require_size(0, text.count("\n") // 4)
    lines = [" ".join(line.split()) for line in text.split("\n")]
    timings = [i for i, line in enumerate(lines) if _TIMING.fullmatch(line) or _BROKEN_TIMING.fullmatch(line)]
    if not timings and not signed and text.strip():
        raise Unusable("invalid_field", "no cue times like 00:00:01,000 --> 00:00:04,000 were found")
    captions = []
    for index, following in zip(timings, [*timings[1:], len(lines)], strict=False):
        try:
            start, end = _times(lines[index])
        except Unusable as error:
            start = end = None
            yield file.problem(index + 1, error)
        body = _body(lines[index + 1 : following], signed, is_last=following == len(lines))
        if caption := _caption(body, start, end):
            captions.append(caption)
    spoken = with_speakers([line for caption in without_repeats(captions) for line in caption])
    cues = [
        Cue(" ".join(line.text for line in same), *key)
        for key, same in groupby(spoken, lambda line: (line.start, line.end, line.speaker))
    ]
    yield file.finished(Transcript(id="", cues=spoken_cues(cues)))


def _times(line: str) -> tuple[float | None, float | None]:
    if not (timing := _TIMING.match(line)):
        raise Unusable("invalid_field", f"{line[:60]!r} is not a pair of cue times; its words are kept")
    return seconds(timing[1]), seconds(timing[2])


def _body(lines: list[str], is_webvtt: bool, is_last: bool) -> list[str]:
    """Of the lines between two timings, those that are not comments or the next cue's number or name."""
    if lines and not is_last and (lines[-1].isdigit() or (is_webvtt and lines[-2:-1] == [""])):
        lines = lines[:-1]
    elif not is_last and not is_webvtt and lines[-3::2] == ["", ""] and lines[-2].isdigit():
        lines = lines[:-2]  # line ends that were converted twice leave a blank line after every line
    blocks = [list(block) for filled, block in groupby(lines, bool) if filled]
    return [line for block in blocks if not (is_webvtt and _SIDE_BLOCK.fullmatch(block[0])) for line in block]


def _caption(body: list[str], start: float | None, end: float | None) -> list[Cue]:
    caption, speaker = [], None
    for line in body:
        for position, piece in enumerate(_VOICE.split(line)):
            if position % 2:
                speaker = html.unescape(piece).strip()
            elif words := _SOUND.sub(" ", _ANY_TAG.sub("", without_markup(piece)).strip()).split():
                caption.append(Cue(" ".join(words), start, end, speaker))
    return [] if _ONLY_SOUND.fullmatch(" ".join(line.text for line in caption)) else caption
