"""Plain text and Markdown, with or without speakers' names and times."""

import re
from collections.abc import Iterator
from itertools import pairwise

import regex
from markdown_it import MarkdownIt
from markdown_it.token import Token

from perchcast.errors import Unusable
from perchcast.reading.cue_times import CLOCK, seconds
from perchcast.reading.input_file import InputFile
from perchcast.reading.speakers import NAME, with_speakers
from perchcast.reading.spoken_words import MAX_RAW_CHARACTERS, require_size, spoken_cues, spoken_text
from perchcast.text.transcript import Cue, Transcript

MARKDOWN_SUFFIXES = (".md", ".markdown")

_SPAN = rf"(?P<start>{CLOCK})(?: ?(?:-->|-|–) ?(?P<end>{CLOCK}))?"
_STAMP = rf"[\[(]{_SPAN}[\])]"
_TIMED = regex.compile(
    rf"(?:{_STAMP}|{_SPAN}(?:$|(?= (?:- )?{NAME}:))"
    r"|(?P<start>\d\d:\d\d:\d\d(?:[.,]\d{1,3})?)(?= ))(?::| -)? *"
    rf"|(?P<name>{NAME})(?: {_STAMP}(?::|$)|: {_STAMP}|(?:  +|\t){_SPAN}$) *"
)
_FRONT_MATTER = re.compile(r"\A\s*---\n\w+:.*?\n---\n", re.DOTALL)
_BOLD_NAME = re.compile(r"^\*\*[^*\n]{1,60}(?::\*\*|\*\*:)", re.MULTILINE)
_MAX_MARKDOWN_CHARACTERS = 2**20  # its parser is the slowest, and a transcript cannot be longer
_MARKDOWN = MarkdownIt("commonmark").disable("code")  # an indented paragraph is still speech


def read_plain_text(file: InputFile) -> Transcript:
    """Read a file as one transcript, which has cues if it names speakers or times."""
    text = file.whole(MAX_RAW_CHARACTERS).replace("\xa0", " ")
    require_size(len(text), text.count("\n") // 2)
    if file.suffix in MARKDOWN_SUFFIXES or _BOLD_NAME.search(text):
        text = _without_markdown(text)
    lines = with_speakers([_timed(line.strip()) for line in text.split("\n") if line.strip()])
    if not any(line.speaker or line.start is not None for line in lines):
        return file.finished(Transcript(id="", text=spoken_text(text)))
    for line, following in pairwise(lines):
        if not line.text and following.start is None:  # a heading such as "Speaker 1  0:03"
            following.start, following.end = line.start, line.end
    cues = spoken_cues(lines)
    for cue, following in pairwise(cues):
        if cue.start is not None and cue.end is None:
            cue.end = following.start
    return file.finished(Transcript(id="", cues=cues))


def _timed(line: str) -> Cue:
    if not (stamp := _TIMED.match(line)):
        return Cue(line)
    label = f"{stamp['name']}: " if stamp["name"] else ""
    return Cue(label + line[stamp.end() :], seconds(stamp["start"]), seconds(stamp["end"]))


def _without_markdown(text: str) -> str:
    if len(text) > _MAX_MARKDOWN_CHARACTERS:
        raise Unusable("too_large", "more than 1 MiB of Markdown; split the file")
    blocks = _MARKDOWN.parse(_FRONT_MATTER.sub("", text))
    return "\n".join("".join(_visible(block)) for block in blocks if block.content)


def _visible(block: Token) -> Iterator[str]:
    if block.type == "html_block":
        yield re.sub(r"<!--[^<>]*-->", "", block.content)
    for token in block.children or ():
        if token.type in ("text", "code_inline"):
            yield token.content
        elif token.type in ("softbreak", "hardbreak") or token.content.startswith("<br"):
            yield "\n"
