"""Plain text and Markdown, with or without speakers' names and times."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import TYPE_CHECKING

import regex

from perchcast.errors import Unusable
from perchcast.reading.cue_times import CLOCK, seconds
from perchcast.reading.input_file import InputFile
from perchcast.reading.speakers import NAME, with_speakers
from perchcast.reading.spoken_words import MAX_RAW_CHARACTERS, require_size, spoken_cues, spoken_text
from perchcast.text.cleaning import without_markup
from perchcast.text.transcript import MAX_CHARACTERS, Cue, Transcript

if TYPE_CHECKING:
    from markdown_it.token import Token

MARKDOWN_SUFFIXES = (".md", ".markdown")

_SPAN = rf"(?P<start>{CLOCK})(?: ?(?:-->|-|–) ?(?P<end>{CLOCK}))?"
_STAMP = rf"[\[(]{_SPAN}[\])]"
_TIMED = regex.compile(
    rf"(?:{_STAMP}|{_SPAN}(?:$|(?= (?:- )?{NAME}:))"
    r"|(?P<start>\d\d:\d\d:\d\d(?:[.,]\d{1,3})?)(?= ))(?::| -)? *"
    rf"|(?P<name>{NAME})(?: {_STAMP}(?::|$)|: {_STAMP}|(?:  +|\t){_SPAN}$) *"
)
_TIMECODE = rf"{CLOCK}(?:[:;]\d\d)?"
_TIME = rf"(?:{_TIMECODE}|\d{{1,6}}(?:\.\d{{1,9}})?s|\d{{1,6}}\.\d{{1,9}})"
_OPENING_TIMES = regex.compile(
    r'(?:(?P<bracket>[\[(] ?)|")?'
    rf'(?:(?P<start>{_TIME})["\s]{{0,3}}(?:(?P<arrow>--?>|→|\|)|[-–,;\t ])["\s]{{0,3}}(?P<end>{_TIME})'
    rf"|(?P<start>{_TIMECODE}|\d{{1,6}}(?:\.\d{{1,9}})?s(?=\])))"
    r'(?(bracket) ?[\])]|(?!\w|[:.,]\d)"?)'
    r'(?: ?[|,;\t] ?"?(?i:CC\d|POP|RU\d|PAI|TLT)"?(?= ?[|,;\t]|$))*'  # CCExtractor's channel and mode
    r"[\s|:,;]*(?:- )?"
)
_ZOOM_HEADING = re.compile(r"\[(?P<name>[^\[\]]{1,80})\] (?P<start>\d+:\d\d:\d\d)")
# Teams spells a time out for screen readers: once alone, under the speaker's name, and then beside that name.
_TEAMS_TIME = r"(?:(\d\d?) hours? ?)?(?:(\d\d?) minutes? ?)?(?:(\d\d?) seconds?)?(?<=[a-z])"
_TEAMS_TURN = re.compile(rf"^(?:[A-Z]{{1,3}}\n+)?.{{1,80}}\n+(?=\d){_TEAMS_TIME}{CLOCK} *$", re.MULTILINE)
_TEAMS_HEADING = re.compile(rf"^(.{{1,80}}?) (?=\d){_TEAMS_TIME} *$", re.MULTILINE)
_CREDIT = re.compile(
    r"(?m)^\(?(?:Transcribed|This transcript was generated) by (?:https?://|\w+\.(?:ai|com)\b).{0,80}$"
)
_DOCUMENT_MARK = re.compile(
    r"(?mi)^[ \t]*(?:\d+ of \d+ DOCUMENTS|End of Document|Dokument \d+ von \d+)[ \t]*$"
)
# As US networks write them.
_STAGE_DIRECTION = re.compile(
    r"\((?:(?:BEGIN|END) (?:OF )?(?:VIDEO|AUDIO)[ A-Z]{0,8}|COMMERCIAL BREAK|CROSSTALK|INAUDIBLE)\)"
    r"|^[ \t]*(?:UNCORRECTED TRANSCRIPT[ \t]*|THIS IS A RUSH TRANSCRIPT\b.{0,120})$",
    re.MULTILINE,
)
_WRAPPING = re.compile(r"\A\s*sep=.$|^```\w{0,20}$", re.MULTILINE)  # Excel's first line, and a chat's fences
# What speech lacks.
_SYNTAX = re.compile(
    r"""
      [\w\]"'][ ]?[:+!=]?=[ ]?[\w\[{"'(-] | \w\((?!s\)) | \); | [a-z]_[a-z]  # assignments, calls, snake_case
    | [{}] | </?[a-zA-Z][\w:-]{0,30}[ />] | ["']:[ ] | ^[ -]*[a-z_]+:(?=[ ]|$)  # braces, tags, keys
    | ^(?:import|def|\#include)[ ]
    | \w\|\w | ^(?:[^\n\t,;]{0,80}[,;\t](?=\S)(?!\d{3}\b)){2} | \d\.\d+\s\d+\.\d+[ ]  # cells
    | (?:\b[\da-f]{4}[ ]){3} | \d\d-\d\d[T ]\d\d:\d\d  # hexadecimal codes, a log's times
    """,
    re.MULTILINE | re.VERBOSE,
)
_MOST_WORDS_PER_SYNTAX = 8
_FRONT_MATTER = re.compile(r"\A\s*---\n\w+:.*?\n---\n", re.DOTALL)
_BOLD_NAME = re.compile(r"^\*\*[^*\n]{1,60}(?::\*\*|\*\*:)", re.MULTILINE)


def read_plain_text(file: InputFile) -> Transcript:
    """Read a file as one transcript, which has cues if it names speakers or times."""
    text = file.whole(MAX_RAW_CHARACTERS).replace("\xa0", " ")
    require_size(len(text), text.count("\n") // 2)
    if file.suffix in MARKDOWN_SUFFIXES or _BOLD_NAME.search(text):
        text = _without_markdown(text)
    if len(_DOCUMENT_MARK.findall(text)) > 1:
        raise Unusable(
            "invalid_field", "this is a LexisNexis export of several documents; save a file for each"
        )
    text = _STAGE_DIRECTION.sub("", text)
    text = _CREDIT.sub("", _without_teams_layout(_WRAPPING.sub("", text)))
    lines = _timed_lines([line.strip() for line in text.split("\n") if line.strip()])
    _require_speech(lines)
    lines = with_speakers(lines)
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


def _without_teams_layout(text: str) -> str:
    """Rewrite a transcript copied from Teams as Zoom would have saved it."""
    text, turns = _TEAMS_TURN.subn("", text)
    if not turns:
        return text
    return _TEAMS_HEADING.sub(lambda heading: "[{}] {}:{:0>2}:{:0>2}".format(*heading.groups("0")), text)


def _require_speech(lines: list[Cue]) -> None:
    text = without_markup("\n".join(line.text for line in lines))
    words = max(len(text.split()), len(text) / 12)  # some scripts have no spaces
    syntax = _SYNTAX.subn("", text)[1]
    if syntax > 2 and words < _MOST_WORDS_PER_SYNTAX * syntax:
        raise Unusable("invalid_field", "this is not speech, but markup, code or records of an unknown shape")


def _timed_lines(lines: list[str]) -> list[Cue]:
    """A bare time may begin a sentence, as in "10:30 is when", unless most lines begin with one."""
    openings = [_OPENING_TIMES.match(line) for line in lines]
    is_habit = sum(map(bool, openings)) >= max(len(lines) / 2, 2)
    return [
        Cue(_last_cell(line, times.end()), seconds(times["start"]), seconds(times["end"]))
        if times and (is_habit or times["bracket"] or times["arrow"])
        else _timed(line)
        for line, times in zip(lines, openings, strict=True)
    ]


def _last_cell(line: str, start: int) -> str:
    """The words after a line's times, without what a spreadsheet has put around them."""
    words = line[start:].rstrip("|\t") if "|" in line[:start] else line[start:]
    if line[0] == '"' and len(words) > 1 and words[0] == words[-1] == '"':
        return words[1:-1].replace('""', '"')
    return words


def _timed(line: str) -> Cue:
    if heading := _ZOOM_HEADING.fullmatch(line):
        return Cue("", seconds(heading["start"]), speaker=heading["name"])
    if not (stamp := _TIMED.match(line)):
        return Cue(line)
    label = f"{stamp['name']}: " if stamp["name"] else ""
    return Cue(label + line[stamp.end() :], seconds(stamp["start"]), seconds(stamp["end"]))


def _without_markdown(text: str) -> str:
    if len(text) > MAX_CHARACTERS:  # its parser is the slowest
        raise Unusable("too_large", f"more than {MAX_CHARACTERS:,} characters of Markdown; split the file")
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark").disable("code")  # an indented paragraph is still speech
    blocks = parser.parse(_FRONT_MATTER.sub("", text))
    return "\n".join("".join(_visible(block)) for block in blocks if block.content)


def _visible(block: "Token") -> Iterator[str]:
    if block.type == "html_block":
        yield re.sub(r"<!--[^<>]*-->", "", block.content)
    for token in block.children or ():
        if token.type in ("text", "code_inline"):
            yield token.content
        elif token.type in ("softbreak", "hardbreak") or token.content.startswith("<br"):
            yield "\n"
