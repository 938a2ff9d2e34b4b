"""The JSON of speech recognisers and podcast hosts, recast as a row with `cues`."""

from collections.abc import Iterator
from typing import Any

from perchcast.errors import Unusable
from perchcast.reading.cue_times import seconds
from perchcast.reading.fields import Row
from perchcast.reading.rows import cue_of, in_seconds, is_cue
from perchcast.text.transcript import Cue

# Whisper, WhisperX and Podcast Index; whisper.cpp; the transformers pipeline; AssemblyAI.
_CUE_LISTS = ("segments", "transcription", "chunks", "utterances")
_SAME_WORDS_AGAIN = ("text", "words", "word_segments", "results", "speaker_embeddings")
_LANGUAGE_CODES = {"english": "en", "german": "de", "french": "fr", "spanish": "es", "japanese": "ja"}
_MOST_WORDS_IN_CUE = 30  # about twelve seconds


def as_recognised(document: Row) -> Row | None:
    """The document as a row with `cues`, or None if no recogniser wrote it."""
    results = document.get("results")
    if isinstance(results, dict) and ("items" in results or "transcripts" in results):
        try:
            return _row(document | {"language": results.get("language_code")}, "results", _aws_cues(results))
        except (LookupError, TypeError, AttributeError):
            raise Unusable("invalid_field", "`results` is not as AWS Transcribe writes it") from None
    for name in _CUE_LISTS:
        if isinstance(listed := document.get(name), list):
            segments = [_with_plain_times(segment) for segment in listed if isinstance(segment, dict)]
            if any(map(is_cue, segments)) or not (listed or document.get("text")):
                return _row(document, name, in_seconds(list(map(cue_of, segments)), segments))
    return None


def _row(document: Row, cue_list: str, cues: list[Cue]) -> Row:
    row = {name: value for name, value in document.items() if name not in (cue_list, *_SAME_WORDS_AGAIN)}
    if isinstance(language := row.get("language"), str):  # OpenAI's API writes "english"
        row["language"] = _LANGUAGE_CODES.get(language.lower(), language.lower().partition("-")[0])
    return row | {"cues": cues}


def _with_plain_times(segment: Row) -> Row:
    match segment:
        case {"timestamp": [start, end]} | {"timestamps": {"from": start, "to": end}}:
            return segment | {"start": start, "end": end}
    return segment


def _aws_cues(results: Row) -> list[Cue]:
    """A cue for each sentence. AWS lists single words and punctuation marks."""
    if not results.get("items"):
        return [Cue(str(part["transcript"])) for part in results.get("transcripts", ())]
    cues: list[Cue] = []
    words, ended = 0, True
    for word, is_punctuation in _aws_items(results):
        if is_punctuation and cues:
            cues[-1].text += word.text
            ended = ended or word.text in ".?!。"
        elif ended or word.speaker != cues[-1].speaker or words == _MOST_WORDS_IN_CUE:
            cues.append(word)
            words, ended = 1, False
        else:
            cues[-1].text += " " + word.text
            cues[-1].end = word.end
            words += 1
    return cues


def _aws_items(results: Row) -> Iterator[tuple[Cue, bool]]:
    turns: list[Any] = (results.get("speaker_labels") or {}).get("segments") or []
    speakers = {item["start_time"]: turn["speaker_label"] for turn in turns for item in turn.get("items", ())}
    for item in results["items"]:
        start = item.get("start_time")
        speaker = item.get("speaker_label") or speakers.get(start) or item.get("channel_label")
        content = item["alternatives"][0]["content"]
        word = Cue(str(content), seconds(start), seconds(item.get("end_time")), speaker and str(speaker))
        yield word, item.get("type") == "punctuation"
