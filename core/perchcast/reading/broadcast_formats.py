"""Caption formats that a library parses: TTML, EBU STL, SCC, SAMI, SBV and ASS.

Each library loads when its first file comes. They are strict about looks and lax about words, so each
reader takes away what its library would choke on, and reports what it would drop.
"""

import io
import logging
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import groupby
from typing import Any, NamedTuple

import msgspec

from perchcast.errors import Unusable
from perchcast.reading.captions import Caption, caption_of, transcript_of_captions
from perchcast.reading.cue_times import CLOCK, seconds
from perchcast.reading.input_file import InputFile, Problem, require_shallow
from perchcast.text.transcript import Cue, Transcript

Report = Callable[[str], None]

_RUBY_READINGS = {"text", "textContainer", "delimiter"}
_ASS_FIELDS = ["layer", "start", "end", "style", "name", "marginl", "marginr", "marginv", "effect", "text"]
_MOST_CAPTIONS = 50_000  # a transcript's 100,000 words, at two for each caption
_TTML = "{http://www.w3.org/ns/ttml}"
_TTML_RATES = ("frameRate", "frameRateMultiplier", "tickRate", "dropMode", "timeBase")
_STL_HEADER, _STL_BLOCK = 1024, 128
_SCC_LINE = re.compile(r"(\d\d:\d\d:\d\d[:;.,]\d\d)((?: [0-9a-fA-F]{4})*)")
_SAMI_PARAGRAPH = re.compile(r"""<p\b(?:[^<>]*?\bclass ?= ?["']?(\w+))?""", re.IGNORECASE)
_ASS_NEGATIVE_TIME = re.compile(r"(?<=,)-\d+:-?\d+:[\d.]+(?=,)")
_ASS_OVERRIDE = re.compile(r"\{[^{}]*\}|\{")
_ASS_DRAWING = re.compile(r"\\p[1-9]")
# The libraries have no errors of their own for a damaged file, and raise whatever they run into.
_LIBRARY_ERRORS = (
    msgspec.DecodeError,
    SyntaxError,
    ValueError,
    LookupError,
    TypeError,
    AttributeError,
    ArithmeticError,
    RuntimeError,
)


def _ttml(file: InputFile, limit: int, report: Report) -> Iterator[Caption]:
    from defusedxml import DefusedXmlException, ElementTree
    from ttconv.imsc import reader

    try:
        tree = ElementTree.parse(io.BytesIO(file.whole_bytes(limit).lstrip(b" \t\r\n")))
    except DefusedXmlException:
        raise ValueError("it declares XML entities, which are never expanded") from None
    root = tree.getroot()
    if _local(root.tag) != "tt":
        raise ValueError(f"its root element is <{_local(root.tag)}>, not <tt>")
    _require_few(sum(1 for _ in root.iter()), 8 * _MOST_CAPTIONS, "elements")
    declared_start = root.findtext(".//{*}documentStartOfProgramme")
    readings = {
        value
        for style in root.iterfind(".//{*}style")
        if _is_reading(style)
        for key, value in style.items()
        if _local(key) == "id"
    }
    # ttconv knows only the IMSC profile's styles and time bases, so it gets the text and the times alone.
    rates = ((_local(name), value) for name, value in root.attrib.items() if value != "clock")
    root.attrib = {f"{_TTML[:-1]}#parameter}}{name}": value for name, value in rates if name in _TTML_RATES}
    root.tag, root[:] = _TTML + "tt", root.findall("{*}body")
    for element in root.iterfind(".//*"):
        name = _local(element.tag)
        if _is_reading(element) or readings.intersection(element.get("style", "").split()):
            name = "metadata"
        element.tag = _TTML + (name if name in ("body", "div", "p", "br", "metadata", "set") else "span")
        element.attrib = {
            name: f"{seconds(value)}s" if re.fullmatch(rf"{CLOCK}|[\d.]+", value) else value
            for name, value in element.attrib.items()
            if name in ("begin", "end", "dur", "timeContainer")
        }
    with _ttconv_errors(report):
        return _captions(reader.to_model(tree), seconds(declared_start) or 0)


