"""Folders of subtitle files, as broadcasters keep them."""

from perchcast.query.airtime import airtime
from perchcast.query.filters import Filter
from perchcast.state.store import State
from tests.stream.cli.test_offline import records

RAIN = "Heavy rain and storms have closed the coast road, and more flooding is forecast for the weekend."
GOAL = "The striker scored a late goal, and the champions have reached the cup final for a third year."


def save(path, text, seconds=10):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"1\n00:00:00,000 --> 00:00:{seconds},000\n{text}\n")


def test_dated_files_in_two_channels_folders_give_their_airtime_chart(tmp_path):
    aired = [
        ("north", "28.02.2026", RAIN, 10),
        ("south", "01.03.2026", GOAL, 12),
        ("north", "04.03.2026", GOAL, 14),
    ]
    for source, day, text, seconds in aired:
        save(tmp_path / "archive" / source / f"{day}-news.srt", text, seconds)
    state = tmp_path / "state"
    found = records("discover", tmp_path / "archive", "--source-from-folder", "--topics", 2, "--state", state)
    rain, goal, _ = (each["topic"] for each in found)
    with State(state) as opened:
        chart = airtime(opened, Filter(), "day")
    assert [(row.period, row.source, row.topic, row.seconds) for row in chart.rows] == [
        ("2026-02-28", "north", rain, 10),
        ("2026-03-01", "south", goal, 12),
        ("2026-03-04", "north", goal, 14),
    ]


def test_a_file_that_is_saved_over_each_day_loses_no_programme(tmp_path):
    def discover(text):
        save(tmp_path / "today.srt", text)
        return records(
            "discover", tmp_path / "today.srt", "--time", "2026-03-01", "--state", tmp_path / "state"
        )[0]["id"]

    monday, tuesday, corrected = discover(RAIN), discover(GOAL), discover(GOAL.replace("third", "fourth"))
    assert monday != tuesday == corrected
    for phrase, expected in (("coast road", [monday]), ("fourth year", [tuesday]), ("third year", [])):
        hits = records("search", phrase, "--by", "phrase", "--state", tmp_path / "state")
        assert [hit["id"] for hit in hits] == expected
