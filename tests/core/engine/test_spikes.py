import time

import pytest

from harness import invented
from perchcast.commands import AddWatch
from perchcast.records import Alert
from perchcast.text.transcript import utc_time

DAY = 86_400


def day(number, subjects, last):
    start = (last // DAY - 5 + number) * DAY
    return [
        invented.transcript(
            f"{number}-{n}", subject, time=utc_time(start + 60 * n), source=f"channel {n % 5}"
        )
        for n, subject in enumerate(subjects)
    ]


def alerts(open_engine, last, *, restart=False):
    """Five days of three subjects, and one on which a fourth takes half of twice as much airtime."""
    engine, found = open_engine(timezone="UTC"), []
    for name, subject in [("steady", "a"), ("sudden", "d")]:
        engine.apply(AddWatch(name, " OR ".join(invented.vocabulary(subject)[0])))
    for number in range(6):
        for item in day(number, "abc" * 10 if number < 5 else "adbdcd" * 10, last):
            found += [each for each in engine.add([item]) if isinstance(each, Alert)]
        if restart:
            engine.commit()
            engine.state.close()
            engine = open_engine(timezone="UTC")
    return found


@pytest.mark.parametrize("restart", [False, True])
def test_a_spike_raises_one_alert_and_a_steady_watch_none(open_engine, restart):
    found = alerts(open_engine, time.time() - DAY, restart=restart)
    assert sorted(each.kind for each in found) == ["storyline", "watch"]
    assert [(each.key, each.usual) for each in found if each.kind == "watch"] == [("sudden", 0)]


def test_an_old_backlog_raises_none(open_engine):
    assert alerts(open_engine, time.time() - 30 * DAY) == []
