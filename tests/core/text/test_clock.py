import random
from itertools import pairwise

import pytest

from perchcast.text.clock import Clock, moment, spoken_seconds
from perchcast.text.timing import with_plain_times
from perchcast.text.transcript import Cue, Transcript

LINE = "the ferry to the outer islands has sailed again after long repairs"  # five seconds of speech


def lines(*times, time=None):
    return Transcript(id="t", time=time, cues=[Cue(LINE, start, end) for start, end in times])


def airtime(transcript):
    return Clock(transcript).airtime(0, len(transcript.full_text))


@pytest.mark.parametrize(
    ("times", "seconds"),
    [
        pytest.param([(0, 4), (5, 9), (10, 14)], 14, id="breaths count"),
        pytest.param([(0, 4), (4, 8), (3300, 3304)], 12, id="a late credit"),
        pytest.param([(0, 4), (4, 8), (8, 359_999)], 13, id="an open end"),
        pytest.param([(0, 4), (0, 8), (0, 12)], 12, id="every cue from zero"),
        pytest.param([(0, 6), (4, 10), (8, 12)], 12, id="overlaps"),
        pytest.param([(0, 0), (0, 0), (0, 0)], 15, id="a stuck clock"),
        pytest.param([(0, None), (0.001, None), (0.002, None)], 15, id="a burst"),
        pytest.param([(60 * (line // 10), None) for line in range(20)], 110, id="times to the minute"),
        pytest.param([(None, None), (10, 14), (None, None), (20, 24)], 19, id="cues with no time"),
        pytest.param([(0, 4000), (4000, 8000), (8000, 12_000)], 12, id="milliseconds"),
        pytest.param([(86_394, 86_398), (86_398, 2), (2, 6)], 12, id="past midnight"),
    ],
)
def test_airtime_is_the_time_in_which_something_was_said(times, seconds):
    assert airtime(with_plain_times(lines(*times), is_file=False)) == pytest.approx(seconds)


def test_chinese_takes_about_as_long_as_its_translation():
    assert spoken_seconds("开往外岛的渡轮在长期维修之后再次起航。") == pytest.approx(
        spoken_seconds(LINE), abs=1
    )


def test_only_a_long_silence_is_a_cut():
    assert Clock(lines((0, 4), (20, 24), (3300, 3304))).silences() == [2 * (len(LINE) + 1)]


@pytest.mark.parametrize("seed", range(20))
def test_airtime_adds_up_wherever_a_transcript_is_cut(seed):
    chance = random.Random(seed)
    times = [[chance.choice([None, 0, chance.uniform(0, 200)]) for _ in range(2)] for _ in range(12)]
    transcript = lines((0, 5), *times)
    cuts = [0, *sorted(chance.sample(range(1, len(transcript.full_text)), 6)), len(transcript.full_text)]
    parts = [Clock(transcript).airtime(*edges) for edges in pairwise(cuts)]
    assert min(parts) >= 0 and sum(parts) == pytest.approx(airtime(transcript))
    assert 13 * 5 / 3 <= sum(parts) <= 13 * 25


@pytest.mark.parametrize(
    ("time", "first", "is_file", "began", "start"),
    [
        ("2026-03-01T20:00:00", 36_000, True, "2026-03-01T20:00:00", 0),
        ("2026-03-01T20:00:00", 3604, True, "2026-03-01T20:00:00", 4),
        ("2026-03-01T20:00:00", 72_010, True, "2026-03-01T20:00:00", 10),
        ("2026-03-01T20:00:00+01:00", 72_010, False, "2026-03-01T20:00:00+01:00", 10),
        ("2026-03-01T20:00:00Z", 71_990, False, "2026-03-01T19:59:50Z", 0),
        ("2026-03-01T20:00:00", 76_500, True, "2026-03-01T21:15:00", 0),
        ("2026-03-01", 86_280, True, "2026-03-01T23:58:00", 0),
        ("2026-03-01T06:00:00", 36_000, False, "2026-03-01T06:00:00", 36_000),  # a piece of a long recording
        ("2026-03-01T20:00:00", 95, True, "2026-03-01T20:00:00", 95),
    ],
)
def test_cue_times_count_from_when_the_recording_began(time, first, is_file, began, start):
    plain = with_plain_times(lines((first, first + 4.5), time=time), is_file=is_file)
    assert (plain.time, plain.cues[0].start, plain.cues[0].end) == (began, start, start + 4.5)
    assert with_plain_times(plain, is_file=False) == plain  # as when `publish` has sent it


def test_a_moment_beyond_the_calendar_is_its_end():
    assert (moment(-1e12), moment(1e12)) == ("0001-01-01T00:00:00Z", "9999-12-31T23:59:59Z")
