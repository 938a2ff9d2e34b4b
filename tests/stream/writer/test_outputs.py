import dataclasses

import msgspec
import numpy as np
import pytest

from harness import invented
from perchcast.errors import Unusable
from perchcast.records import Segment
from perchcast.settings import MAX_RESOLUTION, Settings
from perchcast.text.transcript import MAX_META_BYTES, MAX_NAME_CHARACTERS, MAX_WORDS
from perchcast_stream.kafka.layout import MAX_RECORD_BYTES
from perchcast_stream.writer.outputs import output, require_room


def shaped(words, segments):
    return dataclasses.replace(
        invented.transcript("a", 1), words=["word"] * words, segments=np.zeros((segments, 2), np.int32)
    )


def test_the_longest_transcript_has_room_unless_its_code_or_segments_would_not_fit():
    require_room(shaped(MAX_WORDS, 5000), Settings())
    for item, settings in (
        (shaped(MAX_WORDS, 1), Settings(ancestors=10)),
        (shaped(MAX_WORDS, 20_000), Settings()),
    ):
        with pytest.raises(Unusable, match="send it in parts"):
            require_room(item, settings)


def test_the_largest_assignment_that_is_let_in_fits_a_record(open_engine):
    require_room(shaped(1, 7700), Settings())
    _, assignment = open_engine().add([invented.transcript("a", 1)])
    segment = Segment(
        topic=10**9,
        label="𝔁" * 200,
        confidence=0.1234,
        concepts=[0.1234] * (MAX_RESOLUTION // 10),
        char_start=999_999,
        char_end=999_999,
        start=1e8 / 3,
        end=1e8 / 3,
    )
    name, meta = "\x01" * MAX_NAME_CHARACTERS, msgspec.Raw(b"1" * MAX_META_BYTES)
    largest = msgspec.structs.replace(assignment, id=name, source=name, meta=meta, segments=[segment] * 7700)
    assert len(msgspec.json.encode(largest)) > MAX_RECORD_BYTES > len(output(largest).value)
