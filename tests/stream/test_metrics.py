"""The metrics whose labels come from users, with a real engine and no broker."""

import time

import pytest

from harness import invented
from perchcast import commands
from perchcast.engine import offline
from perchcast_stream.metrics.newsroom import MOST_WATCHES
from perchcast_stream.metrics.series import ServiceMetrics, TreeMetrics
from perchcast_stream.metrics.sources import MOST_SOURCES, habit
from perchcast_stream.writer.intake import Batch
from perchcast_stream.writer.tally import Tally

HOUR, DAY = 3600, 86_400


def series(service, name):
    samples = (sample for family in service.private.collect() for sample in family.samples)
    return {tuple(each.labels.values()): each.value for each in samples if each.name == f"perchcast_{name}"}


def counted(engine):
    service, *_ = ServiceMetrics(), engine.meter.take_volume(), engine.meter.take_sources()
    tally = Tally(engine.state, engine, TreeMetrics(service))
    tally.count(Batch())
    return service, lambda records: tally.count(Batch(records=records))


def test_watches_and_sources_have_a_bounded_number_of_series(open_engine):
    engine = open_engine(topics=2)
    list(offline.discover(engine, invented.stream("ab", 20)))
    service, count = counted(engine)
    word = invented.transcript("x", "a", seed=0).words[0]
    for number in range(MOST_WATCHES + 5):
        engine.apply(commands.AddWatch(f"watch {number:03}", word))
    sources = [f"{number} {'x' * 180}" for number in range(MOST_SOURCES + 5)]
    count(engine.add([invented.transcript(source, "a", seed=0, source=source) for source in sources]))

    watches, heard = (
        series(service, "watch_mentions_total"),
        series(service, "source_heard_timestamp_seconds"),
    )
    assert len(watches) == MOST_WATCHES and min(watches.values()) >= len(sources)
    assert series(service, "mentions_total")[()] == (MOST_WATCHES + 5) * watches["watch 000",]
    assert len(heard) == MOST_SOURCES and max(len(source) for (source,) in heard) == 160

    count(engine.apply(commands.RemoveWatch("watch 000")))
    assert ("watch 000",) not in series(service, "watch_mentions_total")


def test_a_source_that_is_silent_at_a_restart_keeps_its_series(open_engine):
    engine = open_engine()
    engine.add([invented.transcript(f"day {day}", "a", source="Radio") for day in range(4)])
    rows, now = engine.state.transcripts.many(f"day {day}" for day in range(4)), time.time()
    for day, row in enumerate(rows):
        row.arrived = now - (6 - day) * DAY
    engine.state.transcripts.save(rows, "arrived")
    service, _ = counted(engine)
    assert series(service, "source_heard_timestamp_seconds") == {("Radio",): now - 3 * DAY}
    assert series(service, "source_usual_pause_seconds") == {("Radio",): pytest.approx(DAY)}


@pytest.mark.parametrize(
    ("hours", "pause"),
    [
        pytest.param(range(20), None, id="an archive that took most of a day to import"),
        pytest.param(
            [*range(30), *range(40, 60), *range(70, 90)], 1, id="an hourly bulletin with two outages"
        ),
        pytest.param([0, 24, 48, 120, 144], 72, id="a programme on weekdays"),
        pytest.param([hour for hour in range(120) if hour % 24 >= 6], 7, id="a channel that closes at night"),
    ],
)
def test_a_sources_usual_pause_leaves_out_its_outages(hours, pause):
    assert habit([hour * HOUR for hour in hours]).pause == (pause and pause * HOUR)
