"""Find the names in a text from its word vectors and its capitals, with no second encoder."""

import zlib
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import compress, pairwise
from typing import NamedTuple

import numpy as np
import regex
from numpy.typing import NDArray
from scipy.special import softmax

from perchcast.fitted import network
from perchcast.records import NameKind, SegmentName
from perchcast.text.frequencies import RARE, zipf_frequencies
from perchcast.text.splitting import word_spans
from perchcast.text.tokens import folded
from perchcast.vectors.model import ModelInfo
from perchcast.vectors.windows import SCALE, Ints

KINDS: tuple[NameKind | None, ...] = (None, "person", "place", "organisation")
MOST_NAMES, _MOST_WORDS = 30, 6  # of a segment, and of a name
_WORD = regex.compile(r"(?:\p{L}\.){2,}|[\p{L}\p{M}\p{N}]+")
_NUMBER = regex.compile(r"[ -]\d{1,3}(?![\w%]|[.,:]\d)")
_CONTEXT_SLOTS, _SHORT_WORD = 128, 4
_GAP_SLOTS, _LONGEST_GAP = 2048, 12
_LOWER_CASE = 2  # the column of `looks`; such a word, like "von", is judged as a part of the gap
_LETTER, _DIGITS = regex.compile(r"\b\p{Lu}\b"), regex.compile(r"\d+")
_OPENS_SENTENCE = regex.compile(r"""(?:^|[.!?:>]["'”’]?\s|["“])\s*$""")


class Span(NamedTuple):
    kind: NameKind
    start: int
    end: int


class Features(NamedTuple):
    """Of each content word. Its `looks` are its case and how common it is; `rows` hold these too."""

    rows: np.ndarray
    looks: np.ndarray
    starts: Ints
    ends: Ints


def features(text: str, starts: Ints, vectors: NDArray[np.int8], language: str) -> Features:
    """Case counts only in a text that has it."""
    written = [(found[0] if (found := _WORD.match(text, start)) else "x") for start in starts.tolist()]
    ends = starts + np.fromiter(map(len, written), np.int64, len(written))
    capital = np.fromiter((word[0].isupper() for word in written), bool, len(written))
    has_case = capital.any() and sum(map(str.isupper, written)) < len(written) / 2
    opens = np.zeros(len(starts), bool)
    for place in np.flatnonzero(capital & has_case).tolist():
        opens[place] = bool(_OPENS_SENTENCE.search(text[max(0, starts[place] - 4) : starts[place]]))
    zipf = zipf_frequencies(language)
    own = np.column_stack(
        [
            capital & ~opens & has_case,
            opens,
            ~capital & has_case,
            np.fromiter(map(str.isupper, written), bool, len(written)) & has_case,
            [(zipf.get(folded(word), RARE) - RARE) / 3 for word in written],
        ]
    )
    touches = np.r_[False, starts[1:] - ends[:-1] == 1][:, None]
    before, after = np.roll(own, 1, axis=0) * touches, np.roll(own * touches, -1, axis=0)
    shape = np.hstack([own, before, after, touches, np.roll(touches, -1)])
    beside = np.zeros((len(starts), 2, _CONTEXT_SLOTS), bool)
    for row, (start, end) in enumerate(zip(starts.tolist(), ends.tolist(), strict=True)):
        last, following = text[max(0, start - 12) : start].split()[-1:], text[end : end + 12].split()[:1]
        beside[row, 0, _context_slot(*last)] = beside[row, 1, _context_slot(*following)] = True
    parts = [vectors * np.float32(4 / SCALE), shape, beside.reshape(len(starts), -1)]
    return Features(np.hstack(parts, dtype=np.float32), own, starts, ends)


def _context_slot(word: str = "") -> int:
    """A short word beside a name tells its kind, as in "in Guinea" and "Quill said"."""
    return (
        zlib.crc32(word.lower().encode(errors="replace")) % _CONTEXT_SLOTS if len(word) <= _SHORT_WORD else 0
    )


