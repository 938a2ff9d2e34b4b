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
    last = Manifest(Binding("", "", ""), journal.Position(), "", 0, 1, size * MB, "", made=0)
    assert is_due(last, engine.state, 64 * MB, days * DAY) == due
