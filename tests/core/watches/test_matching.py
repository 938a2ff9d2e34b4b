import random
import re
import unicodedata

import pytest

from perchcast.query import mentions as archive
from perchcast.query.mentions import query_mentions
from perchcast.text.tokens import tokens
from perchcast.text.transcript import Cue


@pytest.mark.parametrize(
    ("query", "text", "expected"),
    [
        ("ferry", "Ferry, ferryman and FERRY.", ["Ferry", "FERRY"]),
        ("ferr*", "Ferry, ferryman and fern.", ["Ferry", "ferryman"]),
        ('"bank of england"', "The Bank of\nEngland, a bank in England.", ["Bank of\nEngland"]),
        ("“central ban*”", "Central banks, central heating, central", ["Central banks"]),
        ("covid-19", "Covid 19, COVID-19, covid 20", ["Covid 19", "COVID-19"]),
        ('"bank of england"', "At the bank|of|England today", ["bank of England"]),
        ("ferry fire", "A ferry on fire|a ferry alone|a fire alone", ["ferry", "fire"]),
        ("ferry AND NOT fire", "A Ferry on fire|a ferry alone", ["ferry"]),
        ("ferry OR ship fire", "A ferry|a Ship|a ship on fire", ["ferry", "ship", "fire"]),
        ("(ferry OR ship) NOT (fire OR sank)", "Ferry fire|Ship sank|a ship", ["ship"]),
        ('"Ada Quill" OR Quill OR qui*', "Ada Quill, or Quill", ["Ada Quill", "Quill"]),
        ("war and peace", "War, peace|war and peace", ["war", "and", "peace"]),
        ('"OR"', "this or that", ["or"]),
        ("Weiss", "Herr Weiß, WEISS, Weise", ["Weiß", "WEISS"]),
        ("Weiß", "Herr Weiss", ["Weiss"]),
        ("weis*", "Herr Weiß", ["Weiß"]),
        ("Schlossstrasse", "in der Schloßstraße", ["Schloßstraße"]),
        ("election", "l'élection, e\u0301lection", ["élection", "e\u0301lection"]),
        ("αθηνας", "της Αθήνας", ["Αθήνας"]),
        ("Горбачев", "Михаил Горбачёв", ["Горбачёв"]),
        ("istanbul", "İstanbul'da", ["İstanbul"]),
        ("भारत", "भारत और भारतीय, भरत", ["भारत"]),
        ("कम", "काम कमी", []),
        ("地震", "東京で大きな地震があり、地面が震えた。", ["地震"]),
        ("แผ่นดินไหว", "เกิดแผ่นดินไหวที่เชียงใหม่", ["แผ่นดินไหว"]),
        ("nhk", "今朝のNHKニュース、ＮＨＫ", ["NHK", "ＮＨＫ"]),
        ("서울", unicodedata.normalize("NFD", "오늘 서울"), [unicodedata.normalize("NFD", "서울")]),
        ("ferry", "🤔ferry and ferry🤔", ["ferry", "ferry"]),
        ("AstraZeneca~", "to astra|zeneca, AstraZeneca's, astral", ["astra zeneca", "AstraZeneca"]),
        ('"Suez Kanal"~', "im sueskanal, Suez-Kanal, Kanal", ["sueskanal", "Suez-Kanal"]),
        ("Nawalny~", "a Navalny, na valni, Nawalnys, naval", ["Navalny", "na valni", "Nawalnys"]),
        ("Nawalny~", "Naftali Bennett, Nawalni", ["Nawalni"]),
        ("Monta~", "Montana, Montas", ["Montas"]),
        ("Baradei~", "Elbaradei, a parade", ["Elbaradei"]),
        ("Airbus320~", "Airbus 320, Airbus 380", ["Airbus 320"]),
        ("Wich~", "which, Wych", ["Wych"]),
        ("Kerry~ NOT Obama~", "Kerri|Kerry and o bama", ["Kerri"]),
        ('"AT&T said"', "<i>AT&amp;T</i> said", ["AT&amp;T</i> said"]),
    ],
)
def test_the_stream_and_the_archive_find_the_same_words(desk, query, text, expected):
    assert desk.said(query, text) == expected