def links(text: str, words: Features, logits: np.ndarray) -> tuple[list[tuple[int, int]], np.ndarray]:
    """Each word of a name with the end of what may go on with it, and the features by which that is judged.

    That is the next word of a name if it is near, or else a number.
    """
    (_, looks, starts, ends), found, rows, slots = words, [], [], []
    chances = softmax(logits, axis=1)
    known = np.hstack([chances, looks])
    for word, later in pairwise([*np.flatnonzero(chances[:, 0] < 0.5).tolist(), 0]):
        if (
            later
            and starts[later] - ends[word] <= _LONGEST_GAP
            and (later == word + 1 or not _NUMBER.match(text, ends[word]))
        ):
            end, following = ends[later], known[later]
            first = starts[word] if looks[word, _LOWER_CASE] else ends[word]
            gap = text[first : end if looks[later, _LOWER_CASE] else starts[later]]
        elif number := _NUMBER.match(text, ends[word]):
            gap, end, following = number[0], number.end(), np.zeros_like(known[word])
        else:
            continue
        found.append((word, int(end)))
        slot, general = _gap_features(gap)
        rows.append([*known[word], *following, chances[word] @ following[: len(KINDS)], *general])
        slots.append(slot)
    matrix = np.zeros((len(rows), (width := len(rows[0]) if rows else 0) + _GAP_SLOTS), np.float32)
    matrix[:, :width], matrix[range(len(rows)), width + np.array(slots, int)] = rows or 0, 1
    return found, matrix


@lru_cache(2**12)
def _gap_features(gap: str) -> tuple[int, list[float]]:
    """A hash of the whole gap, and what still speaks when that gap is new: its words and punctuation."""
    shape = regex.sub(r"\s+", " ", _DIGITS.sub("0", _LETTER.sub("X", gap)).lower().replace("’", "'"))
    slot, words = zlib.crc32(shape.encode()) % _GAP_SLOTS, _WORD.findall(shape)
    commonest = max((zipf_frequencies("en").get(each, RARE) for each in words), default=RARE)
    longest, signs = max(map(len, words), default=0), [sign in shape for sign in ".,-?'"]
    return slot, [shape == " ", len(words), longest / 3, commonest - RARE, *signs]


def spans(model: ModelInfo, text: str, starts: Ints, vectors: NDArray[np.int8], language: str) -> list[Span]:
    """`starts` place the content words in the text. Only the default encoders know names."""
    if not (fitted := model.fitted("names")) or not len(starts):
        return []
    ends = (words := features(text, starts, vectors, language)).ends
    chances = softmax(logits := network(fitted, np.float32).logits(words.rows), axis=1)
    candidates, rows = links(text, words, logits)
    linker = network("name_links", np.float32)
    joined = dict(compress(candidates, linker.logits(rows)[:, 0] > 0)) if candidates else {}
    runs: list[list[int]] = []
    for word in np.flatnonzero(chances[:, 0] < 0.5).tolist():
        if runs and joined.get(runs[-1][-1]) == ends[word] and len(runs[-1]) < _MOST_WORDS:
            runs[-1].append(word)
        else:
            runs.append([word])
    return [
        Span(
            KINDS[chances[run, 1:].sum(axis=0).argmax() + 1] or "person",
            int(starts[run[0]]),
            joined.get(run[-1], int(ends[run[-1]])) if len(run) < _MOST_WORDS else int(ends[run[-1]]),
        )
        for run in runs
    ]


def listed(text: str, found: Sequence[Span], edges: Sequence[int]) -> list[list[SegmentName]]:
    """The names of each segment, the commonest first. `edges` are the segments' first characters.

    A surname or a first name alone stands for the one person of that name whom the transcript names in full.
    """
    spelt = [_spelling(text[start:end]) for _, start, end in found]
    people: dict[str, set[str]] = {}
    for name in {
        name for name, span in zip(spelt, found, strict=True) if span.kind == "person" and " " in name
    }:
        for part in name.split()[:: len(name.split()) - 1]:
            people.setdefault(part, set()).add(name)
    counts: list[Counter[tuple[str, NameKind]]] = [Counter() for _ in edges]
    for name, span in zip(spelt, found, strict=True):
        meant = people.get(name, ()) if span.kind == "person" else ()
        counts[int(np.searchsorted(edges, span.start, "right")) - 1][
            min(meant) if len(meant) == 1 else name, span.kind
        ] += 1
    return [[SegmentName(*key, count) for key, count in own.most_common(MOST_NAMES)] for own in counts]


def _spelling(written: str) -> str:
    """With a capital on each word, where the text has no case."""
    name = " ".join(written.split())
    is_shouted = name.isupper() and max(map(len, word_spans(name)[0]), default=0) > 4
    return name.title().replace(" Of ", " of ") if name.islower() or is_shouted else name
