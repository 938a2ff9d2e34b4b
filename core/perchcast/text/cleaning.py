"""Take out what nobody said: markup, entities, stage notes and a recogniser's loops."""

import html
import re
from collections.abc import Iterable
from dataclasses import dataclass
from html.entities import html5

import numpy as np
from numpy.typing import NDArray

from perchcast.text.lexicon import in_any_language
from perchcast.text.splitting import Positions, word_spans

_INLINE_TAGS = "b|em|font|i|ruby|span|strong|u"
_OTHER_TAGS = "a|blockquote|br|div|h[1-6]|hr|img|li|ol|p|s|sub|sup|ul"
_NOTES = "|".join(in_any_language("sounds"))
_INVISIBLE = r"\xad\u034f\u061c\u180e\u200b\u200e\u200f\u202a-\u202e\u2060-\u2064\u2066-\u2069\ufeff"
_ANY_INVISIBLE = re.compile(f"[{_INVISIBLE}]")
_OPEN, _CLOSE = "(?:<|&lt;)/?", " ?/?(?:>|&gt;)"
_ATTRIBUTES = r"(?: [a-z-]{1,20} ?=[^<>]{0,300}?)?"  # with `=`, or "a <b and c> d" would lose words
# The look-ahead spares most characters the alternatives, which makes the search several times faster.
_NOISE = re.compile(
    rf"(?=[&<{{(\[*\\#♪♫{_INVISIBLE}])(?:"
    rf"(?P<inline>{_OPEN}(?:{_INLINE_TAGS}){_ATTRIBUTES}{_CLOSE}|</?[biuc](?:\.[\w.-]{{1,99}})?>"
    r"|<r[tp]>[^<>]{0,99}(?:</r[tp]>)?|<[0-9]{1,4}:[0-9:.]{1,12}>|\{\\[^{}]{1,60}\}"
    rf"|[{_INVISIBLE}])"
    rf"|{_OPEN}(?:{_OTHER_TAGS}){_ATTRIBUTES}{_CLOSE}|</?(?:v|lang)(?:[ .][^<>]{{0,99}})?>"
    r"|(?P<entity>&(?:amp;)?(?:[a-z][a-z0-9]{1,30}|#[0-9]{1,7}|#x[0-9a-f]{1,6});|#[0-9]{2,4};)"
    rf"|\\?[(\[*] ?(?:[a-z]{{1,15}} ){{0,2}}(?:{_NOTES})(?: [a-z0-9:]{{1,15}}){{0,2}}[.!]? ?\\?[)\]*]"
    r"|[♪♫]+)",
    re.IGNORECASE,
)
_HESITATION = r"(?:a++h++|[uä]++h++m*+|u++m++|e++r++m*+|h++m++|m++h?m*+|o++h++)\b"
_NO_SPEECH = re.compile(rf"(?:\[[^\[\]]{{1,60}}\]|\([^()]{{1,60}}\)|{_HESITATION}|\W)*+", re.IGNORECASE)
# The first kind are fillers wherever they stand, or lose little if not. The second only between commas.
_FILLER = re.compile(
    r"(?:, |\b)(?=[abeiklrsuy])(?:(?:you know|i mean|basically|literally|sozusagen)\b(?!['’]),? ?"
    r"|(?<=, )(?:actually|erm|kind of|like|right|sort of|uh|um), )",
    re.IGNORECASE,
)
# People repeat themselves two or three times; recognisers do it dozens of times.
_LOOP_REPEATS = 4
_LOOP_TOKENS = 12
_LONGEST_PHRASE = 40


@dataclass(frozen=True)
class Cleaned:
    """Clean text, with the way back to the original."""

    text: str
    origin: Positions
    """For each character, and for the end, its position in the original."""


def clean(text: str) -> Cleaned:
    """Remove markup and loops."""
    plain = _edit(text, ((*match.span(), _replacement(match)) for match in _NOISE.finditer(text)))
    once = _edit(plain.text, ((start, end, "") for start, end in loops(plain.text)))
    return Cleaned(once.text, plain.origin[once.origin])


def without_fillers(cleaned: Cleaned) -> Cleaned:
    """For the encoder. A speaker's habit colours the vectors of all words near it, and can form a topic."""
    fluent = _edit(
        cleaned.text,
        ((*match.span(), " " * match[0].startswith(",")) for match in _FILLER.finditer(cleaned.text)),
    )
    return Cleaned(fluent.text, cleaned.origin[fluent.origin]) if fluent.text.strip(" .,!?") else cleaned


def without_markup(text: str) -> str:
    """The first half of `clean`, for callers that need no positions."""
    return _NOISE.sub(_replacement, text)


def has_speech(text: str) -> bool:
    """Whether a text is more than notes in brackets, such as "[door slams]", and sounds of hesitation."""
    return not _NO_SPEECH.fullmatch(text)


def unmarked(text: str) -> tuple[str, Positions, Positions] | None:
    """`without_markup`, with each character's start and end in the original. None if there is no markup."""
    if not (edits := [(*match.span(), _replacement(match)) for match in _NOISE.finditer(text)]):
        return None
    plain, ends = _edit(text, edits), np.arange(1, len(text) + 2)
    ends[[start for start, _, _ in edits]] = [end for _, end, _ in edits]
    return plain.text, plain.origin, ends[plain.origin]


def loops(text: str) -> list[tuple[int, int]]:
    """The character ranges, in order, in which a phrase only repeats what stands just before."""
    tokens, _, ends = word_spans(text)
    keys = np.fromiter(map(hash, map(str.lower, tokens)), np.int64, len(tokens))
    longest = min(_LONGEST_PHRASE, len(keys) // _LOOP_REPEATS)
    if not longest or 2 * (len(keys) - len(np.unique(keys))) < _LOOP_TOKENS:
        return []
    repeated = np.zeros(len(keys), bool)
    for period in range(1, longest + 1):
        same = keys[period:] == keys[:-period]
        needed = max(_LOOP_TOKENS - period, (_LOOP_REPEATS - 1) * period)
        if np.count_nonzero(same) >= needed:
            runs = _runs(same)
            for first, last in runs[runs[:, 1] - runs[:, 0] >= needed]:
                # Whole repeats only: the next sentence may begin as the phrase does.
                repeated[first + period : last + period - (last - first) % period] = True
    return [(int(ends[first - 1]), int(ends[last - 1])) for first, last in _runs(repeated)]


def _runs(flags: NDArray[np.bool_]) -> Positions:
    return np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)


def _replacement(match: re.Match[str]) -> str:
    if not (entity := match["entity"]):
        return "" if match["inline"] else " "
    name = entity.removeprefix("&").removeprefix("amp;") or "amp;"  # feeds escape twice, or lose the &
    character = html.unescape("&" + name) if name[0] == "#" else html5.get(name, entity.replace("&amp;", "&"))
    return _ANY_INVISIBLE.sub("", character.replace("\xa0", " "))


def _edit(text: str, edits: Iterable[tuple[int, int, str]]) -> Cleaned:
    pieces, origins, position = [], [], 0
    for start, end, replacement in edits:
        pieces += [text[position:start], replacement]
        origins += [np.arange(position, start), np.full(len(replacement), start)]
        position = end
    pieces.append(text[position:])
    origins.append(np.arange(position, len(text) + 1))
    return Cleaned("".join(pieces), np.concatenate(origins))
