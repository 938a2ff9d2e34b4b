import json

import pytest

from perchcast.errors import Unusable
from perchcast.text.transcript import (
    MAX_CHARACTERS,
    MAX_MESSAGE_BYTES,
    MAX_META_BYTES,
    MAX_WORDS,
    epoch_seconds,
    json_depth,
    parse_message,
)


def parse(**fields):
    return parse_message(json.dumps(fields).encode(), "default")


def test_a_value_that_does_not_start_with_a_brace_is_plain_text():
    transcript = parse_message("\ufeff[1] café".encode(), "default")
    assert (transcript.id, transcript.text) == ("default", "[1] café")


def test_cues_win_over_text_and_are_joined_by_newlines():
    assert parse(text="unused", cues=[{"text": "a"}, {}, {"text": "b"}]).full_text == "a\n\nb"


def test_meta_comes_back_byte_for_byte_and_other_fields_are_ignored():
    transcript = parse_message(b'{"id": 7, "text": "", "x": 1, "meta": {"n":  1.10}}', "default")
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
