"""The JSON of speech recognisers and podcast hosts, recast as a row with `cues`."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from operator import itemgetter
from typing import Any, NamedTuple

from perchcast.errors import Unusable
from perchcast.reading.cue_times import seconds
from perchcast.reading.fields import Row
from perchcast.reading.rows import cue_of, is_cue
from perchcast.reading.spoken_words import require_size
from perchcast.text.splitting import UNSPACED_RUN
from perchcast.text.transcript import Cue


class _Shape(NamedTuple):
    """Where a service puts what, as JMESPath expressions."""

    name: str
    keys: tuple[str, ...]
    """A document has one of these, which spares other JSON the search."""
    runs: str
    """Lists of words or phrases. No cue spans two lists, as they may be channels or turns."""
    # In a word or phrase:
    text: str = "text"
    start: str = "start"
    end: str = "end"
    duration: str = "`null`"
    speaker: str = "speaker"
    # In the document:
    turns: str = "`[]`"
    """Each turn's start and speaker, for words that name none."""
    language: str = "language"
    per_second: int | None = 1
    """The times' unit, or None if only the pace of speech tells."""
    misleading: tuple[str, ...] = ()
    """Fields that are named like ours, but tell of the job and not of the broadcast."""


# Google's results may be wrapped in an operation or a batch, and its Python client writes snake_case.
_GOOGLE = "(not_null(response, @) | not_null((results.*)[].transcript.results[], results))"
_GOOGLE_SPEAKER = "speakerLabel || speaker_label || speakerTag || speaker_tag"
_GOOGLE_LANGUAGE = f"{_GOOGLE}[0] | languageCode || language_code"
_SHAPES = (
    _Shape(
        "AWS Transcribe",
        keys=("results",),
        runs="[results.items]",
        text="alternatives[0].content",
        start="start_time",
        end="end_time",
        speaker="speaker_label || channel_label",
        turns="results.speaker_labels.segments[?items].[items[0].start_time, speaker_label]",
        language="results.language_code",
    ),
    _Shape("AWS Transcribe", keys=("results",), runs="results.transcripts[].[@]", text="transcript"),
    _Shape(
        "Deepgram",
        keys=("results",),
        runs="results.channels[*].alternatives[0].words",
        text="punctuated_word || word",
        language="results.channels[0].detected_language",
    ),
    _Shape(
        "Speechmatics",
        keys=("results",),
        runs="[results[?alternatives[0].content]]",
        text="alternatives[0].content",
        start="start_time",
        end="end_time",
        speaker="alternatives[?speaker != 'UU'].speaker | [0]",  # UU is nobody known
        language="results[0].alternatives[0].language",
    ),
    _Shape(
        "Speechmatics",  # until 2019
        keys=("job",),
        runs="[words[?name]]",
        text="name",
        start="time",
        duration="duration",
        turns="speakers[].[time, name]",
        language="job.lang",
    ),
    _Shape(
        "Google Speech-to-Text",
        keys=("results", "response"),
        # With speakers, version 1 lists all the words again in its last result, and only there names them.
        runs=f"[{_GOOGLE}[].alternatives[0]"
        f" | [?words[?({_GOOGLE_SPEAKER} || `0`) != `0`]] || @ | [].words[]]",
        text="word",
        start="startTime || startOffset || start_time || start_offset",
        end="endTime || endOffset || end_time || end_offset",
        speaker=_GOOGLE_SPEAKER,
        language=_GOOGLE_LANGUAGE,
    ),
    _Shape(
        "Google Speech-to-Text",  # without the times of words
        keys=("results", "response"),
        runs=f"[{_GOOGLE}[?alternatives[0].transcript]]",
        text="alternatives[0].transcript",
        end="resultEndTime || resultEndOffset || result_end_time || result_end_offset",
        language=_GOOGLE_LANGUAGE,
    ),
    _Shape(
        "Azure batch transcription",
        keys=("recognizedPhrases",),
        runs="recognizedPhrases[?nBest].[@]",
        text="nBest[0].display",
        start="offsetInTicks",
        duration="durationInTicks",
        per_second=10**7,
        language="recognizedPhrases[0].locale",
        misleading=("source", "timestamp"),
    ),
    _Shape(
        "Azure fast transcription",
        keys=("combinedPhrases",),
        runs="phrases[*].[@]",
        start="offsetMilliseconds || offset",
        duration="durationMilliseconds || duration",
        per_second=1000,
        language="phrases[0].locale",
    ),
    _Shape(
        "Rev",
        keys=("monologues",),
        runs="monologues[*].not_null(elements, spans)",  # its API, and its editor
        text="value",
        start="ts",
        end="end_ts || endTs",
        turns="monologues[*].[(elements || spans)[].ts | [0], speaker_name || speaker]",
        misleading=("id",),
    ),
    _Shape(
        "OpenAI",  # and AssemblyAI and ElevenLabs, which list words alike
        keys=("words",),
        runs="[words[?word || text]][?[?start]]",
        text="word || text",
        speaker="speaker || speaker_id",
        per_second=None,
    ),
)
# Whisper, WhisperX and Podcast Index; whisper.cpp; the transformers pipeline; AssemblyAI.
_CUE_LISTS = ("segments", "transcription", "chunks", "utterances")
# Azure and Rev leave these empty for a silent recording. Deepgram and Speechmatics describe the job too.
_SILENT_LISTS, _JOB_KEYS = ("recognizedPhrases", "phrases", "monologues"), {"job", "metadata"}
_SAME_WORDS_AGAIN = ("text", "words", "word_segments", "results", "speaker_embeddings")
_SHAPE_KEYS = frozenset(key for shape in _SHAPES for key in shape.keys)
_MARKS = re.compile(r"[.,?!;:…。、，？！،؟।]+")
_SENTENCE_ENDS = tuple(".?!。")
_NOTE = re.compile(r"<\w+>")  # Rev's <inaudible> and <laugh>
_MOST_WORDS_IN_CUE = 30  # about twelve seconds
_LONGEST_SKIP = 200  # characters of the text between two listed words