def _is_reading(element: Any) -> bool:
    """Whether it is ruby, which spells out the characters beside it."""
    return any(_local(key) == "ruby" and value in _RUBY_READINGS for key, value in element.items())


def _local(xml_name: str) -> str:
    return xml_name.rpartition("}")[2]


def _stl(file: InputFile, limit: int, report: Report) -> Iterator[Caption]:
    from ttconv.stl.datafile import DataFile

    data = file.whole_bytes(limit)
    if data[3:6] != b"STL" or len(data) < _STL_HEADER:
        raise ValueError("it does not begin with an EBU header")
    with _ttconv_errors(lambda _: None):  # about the header's fields, which no word depends on
        stl = DataFile(data[:_STL_HEADER])
        for start in range(_STL_HEADER, len(data) - _STL_BLOCK + 1, _STL_BLOCK):
            block = bytearray(data[start : start + _STL_BLOCK])
            time_in, time_out, is_comment = block[5:9], block[9:13], block[15]
            if time_out <= time_in:  # ttconv would omit it
                block[9:13] = *time_in[:2], min(time_in[2] + 1, 255), time_in[3]
            stl.last_end_time = None  # and one that overlaps the one before
            if not is_comment:
                stl.process_tti_block(bytes(block))
    if data[len(data) - len(data) % _STL_BLOCK :].strip():
        report("the last subtitle is cut short")
    start_code = re.fullmatch(rb"(\d\d)(\d\d)(\d\d)\d\d", stl.gsi.TCP)
    return _captions(stl.get_document(), start_code and seconds(b":".join(start_code.groups()).decode()))


def _scc(file: InputFile, limit: int, report: Report) -> Iterator[Caption]:
    from ttconv.scc import reader

    lines = []
    for number, line in enumerate(file.whole(limit).split("\n"), 1):
        if codes := _SCC_LINE.fullmatch(" ".join(line.split())):
            lines.append(f"{codes[1]}\t{codes[2]}")
        elif line.strip() and "Scenarist" not in line:
            report(f"line {number} is not a timecode followed by hexadecimal codes")
    with _ttconv_errors(report):
        return _captions(reader.to_model("\n".join(lines)), 0)


@contextmanager
def _ttconv_errors(report: Report) -> Iterator[None]:
    """ttconv logs what it cannot read, and goes on."""
    logger, handler = logging.getLogger("ttconv"), logging.Handler(logging.ERROR)
    handler.emit = lambda record: report(record.getMessage())  # type: ignore[method-assign]
    logger.propagate = False
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)


def _captions(document: Any, programme_start: float | None) -> Iterator[Caption]:
    """The captions of a ttconv document, timed from the programme's start, which is often 10:00:00."""
    lines = list(_lines(document.get_body(), 0, None)) if document.get_body() is not None else []
    shown = [
        (times, [line.text for line in same]) for times, same in groupby(lines, lambda c: (c.start, c.end))
    ]
    shown.sort(key=lambda caption: caption[0][0] or 0)
    zero = programme_start or 0
    early = sum((start or 0) < zero for (start, _), _ in shown)
    if early > 1 or early == len(shown):  # more than a title card, so the declared start is wrong
        early = zero = 0
    for (start, end), texts in shown[early:]:
        start = start or 0
        yield caption_of(
            texts, round(start - zero, 3), round(end - zero, 3) if end and end >= start else None
        )


def _lines(element: Any, begin: float, end: float | None) -> Iterator[Cue]:
    """Each line of each paragraph, from its first word's start to its last word's end."""
    from ttconv.model import P

    if not isinstance(element, P):
        begin, end = _span(element, begin, end)
        for child in element:
            yield from _lines(child, begin, end)
        return
    for is_break, group in groupby(_pieces(element, begin, end), lambda piece: piece is None):
        pieces = [] if is_break else [piece for piece in group if piece]
        if worded := [piece for piece in pieces if piece.text.strip()]:
            yield Cue("".join(piece.text for piece in pieces), worded[0].start, worded[-1].end)


