import json

import pytest

from perchcast.errors import Unusable
from perchcast.reading import read_paths
from perchcast.reading.messages import parse_message
from perchcast.text.transcript import (
    MAX_CHARACTERS,
    MAX_MESSAGE_BYTES,
    MAX_META_BYTES,
    MAX_WORDS,
    epoch_seconds,
    json_depth,
    utc_time,
)


def parse(**fields):
    return parse_message(json.dumps(fields).encode(), "default")


def test_a_value_that_does_not_start_with_a_brace_is_plain_text():
    transcript = parse_message("\ufeff[1] café".encode(), "default")
    assert (transcript.id, transcript.text) == ("default", "[1] café")


def test_cues_win_over_text_and_are_joined_by_newlines():
    assert parse(text="unused", cues=[{"text": "a"}, {}, {"text": "b"}]).full_text == "a\n\nb"


def test_meta_comes_back_byte_for_byte():
    transcript = parse_message(b'{"id": 7, "text": "", "meta": {"n":  1.10}}', "default")
    assert (transcript.id, bytes(transcript.meta)) == ("7", b'{"n":  1.10}')


@pytest.mark.parametrize("time", [1772482500, 1772482500000, "2026-03-02T20:15", "2026-03-02T21:15+01:00"])
def test_times_in_every_accepted_form_name_the_same_moment(time):
    assert epoch_seconds(parse(text="a", time=time).time) == 1772482500


@pytest.mark.parametrize(
    ("value", "reason"),
    [
        (None, "tombstone"),
        (b"caf\xe9", "not_utf8"),
        (b'{"text": ', "broken_json"),
        (b"{}", "invalid_field"),
        (b'{"text": 1}', "invalid_field"),
        (b'{"text": "a", "time": "Monday"}', "invalid_field"),
        (b'{"text": "a", "meta": ' + b"[" * 100_000, "too_deep"),
        (b" " * (MAX_MESSAGE_BYTES + 1), "too_large"),
        (b"a" * (MAX_CHARACTERS + 1), "too_large"),
        (b'{"text": "a", "meta": "' + b"m" * MAX_META_BYTES + b'"}', "too_large"),
        (b"a " * (MAX_WORDS + 1), "too_many_words"),
    ],
    ids=range(11),
)
def test_an_unusable_value_gives_its_reason(value, reason):
    with pytest.raises(Unusable) as raised:
        parse_message(value, "default")
    assert raised.value.reason == reason


def test_brackets_inside_strings_do_not_count_as_nesting():
    assert json_depth(json.dumps({"a": ['\\"[[[{', {"b": "\\"}]}).encode()) == 3


@pytest.mark.parametrize("time", ["0001-01-01T00:00:00Z", "1978-01-11T21:31:40Z", "9999-12-31T23:59:59Z"])
def test_seconds_are_never_taken_for_milliseconds(time):
    assert utc_time(epoch_seconds(time)) == time


@pytest.mark.parametrize("schema_id", [1, 200, ord('"'), ord("{"), 100_001])
def test_json_in_schema_registry_framing_reads_as_it_does_without(schema_id):
    value = json.dumps({"id": "a", "text": "[" * 40, "meta": {"n": 1}}).encode()
    assert parse_message(b"\0" + schema_id.to_bytes(4) + value, "") == parse_message(value, "")


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        (b"\0\0\0\0\x07\x02a\x08rain", "Avro"),
        (b"\0", "Schema Registry"),
        (b'[{"text": "rain"}]', "array"),
        (b'\xef\xbb\xbf [\n {"text": "cut o', "array"),
        (b'["rain", "snow"]', "array"),
        (b"[]", "array"),
        (json.dumps(json.dumps({"text": "rain"})).encode(), "only once"),
        (json.dumps(json.dumps([{"text": "rain"}], indent=2)).encode(), "only once"),
        (json.dumps(json.dumps(json.dumps({"text": "rain"}))).encode(), "only once"),
    ],
)
def test_json_that_is_no_object_is_rejected_with_its_cause(value, cause):
    with pytest.raises(Unusable, match=cause):
        parse_message(value, "default")


@pytest.mark.parametrize(
    "said",
    [
        "[Music] Good evening",
        "[Music]",
        "[00:01] Hello",
        '"We will win"',
        '"{sighs} No," she said',
        "[" * 9999,
    ],
    ids=range(6),
)
def test_speech_may_start_with_a_bracket_or_a_quotation_mark(said):
    assert parse_message(said.encode(), "default").text == said


@pytest.mark.parametrize(
    "fields",
    [
        {"id": "a", "timestamp": "2026-03-01T08:00:00Z", "channel": "north", "text": "Rain"},
        {
            "ID": 7,
            "Date": "1 March 2026",
            "time": "8:00",
            "Station": "north",
            "Transcript": "Rain",
            "show": "Late",
        },
        {"id": "a", "language": "english", "segments": [{"start": 0, "end": 1.5, "text": " Rain"}]},
        {"id": "a", "time": "2026-03-01T08:00Z", "cues": [{"start": 0, "end": 900, "text": "Rain again"}]},
    ],
)
def test_a_message_reads_as_the_same_line_of_a_file(fields, tmp_path):
    (file := tmp_path / "line.jsonl").write_text(json.dumps(fields))
    assert [parse(**fields)] == list(read_paths([str(file)]))
    assert parse(**fields).time or parse(**fields).language == "en"


@pytest.mark.parametrize("field", ["id", "source"])
def test_a_name_with_a_nul_is_refused_with_its_cause(field):
    with pytest.raises(Unusable, match=f"`{field}` holds a NUL"):
        parse(text="a", **{field: "tape17\0\0"})
