import sqlite3

import numpy as np
import pytest

from perchcast.state.packing import Body, pack_body, pack_mean, pack_text, unpack_body, unpack_mean

PIECES = ["Ferry", " ", "İstanbul", "ß", "\0", "\n", "渡船", "🙂", "US", "e\u0301"]


@pytest.mark.parametrize("length", [0, 1, 50, 30_000])
def test_whatever_is_packed_comes_back(length):
    random = np.random.default_rng(length)
    text = "".join(PIECES[place] for place in random.integers(len(PIECES), size=length))
    body = Body(random.bytes(4 * length), text.lower()[::2], text, random.bytes(12 * (length // 9)) or None)
    assert unpack_body(pack_body(body.leaves, pack_text(*body[1:]))) == body
    assert unpack_mean(pack_mean(body.leaves)) == body.leaves


def test_any_changed_byte_is_reported_as_damage():
    packed = pack_body(bytes(8), pack_text("ferry fire", "A ferry is on fire.", None))
    for place in range(len(packed)):
        with pytest.raises(sqlite3.DatabaseError):
            unpack_body(packed[:place] + bytes([packed[place] ^ 1]) + packed[place + 1 :])
