import time

import pytest

from harness import invented
from perchcast.commands import Delete
from perchcast_stream.writer import journal
from perchcast_stream.writer.binding import Binding
from perchcast_stream.writer.checkpoints import Manifest, is_due

MB, DAY = 10**6, 86_400


@pytest.mark.parametrize(
    ("size", "grown", "days", "deleted", "due"),
    [
        (1000, 0, 400, False, False),
        (1000, 499, 29, False, False),
        (1000, 500, 0, False, True),
        (1000, 1, 30, False, True),
        (1000, 1, 0.9, True, False),
        (1000, 1, 1, True, True),
        (10, 63, 0.9, False, False),
        (10, 1, 1, False, True),
    ],
)
def test_a_large_state_is_copied_only_after_much_change_or_an_erasure(
    open_engine, size, grown, days, deleted, due
):
    engine = open_engine(retention_days=90)
    engine.add(invented.stream([0], 1))
    if deleted:
        engine.apply(Delete(["0-0"]))
    engine.state.notes.set(journal.JOURNAL, journal.Position(size=grown * MB))
    last = Manifest(Binding("", "", ""), journal.Position(), "", 0, 1, size * MB, "", made=time.time())
    assert is_due(last, engine.state, 64 * MB, last.made + days * DAY) == due


@pytest.mark.parametrize(("days_later", "due"), [(0.5, True), (1.1, False)])
def test_an_idle_state_is_copied_again_until_the_erased_texts_log_segment_has_closed(
    open_engine, days_later, due
):
    engine = open_engine()
    engine.add(invented.stream([0], 1))
    engine.apply(Delete(["0-0"]))
    made = time.time() + days_later * DAY
    last = Manifest(Binding("", "", ""), journal.Position(), "", 0, 1, 1000 * MB, "", made)
    assert is_due(last, engine.state, 64 * MB, made + DAY) == due