def test_the_index_hides_no_letter_from_the_archive(desk):
    letters = [chr(code) for code in range(0x80, 0x20000) if chr(code).isalnum()]
    words = {word: tokens(word).forms for word in (f"x{letter}z" for letter in letters)}
    changed = {word: forms[0] for word, forms in words.items() if forms[1:] == [] and forms != [word]}
    changed = {word: form for word, form in changed.items() if not "！" <= word[1] <= "～"}
    assert len(changed) > 1000
    desk.air("letters", "|".join(changed))
    holders = desk.state.index.may_hold(changed.values())
    assert [
        word for number, (word, form) in enumerate(changed.items(), 1) if number not in holders[form]
    ] == []


def test_random_queries_find_what_a_regular_expression_does(desk, monkeypatch):
    monkeypatch.setattr(archive, "_SEGMENTS_AT_ONCE", 7)
    chance, words = random.Random(0), ["ash", "ashes", "bay", "cod", "dune", "eel"]
    for _ in range(60):
        text = "".join(chance.choice(words) + chance.choice([" ", ", ", "|"]) for _ in range(30)) + "end"
        phrase, star = chance.choices(words, k=chance.randint(1, 3)), chance.choice(["", "*"])
        pattern = r"\b" + r"\W+".join(phrase) + (r"\w*" if star else r"\b")
        assert desk.said(f'"{" ".join(phrase)}"{star}', text) == re.findall(pattern, text.replace("|", " "))


def test_a_phrase_does_not_run_into_the_next_transcript(desk):
    desk.air("first", "at the central")
    desk.air("second", "bank holiday")
    assert desk.find('"central bank"') == []


def test_each_mention_has_its_cues_second(desk):
    cues = [Cue("The ferry left.", 5, 8), Cue("Later|the ferry", 70.5, 73), Cue("sank, the ferry.", 90, 95)]
    desk.air("news", cues=cues, time="2026-03-01T20:00Z", source="Orrel")
    found = desk.find("ferry")
    assert [(each.start, each.time[11:]) for each in found] == [
        (5, "20:00:05Z"),
        (70.5, "20:01:10Z"),
        (90, "20:01:30Z"),
    ]
    assert (found[1].excerpt, found[1].source) == ("the ferry sank, the ferry.", "Orrel")
    assert desk.find("ferry", since="2026-03-01T20:01:20Z") == found[2:]
    assert desk.find("ferry", until="2026-03-01T20:01:30Z") == found[:2]


def test_without_stored_cues_the_second_is_estimated_within_the_segment(desk):
    desk.air("news", cues=[Cue("word " * 9 + "ferry", 100, 105)])
    (segment,) = desk.state.segments.of("news")
    segment.cues = None
    desk.state.segments.delete([segment.segment])
    desk.state.segments.put([segment])
    assert [each.start for each in desk.find("ferry")] == [104.5]


def test_pages_follow_the_time_on_air_and_the_total_counts_all(desk):
    for day in (3, 1, 2):
        desk.air(str(day), "ferry " * 50, time=f"2026-03-0{day}", source="Orrel" if day == 2 else None)
    found = query_mentions(desk.state, "ferry")
    assert len(found) == 150
    assert [each.id for each in found] == ["1"] * 50 + ["2"] * 50 + ["3"] * 50
    assert list(found.page(40, 70)) == list(found)[40:110]
    assert list(found.page(150, 10)) == []
    assert {each.id for each in desk.find("ferry", source="Orrel")} == {"2"}
    page = found.with_totals(10, 60, newest_first=True)
    assert (page.total, page.transcripts, page.mentions) == (150, 3, list(found)[::-1][10:70])
    assert [(each.source, each.mentions) for each in page.sources] == [(None, 100), ("Orrel", 50)]
    assert page.days == {"2026-03-01": 50, "2026-03-02": 50, "2026-03-03": 50}
