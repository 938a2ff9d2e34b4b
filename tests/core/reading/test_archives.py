"""Files from networks, archives and video sites."""

import json

import pytest

from perchcast.reading import read_paths
from perchcast.text.transcript import epoch_seconds
from perchcast.text.zones import Zone
from perchcast.watches.expressions import Term
from perchcast.watches.occurrences import spellings

ARCHIVE = [
    ["contributor", "date", "identifier", "source", "start_localtime", "start_time", "text"],
    [
        "ORREL",
        "2026-03-13",
        "x",
        "Maddle Cable",
        "2026-03-13 11:30:00",
        "2026-03-13 15:30:00",
        "rates are up",
    ],
]


def test_a_networks_labels_and_stage_directions_are_not_text(cues):
    text = """THIS IS A RUSH TRANSCRIPT. THIS COPY MAY NOT BE IN ITS FINAL FORM.
ADA QUILL, HOST, "EVENING": The bridge is shut.
(BEGIN VIDEO CLIP)
REP. TOM BRASK (R-OH), CHAIRMAN, ROADS COMMITTEE (via telephone): It will open soon.
(END VIDEO CLIP)
QUILL: Thank you. (COMMERCIAL BREAK)
QUILL: Welcome back."""
    assert [cue[2:] for cue in cues("show.txt", text)] == [
        ("ADA QUILL", "The bridge is shut."),
        ("REP. TOM BRASK", "It will open soon."),
        ("QUILL", "Thank you."),
        ("QUILL", "Welcome back."),
    ]


@pytest.mark.parametrize("separator", ",;\t")
def test_the_tv_archives_table_gives_the_channel_and_the_time_and_says_so_once(save, separator):
    table, told = "\n".join(map(separator.join, ARCHIVE)), []
    one, _ = read_paths([save("a.csv", table), save("b.csv", table)], tell=told.append)
    assert (one.source, epoch_seconds(one.time)) == ("ORREL", epoch_seconds("2026-03-13T15:30Z"))
    assert len(told) == 1 and "'contributor'" in told[0] and "'start_time'" in told[0]


def test_the_columns_of_time_and_source_can_be_named(read, read_well):
    table = "Aired,Who,source,text\n2026-03-13 15:30,North,a cable,rates are up\n"
    (one,) = read_well("a.csv", table, time_column="aired", source_column="Who")
    assert (one.time[:16], one.source) == ("2026-03-13T15:30", "North")
    (), (problem,) = read("a.csv", table, time_column="when")
    assert "--time-column" in problem.message


def test_youtubes_own_formats_are_read(cues):
    events = [
        {"tStartMs": 0},
        {"tStartMs": 100, "dDurationMs": 900, "segs": [{"utf8": "a"}, {"utf8": " ferry"}]},
    ]
    srv3 = '<timedtext format="3"><body><p t="100" d="900"><s>a</s><s> ferry</s></p></body></timedtext>'
    json3 = json.dumps({"wireMagic": "pb3", "events": events})
    assert (
        cues("a.en.json3", json3)
        == cues("b.json", json3)
        == cues("a.srv3", srv3)
        == [(0.1, 1, None, "a ferry")]
    )


@pytest.mark.parametrize(
    ("text", "layout"),
    [
        ("1 of 2 DOCUMENTS\n\nA ferry sank.\n\n2 of 2 DOCUMENTS\n\nRates rose.\n", "LexisNexis"),
        ("TOP|20260313180000|news\n20260313180003.700|20260313180005.200|CC1|A FERRY SANK\n", "NewsScape"),
    ],
)
def test_an_export_that_is_not_read_is_refused_by_its_name(read, text, layout):
    (), (problem,) = read("export.txt", text)
    assert layout in problem.message


@pytest.mark.parametrize(
    "document",
    [
        {
            "metadata": {"duration": 9},
            "results": {"channels": [{"alternatives": [{"transcript": "", "words": []}]}]},
        },
        {"source": "https://example.org/a.wav", "combinedRecognizedPhrases": [], "recognizedPhrases": []},
        {"combinedPhrases": [{"text": ""}], "phrases": []},
        {"monologues": []},
        {"format": "2.9", "job": {"id": "a"}, "results": []},
    ],
)
def test_a_silent_recording_is_an_empty_transcript(cues, document):
    assert cues("silent.json", json.dumps(document)) == []


def test_one_voice_on_two_channels_is_read_once(cues):
    phrase = {"offsetInTicks": 0, "durationInTicks": 10**7, "nBest": [{"display": "A ferry sank."}]}
    document = {"recognizedPhrases": [phrase | {"channel": channel} for channel in (0, 1)]}
    assert cues("a.json", json.dumps(document)) == [(0, 1, None, "A ferry sank.")]


def test_ruby_that_is_set_by_a_style_is_left_out(cues):
    ttml = """<tt xmlns="http://www.w3.org/ns/ttml" xmlns:tts="http://www.w3.org/ns/ttml#styling">
    <head><styling><style xml:id="r" tts:ruby="text"/></styling></head>
    <body><div><p begin="0s" end="1s">東京<span style="r">とうきょう</span></p></div></body></tt>"""
    assert cues("a.ttml", ttml) == [(0, 1, None, "東京")]


@pytest.mark.parametrize("name", ["America/Havana", "Atlantic/Azores", "America/Santiago", "Europe/Berlin"])
def test_each_date_has_one_start_whenever_the_clocks_change(name):
    zone, first = Zone(name), epoch_seconds("2026-01-02")
    starts = {
        (zone.date(time), zone.day_start(time)) for time in range(int(first), int(first) + 365 * 86_400, 1800)
    }
    assert len(starts) == len(dict(starts))
    assert all(zone.date(start) == date != zone.date(start - 1) for date, start in starts)


def test_a_number_is_found_in_a_language_whose_words_for_it_are_unknown():
    assert ("g7",) in spellings(Term("G7", "misheard"), ["zu"])
