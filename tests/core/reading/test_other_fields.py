import json

import pytest

from perchcast.errors import Unusable
from perchcast.reading.messages import parse_message


def read(**fields):
    return parse_message(json.dumps({"text": "The ferry sailed", **fields}).encode(), "id")


@pytest.mark.parametrize(
    ("fields", "meta"),
    [
        ({"meta": {"a": 10**30}, "desk": "north"}, {"a": 10**30, "desk": "north"}),
        ({"meta": {"desk": 1, "_desk": 2}, "desk": 3}, {"desk": 1, "_desk": 2, "__desk": 3}),
        ({"meta": [1], "desk": "north"}, {"meta": [1], "desk": "north"}),
        ({"meta": {"a": 1}, "title": "News", "url": "https://example.org/"}, {"a": 1}),
        ({"meta": "note"}, "note"),
    ],
)
def test_no_field_of_a_message_vanishes(fields, meta):
    found = read(**fields)
    assert json.loads(bytes(found.meta)) == meta and found.title == fields.get("title")


@pytest.mark.parametrize("own", [{}, {"meta": {"a": 1}}])
def test_fields_too_large_to_keep_are_refused_by_name(own):
    with pytest.raises(Unusable, match="the largest is 'thumbnail'") as refusal:
        read(desk="north", thumbnail="x" * 70_000, **own)
    assert refusal.value.reason == "too_large"
