import time
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from msgspec.structs import replace

from harness import invented
from perchcast.commands import AddWatch, Merge, Rename
from perchcast.query.filters import Filter
from perchcast.query.markdown import markdown
from perchcast.query.reader import Reader
from perchcast.records import Alert
from perchcast.text.transcript import epoch_seconds, utc_time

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
            engine.state.commit()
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


def week(engine, items):
    return [each for item in items for each in engine.add([item]) if isinstance(each, Alert)]


def watch(engine, name, subject):
    engine.apply(AddWatch(name, " OR ".join(invented.vocabulary(subject)[0])))


@pytest.fixture
def learned(open_engine):
    """Five days of three subjects, up to yesterday."""
    engine = open_engine(timezone="UTC")
    assert not week(engine, [item for number in range(5) for item in day(number, "abc" * 10, time.time())])
    return engine


def test_a_watch_that_is_added_today_has_the_archive_for_its_baseline(learned):
    watch(learned, "steady", "a")
    watch(learned, "sudden", "d")
    found = week(learned, day(5, "adbdcd" * 10, time.time()))
    assert [each.key for each in found if each.kind == "watch"] == ["sudden"]


def test_a_source_whose_clock_is_ahead_raises_alerts_and_is_named(learned, caplog):
    found = week(learned, _at(time.time() + 13 * 3600, "adbdcd" * 10))
    assert [each.kind for each in found] == ["storyline"]
    assert caplog.text.count("'channel 0' dates") == 1 and "13.0 hours ahead" in caplog.text


def _at(moment, subjects):
    return [
        invented.transcript(f"{moment}-{n}", each, time=utc_time(moment), source=f"channel {n % 5}")
        for n, each in enumerate(subjects)
    ]


def test_yesterdays_late_segments_count_for_yesterday_and_the_alert_names_its_day(learned):
    watch(learned, "sudden", "d")
    yesterday = time.time() // DAY * DAY - 60
    late = _at(yesterday, "d" * 12)
    found = week(learned, [*late[:2], *day(5, "abc", time.time()), *late[2:]])
    (alert,) = [each for each in found if each.kind == "watch"]
    aired = datetime.fromtimestamp(yesterday, UTC)
    assert f"news on {aired.day} {aired:%B}," in alert.text and alert.count < 12
    assert alert in Reader(learned.state).alerts(10)
    assert alert in Reader(learned.state, Filter(source="channel 1")).alerts(10)
    assert alert not in Reader(learned.state, Filter(query="nowhere")).alerts(10)


def test_the_alerts_are_the_same_in_every_zone_and_when_its_clocks_change(open_engine, tmp_path, monkeypatch):
    def raised(zone, first):
        engine, found = open_engine(tmp_path / zone, timezone=zone), []
        watch(engine, "sudden", "d")
        for number in range(6):
            aired = f"{date.fromisoformat(first) + timedelta(number)}T12:00"
            monkeypatch.setattr(time, "time", lambda aired=aired: epoch_seconds(aired, ZoneInfo(zone)))
            subjects = "abc" * 10 if number < 5 else "adbdcd" * 10
            found += week(
                engine, [invented.transcript(f"{number}-{n}", s, time=aired) for n, s in enumerate(subjects)]
            )
        return [(each.kind, each.key, each.count, each.usual) for each in found]

    expected = raised("UTC", "2026-01-10")
    assert len(expected) == 2
    for zone, first in {
        "Pacific/Fiji": "2026-01-10",
        "Pacific/Auckland": "2026-04-01",
        "America/Los_Angeles": "2026-03-04",
    }.items():
        assert raised(zone, first) == expected


def test_where_nothing_was_recorded_before_no_figure_says_0(learned):
    watch(learned, "steady", "a")
    whole, latest = Reader(learned.state, Filter("2000-01-01")), Reader(learned.state)
    brief, report = whole.briefing(5), Reader(whole.state, replace(whole.where, watch="steady")).briefing(5)
    assert {each.airtime_before for each in [*brief.top, *brief.storylines]} == {None} and not brief.rising
    assert (brief.watches[0].usual, report.watches[0].mentions_before) == (None, None)
    assert "nothing was recorded" in markdown(brief) and "| nothing recorded |" in markdown(report)
    assert all(each.usual == pytest.approx(each.airtime) for each in latest.briefing(5).top)


def test_a_past_alert_does_not_give_its_counts_to_the_storyline_that_it_has_joined(learned):
    (alert,) = week(learned, day(5, "adbdcd" * 10, time.time()))
    steady = learned.state.stories[learned.state.segments.of("0-0")[0].story].storyline
    learned.apply(Rename("storyline", steady, "Ferries"))
    learned.apply(Merge("storyline", [int(alert.key)], steady))
    (listed,) = Reader(learned.state).alerts(10)
    assert listed.text == f"A storyline that has since joined “Ferries”: {alert.text.partition(': ')[2]}"


def test_a_storyline_raises_no_second_alert_through_one_that_it_has_joined(learned):
    found = week(learned, day(5, "adbdcd" * 10, time.time()))
    week(learned, _at(time.time() // DAY * DAY + 4000, "ee"))
    heir = learned.state.stories[learned.state.segments.latest(1)[0].story].storyline
    assert learned.apply(Merge("storyline", [int(found[0].key)], heir))[-1].applied
    found += week(learned, _at(time.time() // DAY * DAY + 4100, "de" * 30))
    assert [each.kind for each in found] == ["storyline"]


def test_one_text_that_airs_all_day_is_no_spike(learned):
    start = time.time() // DAY * DAY
    copies = [
        invented.transcript(
            f"copy {n}", "d", seed=n % 2, time=utc_time(start + 60 * n), source=f"channel {n % 2}"
        )
        for n in range(30)
    ]
    assert not week(learned, [*day(5, "abc" * 10, time.time()), *copies, *_at(start + 3600, "d")])
