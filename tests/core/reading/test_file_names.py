import pytest

from perchcast.errors import PerchcastError
from perchcast.reading import read_paths
from perchcast.reading.file_names import time_in_name


@pytest.mark.parametrize(
    ("name", "time"),
    [
        ("01.03.2026-late.srt", "2026-03-01"),
        ("1.3.2026 20.15 Uhr.srt", "2026-03-01T20:15:00"),
        ("news_2026-03-01.srt.gz", "2026-03-01"),
        ("2026_03_01_2000_North_News_24.txt", "2026-03-01T20:00:00"),
        ("NORTH_20260301_201530_News.srt", "2026-03-01T20:15:30"),
        ("TV-20260301-2015-5400.xml", "2026-03-01T20:15:00"),
        ("20260301201530.vtt", "2026-03-01T20:15:30"),
        ("2026-03-01T20-15-30Z.vtt", "2026-03-01T20:15:30Z"),
        ("2026-03-01T20:15+01:00.vtt", "2026-03-01T20:15:00+01:00"),
        ("2026-03-01 2000-2015.vtt", "2026-03-01T20:00:00"),
        ("News March 1st, 2026 at 6pm.txt", "2026-03-01T18:00:00"),
        ("01-Mär-2026_12.30 AM.txt", "2026-03-01T00:30:00"),
        ("part 2 13-03-2026.srt", "2026-03-13"),
        ("part-12-2026-03-01.srt", "2026-03-01"),
        ("ep-1-2-2026-03-01.srt", "2026-03-01"),
        ("2026-03-01_1920x1080.srt", "2026-03-01"),
        ("2026-03-01-12.srt", "2026-03-01"),
        ("2026-03-01 2010 floods.srt", "2026-03-01T20:10:00"),
        ("2026-03-01/news.srt", "2026-03-01"),
        ("news of 1 March 2026/north/late.srt", "2026-03-01"),
        ("review-2026.srt", None),
        ("clip-20261301.srt", None),
        ("31.02.2026.srt", None),
        ("id-120260301.srt", None),
        ("10 markets 2026.srt", None),
    ],
)
def test_a_name_gives_its_date_and_time_of_day(name, time):
    assert time_in_name(name, None) == time


def test_an_ambiguous_name_is_settled_by_its_neighbours_or_the_option_or_else_reported(save, read, read_well):
    assert "--date-order" in read("01-02-2026.txt", "Rain")[1][0].message
    assert read_well("01-02-2026.txt", "Rain", date_order="mdy")[0].time == "2026-01-02"
    assert read_well("01-02-2026.csv", "date,text\n2026-05-06,Rain")[0].time == "2026-05-06"
    paths = [save("13_02_2026.txt", "Fog"), save("01-02-2026.txt", "Rain")]
    assert [t.time for t in read_paths(paths)] == ["2026-02-01", "2026-02-13"]


def test_the_content_comes_before_the_options_and_those_before_the_name_and_ids_ignore_them(read_well):
    table = "date,source,text\n2026-01-05,South,Fog\n,,Rain\n"
    plain = read_well("2026-03-01.csv", table)
    given = read_well("2026-03-01.csv", table, time="2.3.2026 20:00", source="North")
    assert [(t.time, t.source) for t in plain] == [("2026-01-05", "South"), ("2026-03-01", None)]
    assert [(t.time, t.source) for t in given] == [("2026-01-05", "South"), ("2026-03-02T20:00:00", "North")]
    assert [t.id for t in plain] == [t.id for t in given]


@pytest.mark.parametrize("time", ["soon", "2026-13-45"])
def test_a_bad_time_stops_everything(time):
    with pytest.raises(PerchcastError, match="--time"):
        list(read_paths(["-"], time=time))


def test_files_go_by_time_and_undated_ones_last_but_a_list_of_corrections_stays_put(save):
    paths = [
        save("base.jsonl", '{"text": "first"}'),
        save("about.txt", "undated"),
        save("2026-03-02.txt", "monday"),
        save("own.json", '{"text": "sunday", "time": "2026-03-01"}'),
        save("fixes.jsonl", '{"text": "last", "time": "2020-01-01"}'),
    ]
    assert [t.text for t in read_paths(paths)] == ["first", "sunday", "monday", "undated", "last"]