def as_recognised(document: Row) -> Row | None:
    """The document as a row with `cues`, or None if no recogniser wrote it."""
    lists = {name: listed for name in _CUE_LISTS if isinstance(listed := document.get(name), list)}
    for name, listed in lists.items():
        segments = [_with_plain_times(segment) for segment in listed if isinstance(segment, dict)]
        if any(map(is_cue, segments)):
            cues = list(map(cue_of, segments))
            return _row(document, name, _whole_words(cues) if name == "transcription" else cues)
    for shape in _SHAPES if not _SHAPE_KEYS.isdisjoint(document) else ():
        if any(key in document for key in shape.keys) and (row := _shaped(document, shape)):
            return row
    silent = [name for name, listed in lists.items() if not (listed or document.get("text"))]
    silent += [name for name in _SILENT_LISTS if document.get(name) == []]
    if document.get("results") in ([], None) or isinstance(document["results"], dict):
        silent += ["results"] * ("results" in document and not _JOB_KEYS.isdisjoint(document))
    if not silent or (silent[0] not in lists and document.get("text")):
        return None
    return _row(document if silent[0] in lists else {}, silent[0], [])


def _row(document: Row, cue_list: str, cues: list[Cue]) -> Row:
    row = {name: value for name, value in document.items() if name not in (cue_list, *_SAME_WORDS_AGAIN)}
    if isinstance(language := row.get("language"), str):
        row["language"] = language.lower().partition("-")[0]
    return row | {"cues": cues}


def _with_plain_times(segment: Row) -> Row:
    match segment:
        case {"timestamp": [start, end]} | {"timestamps": {"from": start, "to": end}}:
            return segment | {"start": start, "end": end}
    return segment


def _whole_words(cues: list[Cue]) -> list[Cue]:
    """whisper.cpp may cut inside a word. In a script with spaces, a piece without one continues the last."""
    if 2 * sum(cue.text[:1].isspace() for cue in cues) < sum(bool(cue.text) for cue in cues):
        return cues
    joined: list[Cue] = []
    for cue in cues:
        if joined and cue.text[:1].strip() and len(joined[-1].text) < _LONGEST_SKIP:
            joined[-1].text += cue.text
            joined[-1].end = cue.end
        elif cue.text:
            joined.append(cue)
    return joined


