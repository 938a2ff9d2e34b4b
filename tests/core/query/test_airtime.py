import pytest

from perchcast.query.airtime import airtime
from perchcast.query.filters import Filter
from perchcast.text.transcript import Cue


def air(archive, time, seconds=60, source="Radio"):
    archive.add(
        f"{source} {time}",
        cues=[Cue(" ".join(f"Rain and fog at {hour}." for hour in range(seconds // 2)), 0, seconds)],
        time=time,
        source=source,
    )


def test_airtime_adds_up_to_the_broadcasts_length(news, newscasts):
    found = airtime(news.state, Filter())
    assert found.step == "day"
    for transcript in (item.transcript for item in newscasts):
        rows = [row for row in found.rows if row.period == transcript.time[:10]]
        assert {row.source for row in rows} == {transcript.source}
        assert len({row.label for row in rows}) > 1
        assert sum(row.seconds for row in rows) == pytest.approx(transcript.cues[-1].end, rel=0.03)


@pytest.mark.parametrize(
    ("step", "periods"),
    [
        ("minute", ["2026-03-01T23:30Z", "2026-03-02T00:10Z"]),
        ("hour", ["2026-03-01T23:00Z", "2026-03-02T00:00Z"]),
        ("day", ["2026-03-01", "2026-03-02"]),
        ("week", ["2026-02-23", "2026-03-02"]),
        ("month", ["2026-03-01"]),
        ("year", ["2026-01-01"]),
    ],
)
def test_periods_are_in_utc_and_weeks_start_on_monday(archive, step, periods):
    air(archive, "2026-03-02T00:30+01:00", 60)
    air(archive, "2026-03-02T00:10Z", 30)
    rows = airtime(archive.state, Filter(), step).rows
    assert ([row.period for row in rows], sum(row.seconds for row in rows)) == (periods, 90)


def test_the_default_step_suits_the_filtered_span(archive):
    for time in ("1969-07-21", "2026-03-01T08:00Z", "2026-03-01T20:00Z"):
        air(archive, time)
    assert airtime(archive.state, Filter()).step == "year"
    assert airtime(archive.state, Filter(since="2026-01-01")).step == "hour"


def test_a_merged_topic_counts_under_its_heir(news):
    def seconds(topic):
        return sum(row.seconds for row in airtime(news.state, Filter(), "year").rows if row.topic == topic)

    both = seconds(0) + seconds(1)
    news.merge(0, 1)
    assert (seconds(0), seconds(1)) == (0, pytest.approx(both, abs=1))


def test_an_empty_state_has_no_rows(archive):
    assert airtime(archive.state, Filter()).rows == []
