"""Move speakers' names out of the words and into `speaker`."""

import regex
from msgspec.structs import replace

from perchcast.text.breaks import STORY_MARK
from perchcast.text.transcript import Cue

_WORD = r"\p{Lu}[\w.'’-]{0,30}"
_PARTICLES = "van|von|de|der|den|del|di|da|la|le|al|bin"
NAME = rf"(?:{_WORD}|sp(?:k|eaker)_?\d{{1,3}})(?: (?:{_WORD}|\d{{1,3}}|{_PARTICLES})){{0,3}}"
_ROLE = r"""(?:, [\p{Lu}\d"“][\p{Lu}\d .&/'’"“”-]{1,80}| \([^()]{1,40}\)){0,5}"""
_LABEL = regex.compile(
    rf"(?P<change>>>+ ?)?(?:[-–] ?(?!\d))?"
    rf"(?:(?P<label>\[(?P<name>{NAME})\] ?:|\[(?P<name>(?i:speaker)[ _]?\w{{1,3}})\]"
    rf"|(?P<name>{NAME}){_ROLE}:)(?: |$))?"
)
_ANY_LABEL = regex.compile(
    r"(?P<change>>>+ ?)?(?P<label>(?P<name>[^\s:>-][^\s:]{0,40}(?: [^\s:]{1,40}){0,5}):)(?: |$)"
)
_TURN = regex.compile(r":(?: ?$| \P{Ll})")  # a headline goes on in lower case
_CHANGE = regex.compile(r"(?<!\S)-?(?=>>)")
_NUMBERED = regex.compile(r"(?i)sp(?:k|eaker)[ _]?\w{1,3}")
_HEADINGS = frozenset(
    {"breaking", "breaking news", "correction", "date", "from", "note", "re", "source", "subject", "title"}
    | {"to", "topic", "transcript", "update", "warning", "datum", "quelle", "thema", "titel"}
    | {"also", "finally", "first", "listen", "look", "next", "remember", "second", "today", "tonight"}
)


def with_speakers(lines: list[Cue]) -> list[Cue]:
    """Take "Name:" off the front of lines. A name holds until the next one, or a captioner's `>>`.

    A `>>>`, which marks a new story, stays before the next words, unless they are the first.
    """
    lines = [part for line in lines for part in _split_at_changes(line)]
    labels = [_LABEL.match(line.text) for line in lines]
    if _is_meeting(lines):
        labels = [
            label if _name(label) else _ANY_LABEL.match(line.text) or label
            for line, label in zip(lines, labels, strict=True)
        ]
    names = [
        _name(label) if line.speaker is None else None for line, label in zip(lines, labels, strict=True)
    ]
    is_dialogue = _is_dialogue(lines, names)
    speaker, result, mark, has_begun = None, [], "", False
    for line, label, name in zip(lines, labels, names, strict=True):
        assert label  # every part of the pattern is optional
        if line.speaker and not line.text:  # a heading
            speaker, words_start = line.speaker, 0
        elif name and (is_dialogue or label["change"] or _NUMBERED.fullmatch(name)):
            speaker, words_start = name, label.end()
        else:
            speaker = None if label["change"] else speaker
            words_start = label.start("label") if label["label"] else label.end()
        if has_begun and (label["change"] or "").strip() == STORY_MARK:
            mark = f"{STORY_MARK} "
        if any(map(str.isalnum, words := line.text[words_start:])):
            words, mark, has_begun = mark + words, "", True
        result.append(Cue(words, line.start, line.end, line.speaker or speaker))
    return result


def _split_at_changes(line: Cue) -> list[Cue]:
    if ">>" not in line.text:
        return [line]
    return [replace(line, text=part.strip()) for part in _CHANGE.split(line.text) if part.strip()]


def _is_meeting(lines: list[Cue]) -> bool:
    """Whether nearly every timed line has a label. In Zoom, that is whatever its speaker typed as a name."""
    labelled = sum(line.start is not None and bool(_ANY_LABEL.match(line.text)) for line in lines)
    return labelled > 1 and 10 * labelled >= 9 * len(lines)


def _name(label: regex.Match[str] | None) -> str | None:
    name = label["name"] if label else None
    return None if name is None or name.lower() in _HEADINGS else name


def _is_dialogue(lines: list[Cue], names: list[str | None]) -> bool:
    """Tell speakers from a ticker's "Skelvane:" and the odd "Finally:". Speakers recur, or open a turn."""
    is_timed = any(line.start is not None for line in lines)
    found = [(name, line) for name, line in zip(names, lines, strict=True) if name]
    opens = next((bool(name) for name, line in zip(names, lines, strict=True) if line.text), False)
    if returns := len(found) - len({name for name, _ in found}):
        return opens or returns > 1 or 3 * len(found) >= len(names)
    return opens and all(
        _NUMBERED.fullmatch(name) or (is_timed and _TURN.search(line.text)) for name, line in found
    )
