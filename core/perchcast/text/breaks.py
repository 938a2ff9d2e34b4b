"""Where the form of a text suggests a new subject: punctuation, cue phrases, pauses and speakers."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from perchcast.text.cleaning import Cleaned
from perchcast.text.lexicon import word_lists
from perchcast.text.splitting import Positions, sentence_starts
from perchcast.text.transcript import Cue

MIN_TEXT_LENGTH = 120
"""A text with fewer content words is cut only at a story mark. The longest item of AG News has 115."""

# How many times likelier a cut is at each kind of place than within a sentence. Values with no other reason
# come from `benchmarks.quality.segments --tuning`.
SENTENCE_ODDS = 200
LINE_ODDS = 3  # a guess: a speaker may end there, or the line was only full
# These multiply the odds of the place where they stand.
TRANSITION_FACTOR = 30
CONTINUATION_FACTOR = 0.2
SPEAKER_FACTOR = 3  # a guess: a presenter opens each item, but speakers also change within one
PAUSE_FACTOR = 2  # for each second of a pause, up to the longest
LONGEST_PAUSE = 4.0
USUAL_PAUSE = 1.0  # seconds of breath, which say nothing

_LINE_END = re.compile(r"\n\s*")
_SPACE = re.compile(r"\s{1,20}")
_SPEAKER_MARK = re.compile(r"(?<!>)>>")  # in North American captions; a third sign marks a new story
STORY_MARK = ">>>"
_STORY_MARK = re.compile(rf"(?<!>){STORY_MARK}(?!>)")
_QUOTING_CHARACTERS = 100  # marks that are closer together quote an e-mail, line by line

_LEAD_IN = r"(?:(?:and|but|so|well),?\s)?"


class Breaks(NamedTuple):
    """Places in a cleaned text, in order, and the odds of a cut at each: infinite where it is certain."""

    places: Positions
    odds: NDArray[np.float64]


def stays_whole(text: str, words: int) -> bool:
    """Whether a text with this many content words needs no look at its breaks."""
    return words < MIN_TEXT_LENGTH and STORY_MARK not in text


def find_breaks(cleaned: Cleaned, cues: list[Cue], language: str) -> Breaks:
    """Every place at which a cut is likelier than within a sentence."""
    text = cleaned.text
    odds = {match.end(): float(LINE_ODDS) for match in _LINE_END.finditer(text)}
    sentences, lists = set(sentence_starts(text)), word_lists(language)
    odds.update(dict.fromkeys(sentences, SENTENCE_ODDS))
    # A preview is a certain cut, but only at a sentence's start: "the worst is still to come" opens nothing.
    cue_phrases = {
        match.start(): factor if match.start() in sentences else TRANSITION_FACTOR
        for listed, factor in ((lists.transitions, TRANSITION_FACTOR), (lists.previews, np.inf))
        for match in any_phrase(tuple(listed), _LEAD_IN).finditer(text)
    }
    continuation = any_phrase(tuple(lists.continuations))
    factors = [
        *cue_phrases.items(),
        *(
            (place, CONTINUATION_FACTOR)
            for place in sentences - cue_phrases.keys()
            if continuation.match(text, place)
        ),
        *((match.start(), SPEAKER_FACTOR) for match in _SPEAKER_MARK.finditer(text)),
        *((place, np.inf) for place in _story_marks(text)),
        *dict(_cue_factors(cleaned, cues)).items(),
    ]
    for place, factor in factors:
        odds[place] = odds.get(place, 1) * factor
    places = sorted(odds)
    return Breaks(np.array(places, np.int64), np.array([odds[place] for place in places], np.float64))


@cache
def any_phrase(listed: tuple[str, ...], before: str = "") -> re.Pattern[str]:
    """A pattern for any of the phrases. With none, it matches nothing."""
    phrases = (phrase.replace(" ", r"\s").replace("'", "['’]?") for phrase in listed or ["(?!)"])
    return re.compile(rf"\b{before}(?:{'|'.join(phrases)})\b", re.IGNORECASE)


def _story_marks(text: str) -> Positions:
    marks = np.array([match.start() for match in _STORY_MARK.finditer(text)], np.int64)
    apart = np.diff(marks, prepend=-np.inf, append=np.inf) > _QUOTING_CHARACTERS
    return marks[apart[:-1] & apart[1:]]


def _cue_factors(cleaned: Cleaned, cues: list[Cue]) -> Iterator[tuple[int, float]]:
    """What a pause before a cue, and a change of speaker, add to the odds at its start."""
    starts = np.cumsum([0, *(len(cue.text) + 1 for cue in cues)])[:-1]
    spoken = [(start, cue) for start, cue in zip(starts, cues, strict=True) if cue.text.strip()]
    if len(spoken) < 2:
        return
    places = np.searchsorted(cleaned.origin, [start for start, _ in spoken[1:]]).tolist()
    pauses = np.clip(_pauses([cue for _, cue in spoken]) - USUAL_PAUSE, 0, LONGEST_PAUSE)
    speaker = spoken[0][1].speaker
    for place, pause, (_, cue) in zip(places, pauses, spoken[1:], strict=True):
        changed = cue.speaker not in (None, speaker)
        speaker = cue.speaker or speaker
        if changed or pause:
            yield _after_space(cleaned.text, place), PAUSE_FACTOR**pause * (SPEAKER_FACTOR if changed else 1)


def _pauses(cues: list[Cue]) -> NDArray[np.float64]:
    """The seconds before each further cue that the previous one's words do not account for.

    Ends cannot tell: Whisper and live captions stretch each cue to the start of the next.
    """
    seconds = np.diff(np.array([cue.start for cue in cues], np.float64))
    characters = np.array([len(cue.text) + 1 for cue in cues[:-1]])
    if not (timed := seconds > 0).any():
        return np.zeros(len(seconds))
    pace = np.median(seconds[timed] / characters[timed])
    return np.where(timed, seconds - pace * characters, 0)


def _after_space(text: str, place: int) -> int:
    match = _SPACE.match(text, place)
    return match.end() if match else place
