"""SRT and WebVTT, which differ too little to need two parsers.

pysubs2 and webvtt-py both drop cues, in silence, when times are bare seconds, as podcast hosts write them.
"""

import re
from collections.abc import Iterator
from itertools import groupby

from msgspec.structs import replace

from perchcast.errors import Unusable
from perchcast.reading.captions import Caption, caption_of, transcript_of_captions
from perchcast.reading.cue_times import seconds
from perchcast.reading.input_file import InputFile, Problem
from perchcast.reading.spoken_words import MAX_RAW_CHARACTERS, require_size
from perchcast.text.transcript import Transcript

_TIMING = re.compile(r"(\d[\d:.,]{0,20}) ?[-–—]{1,3}> ?(\d[\d:.,]{0,20})(?: [\w-]+:\S+)*")
_BROKEN_TIMING = re.compile(r"\d\S{0,20} ?-->.*|.{0,20}--> ?\d+:\d.*")
_SIDE_BLOCK = re.compile(r"NOTE(?: .*)?|STYLE|REGION|WEBVTT.*")
_HIGHLIGHT = re.compile(r"<(?:u|b|font)\b")
# YouTube writes each word three times, once with 25 characters of timing.
_MAX_CHARACTERS = 3 * MAX_RAW_CHARACTERS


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
    captions: list[Caption] = []
    shown: list[str] = []
    seen: set[tuple[float | str | None, ...]] = set()
    for index, following in zip(timings, [*timings[1:], len(lines)], strict=False):
        try:
            start, end = _times(lines[index])
        except Unusable as error:
            start = end = None
            yield file.problem(index + 1, error)
        body = _body(lines[index + 1 : following], signed, is_last=following == len(lines))
        is_sent_again = start is not None and (start, end, *body) in seen  # by each HLS piece that it touches
        seen.add((start, end, *body))
        if not is_sent_again and (caption := caption_of(body, start, end)):
            plain = [line.text for line in caption]
            # A recogniser that highlights each word in turn shows the same caption once for each.
            if (
                body != shown
                and _HIGHLIGHT.search("".join(body + shown))
                and _continues(captions[-1:], plain, start)
            ):
                captions[-1] = [replace(line, end=end) for line in captions[-1]]
            else:
                captions.append(caption)
            shown = body
    yield file.finished(transcript_of_captions(captions))


def _continues(last: list[Caption], texts: list[str], start: float | None) -> bool:
    return any([line.text for line in caption] == texts and caption[0].end == start for caption in last)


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
    own = blocks.pop(0) if lines and lines[0] else []  # a cue's text, even if it begins with NOTE
    others = (block for block in blocks if not (is_webvtt and _SIDE_BLOCK.fullmatch(block[0])))
    return own + [line for block in others for line in block]
