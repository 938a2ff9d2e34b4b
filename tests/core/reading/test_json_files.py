import json

import pytest


def test_a_message_stays_as_written_so_that_positions_count_into_it(read_well):
    [transcript] = read_well(
        "a.jsonl", '{"id": 7, "text": " a &amp; b", "meta": {"n": 1.10}, "label": "x"}\n'
    )
    assert (transcript.id, transcript.text, bytes(transcript.meta)) == (
        "7",
        " a &amp; b",
        b'{"n":1.10,"label":"x"}',
    )


def test_extra_fields_go_to_meta(read_well):
    [transcript] = read_well("a.jsonl", '{"text": "a", "lang": "de", "segments": [3], "score": NaN}\n')
    assert (transcript.language, json.loads(bytes(transcript.meta))) == (
        "de",
        {"segments": [3], "score": None},
    )


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b'{"text": "cut', "broken JSON"),
        (b'{"text": "caf\xe9"}', "--encoding"),
        (b'{"text": "\\ud800"}', "surrogate"),
        (b'{"text": 5}', "must be a string"),
        (b'{"said": "a"}', "--text-column"),
        (b'{"text": "a", "time": "soon"}', "not a full date"),
        (b'{"text": "a", "date": 2026}', "not a full date"),
        (b'{"cues": ["a"]}', "must be an object"),
        (b'{"text": "a", "x": ' + b"[" * 100_000 + b"}", "nested"),
        (b'{"text": "' + b"a " * 300_001 + b'"}', "words"),
        (b"5", "expected a JSON object"),
    ],
    ids=range(11),
)
@pytest.mark.parametrize("position", [0, 1])
def test_a_bad_line_is_named_and_the_rest_go_through(read, line, cause, position):
    lines = [b'{"text": "one"}', b'{"text": "two"}']
    lines.insert(position, line)
    transcripts, [problem] = read("a.jsonl", b"\n".join(lines))
    assert [t.text for t in transcripts] == ["one", "two"]
    assert problem.line == position + 1 and cause in problem.message


def test_broken_first_lines_do_not_spoil_the_file(read):
    transcripts, problems = read("a.jsonl", '{"cues": [\n{"text": "cut\n{"text": "whole"}\n')
    assert ([t.text for t in transcripts], [problem.line for problem in problems]) == (["whole"], [1, 2])


ITEMS = [{"id": "a", "text": "one", "meta": {"k": [1]}}, {"id": "b", "text": "two"}]


@pytest.mark.parametrize(
    "saved",
    [
        json.dumps(ITEMS),
        json.dumps(ITEMS, indent=2),
        json.dumps({"count": 2, "data": ITEMS}, indent=2),
        "\n".join(json.dumps(item, indent=2) for item in ITEMS),
    ],
)
def test_arrays_and_indented_documents_give_a_transcript_for_each_item(read_well, saved):
    found = [(t.id, t.text, bytes(t.meta)) for t in read_well("a.json", saved)]
    assert found == [("a", "one", b'{"k":[1]}'), ("b", "two", b"null")]


def test_a_bad_item_is_named_by_its_position(read):
    transcripts, [problem] = read("a.json", '["one", null, {"text": "two"}]')
    assert [t.text for t in transcripts] == ["one", "two"]
    assert problem.message.startswith("item 2:")


@pytest.mark.parametrize(
    "document",
    [
        {
            "text": " Hi all",
            "segments": [{"id": 0, "start": 1, "end": 2.5, "text": " Hi all"}, {"text": None}],
        },
        {"version": "1.0.0", "segments": [{"startTime": 1, "endTime": 2.5, "body": "Hi all"}]},
        {"transcription": [{"timestamps": {"from": "00:00:01,000", "to": "00:00:02,500"}, "text": "Hi all"}]},
        {"text": "Hi all", "chunks": [{"timestamp": [1, 2.5], "text": "Hi all"}]},
        {"text": "Hi all", "utterances": [{"start": 1000, "end": 2500, "text": "Hi all"}]},
        [{"start": 1, "duration": 1.5, "text": "Hi all"}],
    ],
    ids=["whisper", "podcast-index", "whisper.cpp", "transformers", "assemblyai", "array"],
)
def test_recognisers_give_timed_cues(cues, document):
    assert cues("a.json", json.dumps(document)) == [(1, 2.5, None, "Hi all")]


def test_whisperx_keeps_speakers_and_language_but_not_its_word_list(read_well):
    segment = {"start": 0, "end": 1, "text": "Hallo", "speaker": "SPEAKER_01", "avg_logprob": float("nan")}
    document = {"segments": [segment], "word_segments": [{"word": "Hallo"}], "language": "german"}
    [transcript] = read_well("a.json", json.dumps(document))
    assert (transcript.cues[0].speaker, transcript.language, bytes(transcript.meta)) == (
        "SPEAKER_01",
        "de",
        b"null",
    )


def test_lines_that_are_cues_make_one_transcript(cues):
    lines = '{"start": 0, "end": 1, "text": "a"}\n{"start": 1, "end": 2, "text": "b"}\n'
    assert cues("a.jsonl", lines) == [(0, 1, None, "a"), (1, 2, None, "b")]


def test_aws_words_become_sentences_with_speakers(cues):
    def word(content, start):
        return {"start_time": f"{start}.0", "end_time": f"{start}.5", "alternatives": [{"content": content}]}

    stop = {"type": "punctuation", "alternatives": [{"content": "."}]}
    turn = {"speaker_label": "spk_0", "items": [{"start_time": f"{start}.0"} for start in (1, 2, 3)]}
    items = [
        word("Rain", 1),
        word("fell", 2),
        stop,
        word("Then", 3),
        word("No", 4) | {"speaker_label": "spk_1"},
    ]
    document = {"results": {"items": items, "speaker_labels": {"segments": [turn]}}}
    assert cues("a.json", json.dumps(document)) == [
        (1, 2.5, "spk_0", "Rain fell."),
        (3, 3.5, "spk_0", "Then"),
        (4, 4.5, "spk_1", "No"),
    ]


def test_damaged_aws_output_is_reported(read):
    assert "AWS Transcribe" in read("a.json", '{"results": {"items": [{}]}}')[1][0].message


def test_records_below_a_comment_are_not_speech(read):
    transcripts, [problem] = read("a.txt", '# exported\n{"text": "one"}\n{"text": "two"}\n')
    assert ([t.text for t in transcripts], problem.line) == (["one", "two"], 1)
