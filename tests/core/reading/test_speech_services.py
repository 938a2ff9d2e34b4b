import json

import pytest

WORDS = [("Rain", 0, 0.5, 1), ("fell", 0.5, 1, 1), ("Really", 2, 2.5, 2)]
PHRASES = [("Rain fell", 0, 1, 1), ("Really", 2, 2.5, 2)]


def google(word, start, end, **more):
    return {"word": word, "endTime": f"{end}s", **({"startTime": f"{start}s"} if start else {}), **more}


def results(*word_lists):
    return [{"alternatives": [{"transcript": "…", "words": words}]} for words in word_lists]


def duration(time):
    return {"seconds": str(int(time)), "nanos": int(time % 1 * 1e9)}


DOCUMENTS = {
    "deepgram": {
        "results": {
            "channels": results(
                *(
                    [
                        {"word": w.lower(), "punctuated_word": w, "start": s, "end": e, "speaker": who}
                        for w, s, e, who in channel
                    ]
                    for channel in (WORDS[2:], WORDS[:2])
                )
            )
        }
    },
    "google-1": {
        "response": {
            "results": results(
                [google(w, s, e) for w, s, e, _ in WORDS],
                [google(w, s, e, speakerTag=who) for w, s, e, who in WORDS],
            )
        }
    },
    "google-python": {
        "results": results(
            *(
                [
                    {
                        "word": w,
                        "start_time": duration(s),
                        "end_time": duration(e),
                        "speaker_tag": who * tagged,
                    }
                    for w, s, e, who in WORDS
                ]
                for tagged in (0, 1)
            )
        )
    },
    "google-2": {
        "results": {
            "gs://bucket/a.flac": {
                "transcript": {
                    "results": results(
                        *(
                            [
                                {
                                    "word": w,
                                    "startOffset": f"{s}s",
                                    "endOffset": f"{e}s",
                                    "speakerLabel": str(who),
                                }
                            ]
                            for w, s, e, who in WORDS
                        )
                    )
                }
            }
        }
    },
    "azure-batch": {
        "source": "https://audio.example/a.wav",
        "timestamp": "2026-05-05T10:00:00Z",
        "recognizedPhrases": [
            {
                "speaker": who,
                "offsetInTicks": s * 1e7,
                "durationInTicks": (e - s) * 1e7,
                "nBest": [{"display": w}],
            }
            for w, s, e, who in PHRASES
        ],
    },
    "azure-fast": {
        "combinedPhrases": [{"text": "…"}],
        "phrases": [
            {
                "speaker": who,
                "offsetMilliseconds": s * 1000,
                "durationMilliseconds": (e - s) * 1000,
                "text": w,
            }
            for w, s, e, who in PHRASES
        ],
    },
    "speechmatics": {
        "job": {"id": "x"},
        "results": [
            {"start_time": s, "end_time": e, "alternatives": [{"content": w, "speaker": str(who)}]}
            for w, s, e, who in WORDS
        ],
    },
    "speechmatics-2019": {
        "job": {"lang": "en"},
        "speakers": [{"name": str(who), "time": str(s)} for _, s, _, who in PHRASES],
        "words": [{"name": w, "time": str(s), "duration": str(e - s)} for w, s, e, _ in WORDS],
    },
    **{
        f"rev-{name}": {
            "segments": [],
            "monologues": [
                {
                    "speaker": turn[0][3],
                    name: [
                        piece
                        for w, s, e, _ in turn
                        for piece in ({"value": w, "ts": s, end: e}, {"value": " "}, {"value": "<inaudible>"})
                    ],
                }
                for turn in (WORDS[:2], WORDS[2:])
            ],
        }
        for name, end in (("elements", "end_ts"), ("spans", "endTs"))
    },
    "assemblyai-words": {
        "text": "Rain fell Really",
        "utterances": None,
        "words": [{"text": w, "start": s * 1000, "end": e * 1000, "speaker": who} for w, s, e, who in WORDS],
    },
}


@pytest.mark.parametrize("service", DOCUMENTS)
def test_a_service_gives_its_words_times_and_speakers_and_nothing_of_its_job(read_well, service):
    [transcript] = read_well("a.json", json.dumps(DOCUMENTS[service]))
    found = [(cue.text, cue.start, cue.end, int(cue.speaker)) for cue in transcript.cues]
    assert (found, transcript.time, transcript.source) == (PHRASES, None, None)


def test_google_without_the_times_of_words_gives_those_of_phrases(cues):
    phrases = [
        {"alternatives": [{"transcript": text}], "resultEndTime": end}
        for text, end in (("Rain fell.", "1.5s"), (" Roads shut.", "4s"))
    ]
    found = cues("a.json", json.dumps({"results": phrases}))
    assert found == [(0, 1.5, None, "Rain fell."), (1.5, 4, None, "Roads shut.")]


def test_openais_words_get_the_texts_punctuation_and_its_language_a_code(read_well):
    words = [
        {"word": w, "start": i, "end": i + 0.5} for i, w in enumerate(["Tŵr", "Eiffel", "10", "30", "Da"])
    ]
    document = {"language": "welsh", "text": "Tŵr-Eiffel, 10:30. Da!", "words": words}
    [transcript] = read_well("a.json", json.dumps(document))
    assert [(c.text, c.start, c.end) for c in transcript.cues] == [
        ("Tŵr-Eiffel, 10:30.", 0, 3.5),
        ("Da!", 4, 4.5),
    ]
    assert transcript.language == "cy"


@pytest.mark.parametrize(
    ("pieces", "whole"),
    [
        ([" The", " coast", "guard", " left", "."], [(0, 1, "The"), (1, 3, "coastguard"), (3, 5, "left.")]),
        (["雨です", "晴れです"], [(0, 1, "雨です"), (1, 2, "晴れです")]),
    ],
)
def test_whisper_cpps_pieces_become_words(cues, pieces, whole):
    listed = [
        {"timestamps": {"from": f"0:0{i}", "to": f"0:0{i + 1}"}, "text": p} for i, p in enumerate(pieces)
    ]
    assert [(s, e, text) for s, e, _, text in cues("a.json", json.dumps({"transcription": listed}))] == whole


@pytest.mark.parametrize(
    "extra", [{"words": 2}, {"words": ["a"]}, {"job": "x", "results": [{"score": 1}]}, {"response": "fine"}]
)
def test_a_message_whose_fields_are_only_named_like_a_services_stays_as_written(read_well, extra):
    [transcript] = read_well("a.jsonl", json.dumps({"text": " a &amp; b"} | extra))
    assert (transcript.text, json.loads(bytes(transcript.meta))) == (" a &amp; b", extra)


def test_a_word_that_lacks_a_speaker_or_a_text_costs_no_other(cues):
    words = [google("Rain", 1, 2), google(None, 2, 3, speakerTag=1), google("fell", 3, 4, speakerTag=1.0)]
    found = cues("a.json", json.dumps({"results": results(words)}))
    assert found == [(1, 2, None, "Rain"), (3, 4, "1", "fell")]