def _shaped(document: Row, shape: _Shape) -> Row | None:
    from jmespath import search

    try:
        runs = [run for run in search(shape.runs, document) or () if run and isinstance(run, list)]
        if not runs:
            return None
        require_size(0, sum(map(len, runs)) // 2)  # Rev lists the spaces too
        turns = [(seconds(at), who) for at, who in search(shape.turns, document) or () if at is not None]
        turns.sort(key=itemgetter(0))
        fields = f"[*].[{shape.text}, {shape.speaker}, {shape.start}, {shape.end}, {shape.duration}]"
        written = document.get("text") if len(runs) == 1 else None
        found = [search(fields, run) for run in runs]
        if all(text is None for items in found for text, *_ in items):
            raise ValueError("no item has its text where it belongs")
        cues = []
        for items in found:
            cues += _sentences(list(_words(items, shape.per_second or 1, turns)), written)
    except (ValueError, TypeError, AttributeError, ArithmeticError):
        raise Unusable("invalid_field", f"this is not as {shape.name} writes it") from None
    if len(runs) > 1 and all(cue.start is not None for cue in cues):
        cues.sort(key=lambda cue: cue.start or 0)  # channels are listed one after the other
        pairs = zip([None, *cues], cues, strict=False)  # and a mono recording may be on both
        cues = [cue for last, cue in pairs if not last or (last.text, last.start) != (cue.text, cue.start)]
    # A service's other lists and objects say the words again. Beside a `text`, they may be the user's.
    kept = {
        name: value
        for name, value in document.items()
        if name not in shape.misleading and (written or not isinstance(value, dict | list))
    }
    language = search(shape.language, document)
    return _row(kept | ({"language": language} if language else {}), "", cues)


def _words(items: list[Any], per_second: int, turns: list[tuple[Any, Any]]) -> Iterator[Cue]:
    last_end = 0.0
    for text, speaker, *times in items:
        start, end, duration = (_seconds(time, per_second) for time in times)
        if start is None and end is not None:  # Google leaves out a zero, and gives a phrase only its end
            start = last_end
        if start is not None and duration is not None:
            end = round(start + duration, 6)
        last_end = end or last_end
        if speaker is None and turns:
            speaker = turns[
                max(bisect_right(turns, last_end if start is None else start, key=itemgetter(0)) - 1, 0)
            ][1]
        if text and text.strip() and not _NOTE.fullmatch(text):
            yield Cue(text.strip(), start, end, None if speaker is None else str(speaker).removesuffix(".0"))


def _seconds(time: Any, per_second: int) -> float | None:
    if isinstance(time, dict):  # Google's Duration
        return round(int(time.get("seconds", 0)) + int(time.get("nanos", 0)) / 1e9, 6)
    return seconds(time) if per_second == 1 or time is None else round(float(time) / per_second, 6)


def _sentences(words: list[Cue], written: object) -> list[Cue]:
    """A cue for each sentence of a speaker. Where marks are listed on their own, "Dr." ends none."""
    has_marks = any(_MARKS.fullmatch(word.text) for word in words)
    if isinstance(written, str) and written.strip() and not has_marks:
        words = _as_written(words, written)
    else:
        for word in words:
            is_spaced = not (_MARKS.fullmatch(word.text) or UNSPACED_RUN.match(word.text))
            word.text = " " * is_spaced + word.text
    cues: list[Cue] = []
    count, ended = 0, True
    for word in words:
        is_mark = bool(_MARKS.fullmatch(word.text))
        if is_mark and cues:
            cues[-1].text += word.text
        elif ended or word.speaker != cues[-1].speaker or count >= _MOST_WORDS_IN_CUE:
            cues.append(word)
            count, ended = len(word.text.split()), False
        else:
            cues[-1].text += word.text
            cues[-1].end = cues[-1].end if word.end is None else word.end
            count += len(word.text.split())
        ended = ended or (is_mark == has_marks and word.text.rstrip().endswith(_SENTENCE_ENDS))
    return cues


def _as_written(words: list[Cue], text: str) -> list[Cue]:
    """Deal a text out to its timed words, since OpenAI lists them without punctuation."""
    found, starts, position = [], [], 0
    for word in words:
        if (start := text.find(word.text, position, position + _LONGEST_SKIP)) >= 0:
            found.append(word)
            starts.append(start)
            position = start + len(word.text)
    if 2 * len(found) <= len(words):
        return [Cue(text, words[0].start, words[-1].end)] if words else []
    for word, start, end in zip(found, [0, *starts[1:]], [*starts[1:], len(text)], strict=True):
        word.text = text[start:end]
    return found