def _pieces(element: Any, begin: float, end: float | None) -> Iterator[Cue | None]:
    from ttconv.model import Br, Text

    if isinstance(element, Text | Br):
        yield Cue(element.get_text(), begin, end) if isinstance(element, Text) else None
        return
    begin, end = _span(element, begin, end)
    for child in element:
        yield from _pieces(child, begin, end)


def _span(element: Any, begin: float, end: float | None) -> tuple[float, float | None]:
    """An element's times count from its parent's beginning."""
    own_end = element.get_end()
    return begin + float(element.get_begin() or 0), end if own_end is None else begin + float(own_end)


def _sami(file: InputFile, limit: int, report: Report) -> Iterator[Caption]:
    from pysubs2 import SSAFile

    text = file.whole(limit)
    _require_few(text.count("<"), 8 * _MOST_CAPTIONS, "tags")
    # Each class of paragraph is a language, and pysubs2 would run them together.
    languages = list(dict.fromkeys(name.upper() for name in _SAMI_PARAGRAPH.findall(text) if name))
    if len(languages) > 1:
        report(f"it holds the languages {', '.join(languages[:9])}; only the first was read")
    parts = re.split(r"(?i)(?=<p\b|</?sync\b)", text)
    kept = (
        part
        for part in parts
        if not (p := _SAMI_PARAGRAPH.match(part)) or not p[1] or p[1].upper() == languages[0]
    )
    events = SSAFile.from_string("<br>".join(kept) + "</sami>", "sami").events
    for event, following in zip(events, [*events[1:], None], strict=False):
        end = following.start / 1000 if following and following.start > event.start else None
        yield caption_of(_ass_lines(event), event.start / 1000, end)


def _ass(file: InputFile, limit: int, report: Report) -> Iterator[Caption]:
    from pysubs2 import SSAFile

    # Converters write negative times for what comes before the programme's start.
    lines = list(_dialogue(file.whole(limit)))
    _require_few(len(lines), _MOST_CAPTIONS, "captions")
    with warnings.catch_warnings(action="ignore"):  # about margins and layers
        events = SSAFile.from_string(_ASS_NEGATIVE_TIME.sub("0:00:00.00", "\n".join(lines)), "ass").events
    # A line is often drawn several times, in layers.
    once = {(e.start, e.end, *_ass_lines(e)): e for e in events if not _ASS_DRAWING.search(e.text)}
    for event in sorted(once.values()):
        yield caption_of(_ass_lines(event), event.start / 1000, event.end / 1000, event.name.strip() or None)


def _dialogue(text: str) -> Iterator[str]:
    """Each line of speech, with its fields in the standard order, which pysubs2 takes for granted."""
    names = _ASS_FIELDS
    for kind, _, rest in (line.strip().partition(":") for line in text.split("\n")):
        if kind == "Format" and "start" in rest.lower():
            names = rest.lower().replace("actor", "name").replace(" ", "").split(",")
        elif kind == "Dialogue":
            fields = dict(zip(names, rest.strip().split(",", len(names) - 1), strict=False))
            yield "Dialogue: " + ",".join(
                fields.get(name, "" if name == "name" else "0") for name in _ASS_FIELDS
            )


def _ass_lines(event: Any) -> list[str]:
    event.text = _ASS_OVERRIDE.sub("", event.text)  # pysubs2's own pattern is quadratic in unclosed braces
    return list(event.plaintext.split("\n"))


def _sbv(file: InputFile, limit: int, report: Report) -> Iterator[Caption]:
    from webvtt import errors, sbv

    # Only a time begins a caption here, since webvtt-py drops whatever follows a stray blank line.
    text = "\n".join(filter(None, map(str.strip, file.whole(limit).replace("[br]", "\n").split("\n"))))
    blocks = re.split(r"\n(?=\d+:\d+:\S*,)", text)
    _require_few(len(blocks), _MOST_CAPTIONS, "captions")
    for lines in (block.split("\n") for block in blocks if "\n" in block):
        try:
            [caption] = sbv.parse(lines)
            yield caption_of(caption.lines, seconds(caption.start), seconds(caption.end))
        except (errors.MalformedFileError, ValueError):
            report(f"{lines[0][:60]!r} is not a pair of cue times; its words are kept")
            yield caption_of(lines[1:], None, None)


def _json3(file: InputFile, limit: int, report: Report) -> Iterator[Caption]:
    require_shallow(data := file.whole(limit).encode())
    events = msgspec.json.decode(data)["events"]
    return _youtube(
        [
            (e["tStartMs"], e.get("dDurationMs"), "".join(part["utf8"] for part in e["segs"]))
            for e in events
            if "segs" in e
        ]
    )


def _srv3(file: InputFile, limit: int, report: Report) -> Iterator[Caption]:
    from defusedxml import ElementTree

    found = ElementTree.fromstring(file.whole_bytes(limit).lstrip(b" \t\r\n")).iterfind("body/p")
    return _youtube([(each.get("t", 0), each.get("d"), "".join(each.itertext())) for each in found])


def _youtube(events: list[tuple[Any, Any, str]]) -> Iterator[Caption]:
    """From each one's start and length in milliseconds, and its text."""
    _require_few(len(events), 2 * _MOST_CAPTIONS, "captions")
    for start, length, text in events:
        yield caption_of(text.split("\n"), int(start) / 1000, length and (int(start) + int(length)) / 1000)


def _require_few(count: int, limit: int, things: str) -> None:
    if count > limit:
        raise Unusable("too_large", f"more than {limit:,} {things}; split the file")


class Format(NamedTuple):
    """How to know a format, how much of it to take, and what reads it."""

    name: str
    suffixes: tuple[str, ...]
    signature: bytes
    mebibytes: int
    captions: Callable[[InputFile, int, Report], Iterator[Caption]]


FORMATS = (
    Format("YouTube's json3", (".json3",), rb'\{\s*"wireMagic"', 32, _json3),
    Format("YouTube's srv3", (".srv3",), rb'(?s)(?:<\?.*)?<timedtext\b[^<>]*format="3"', 16, _srv3),
    Format("TTML", (".ttml", ".dfxp", ".xml"), rb"(?s)(?:<[?!].*)?<(?:\w+:)?tt\s", 16, _ttml),
    Format("EBU STL", (".stl",), rb"\d{3}STL\d\d\.\d\d", 4, _stl),
    Format("SCC", (".scc",), rb"Scenarist_SCC", 2, _scc),
    Format("SAMI", (".smi", ".sami"), rb"(?is)(?:<[?!].*)?<sami\b", 8, _sami),
    Format("SBV", (".sbv",), rb"\d:\d\d:\d\d\.\d{3},\d:\d\d:\d\d\.\d{3}[ \t]*[\r\n]", 4, _sbv),
    Format("ASS", (".ass", ".ssa"), rb"(?i)\[(?:Script Info|V4\+? Styles)\]", 16, _ass),
)


def broadcast_format(file: InputFile) -> Format | None:
    """The format that a file's first bytes show, or else its suffix."""
    shown = (each for each in FORMATS if re.match(each.signature, file.head))
    return next(shown, None) or next((each for each in FORMATS if file.suffix in each.suffixes), None)


def read_broadcast_format(file: InputFile, format: Format) -> Iterator[Transcript | Problem]:
    """Read a file as one transcript. Of the faults that reading got past, the first is reported."""
    faults: list[str] = []
    try:
        captions = list(format.captions(file, format.mebibytes * 2**20, faults.append))
    except UnicodeError:
        raise
    except _LIBRARY_ERRORS as error:
        raise Unusable("invalid_field", f"not readable as {format.name}: {str(error)[:200]}") from None
    if faults:
        yield Problem(file.name, None, faults[0] + (f" (and {len(faults) - 1:,} more)" if faults[1:] else ""))
    yield file.finished(transcript_of_captions(captions))
