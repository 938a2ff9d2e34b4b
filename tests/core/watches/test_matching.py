import html
import random
import re
import unicodedata

import msgspec
import pytest
from msgspec.structs import astuple

from harness import invented
from harness.engines import OpenEngine, watch_mentions
from perchcast.commands import Delete
from perchcast.query import scanning as archive
from perchcast.query.mentions import find_mentions
from perchcast.records import Mention
from perchcast.settings import Settings
from perchcast.state import database, index
from perchcast.state.store import State
from perchcast.text.cleaning import without_markup
from perchcast.text.tokens import tokens
from perchcast.text.transcript import Cue, iso_time


@pytest.mark.parametrize(
    ("query", "text", "expected"),
    [
        ("ferry", "Ferry, ferryman and FERRY.", ["Ferry", "FERRY"]),
        ("ferr*", "Ferry, ferryman and fern.", ["Ferry", "ferryman"]),
        ('"bank of england"', "The Bank of\nEngland, a bank in England.", ["Bank of\nEngland"]),
        ("“central ban*”", "Central banks, central heating, central", ["Central banks"]),
        ("covid-19", "Covid 19, COVID-19, covid 20", ["Covid 19", "COVID-19"]),
        ('"bank of england"', "At the bank|of|England today", ["bank of England"]),
        ("ferry fire", "A ferry on fire|a ferry alone|a fire alone", ["ferry … fire"]),
        ("ferry AND NOT fire", "A Ferry on fire|a ferry alone", ["ferry"]),
        ("ferry OR ship fire", "A ferry|a Ship|a ship on fire", ["ferry", "ship … fire"]),
        ("(ferry OR ship) NOT (fire OR sank)", "Ferry fire|Ship sank|a ship", ["ship"]),
        ('"Ada Quill" OR Quill OR qui*', "Ada Quill, or Quill", ["Ada Quill", "Quill"]),
        ("war and peace", "War, peace|war and peace", ["War, peace", "war … peace"]),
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
        ("Zürich", "Z&uuml;rich, Z&#252;rich, Zü\u200brich", ["Z&uuml;rich", "Z&#252;rich", "Zü\u200brich"]),
        ("Café", "a Caf&eacute;<br>", ["Caf&eacute;"]),
        ('"central bank"', 'central <font color="red">bank</font>', ['central <font color="red">bank']),
        ("font OR music", '<font color="red">bank</font> [music]', []),
        ("O'Maddle", "O&rsquo;Maddle, OʼMaddle", ["O&rsquo;Maddle", "OʼMaddle"]),
        (
            "Heizungsgesetz",
            "Heizungs\xadgesetz, Heizungs-\ngesetz",
            ["Heizungs\xadgesetz", "Heizungs-\ngesetz"],
        ),
        ("cease-fire", "a ceasefire, a cease fire", ["ceasefire", "cease fire"]),
        ("US", "The US told us. Us? The U.S. did.", ["US", "U.S."]),
        ("US", "no case tells us apart|JOIN US", ["us", "US"]),
        ("us", "The US told us.", ["US", "us"]),
        ("WHO OR ICE", "Who told the WHO of ice? Ice melts, and ICE left.", ["WHO", "ICE"]),
        ("NATO", "Nato met, and Nato agreed.", ["Nato", "Nato"]),
        ('"US Steel"', "They gave us steel, said U.S. Steel.", ["U.S. Steel"]),
        ("FBI", "The F.B.I. came", ["F.B.I."]),
        ("K35", "K-35, K35, K 35, 35", ["K-35", "K35", "K 35"]),
        ("K-35", "K-35, K35", ["K-35", "K35"]),
        ("Orrel+", "Orrel, Orrel+ and Orrel Plus", ["Orrel+", "Orrel Plus"]),
        ("B&T", "B&T, B and T, B or T", ["B&T", "B and T"]),
        ("Don", "We don't, said Don.", ["Don"]),
        ("10000", "10,000 or 10000, not 10, 000", ["10,000", "10000"]),
        (
            "G7~ OR 5G~ OR Covid-19~",
            "g seven|five g|covid nineteen|g eight",
            ["g seven", "five g", "covid nineteen"],
        ),
        ("Lodz OR Tromso OR Duric OR Coeur", "Łódź Tromsø Đurić Cœur", ["Łódź", "Tromsø", "Đurić", "Cœur"]),
        ("Schlueter", "Schlüter, Schlueter, Schluter", ["Schlüter", "Schlueter"]),
        ("Schlüter", "Schlueter, Schluter", ["Schlueter", "Schluter"]),
        ("poet", "a pot", []),
        ("KIBRIS", "Kıbrıs, KIBRIS", ["Kıbrıs", "KIBRIS"]),
        ("لبنان OR ايران", "لُبْنَان لبنـــان إيران", ["لُبْنَان", "لبنـــان", "إيران"]),
        ("台湾", "台湾，臺灣，台 湾，讲台。湾区", ["台湾", "臺灣", "台 湾"]),
        ("ferry NEAR/2 fire", "A fire on the|ferry.|A ferry had not been on fire", ["fire … ferry"]),
        ("Gulf of America", "Most of America says Gulf of America.", ["Gulf of America"]),
        ('Apple EXCEPT "Big Apple"', "Apple opens in the Big Apple", ["Apple"]),
        ("ferry language:en", "a ferry", ["ferry"]),
        ("ferry language:de", "a ferry", []),
        ("TikTok~", "It goes tick, tick. We use Tick Tock and Tik Tok.", ["Tick Tock", "Tik Tok"]),
        ("Hegseth~", "Senators asked Pete Hexth.", ["Hexth"]),
        ('"AT&T said"', "<i>AT&amp;T</i> said", ["AT&amp;T</i> said"]),
    ],
)
def test_the_stream_and_the_archive_find_the_same_words(desk, query, text, expected):
    assert desk.said(query, text) == expected


def test_the_index_hides_no_letter_from_the_archive(desk):
    letters = [chr(code) for code in range(0x80, 0x20000) if chr(code).isalnum()]
    changed = {
        word: forms for word in (f"x{each}z" for each in letters) if (forms := tokens(word).forms) != [word]
    }
    changed = {word: forms[0] for word, forms in changed.items() if not forms[1:]}
    assert len(changed) > 1000
    desk.air("letters", "|".join(changed))
    found = desk.state.index.with_form
    assert [word for number, (word, form) in enumerate(changed.items(), 1) if number not in found(form)] == []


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
    found = find_mentions(desk.state, "ferry")
    assert len(found) == 150
    assert [each.id for each in found] == ["1"] * 50 + ["2"] * 50 + ["3"] * 50
    assert list(found.page(40, 70)) == list(found)[40:110]
    assert list(found.page(150, 10)) == []
    assert {each.id for each in desk.find("ferry", source="Orrel")} == {"2"}
    page = found.with_totals(10, 60, newest_first=True)
    assert (page.total, page.transcripts, page.mentions) == (150, 3, list(found)[::-1][10:70])
    assert [(each.source, each.mentions) for each in page.sources] == [(None, 100), ("Orrel", 50)]
    assert page.days == {"2026-03-01": 50, "2026-03-02": 50, "2026-03-03": 50}


@pytest.mark.parametrize("seed", range(5))
def test_markup_and_invisible_characters_change_no_mention(desk, seed):
    chance = random.Random(seed)
    text = "The U.S. met O'Maddle in Zürich, where the central bank of B&T fined 10,000 ferries. Café shut."
    query = """US OR O'Maddle OR Zurich OR "central bank" OR B&T OR 10000 OR ferr* OR cafe OR font OR amp"""
    noise = [
        "\u200b",
        "\xad",
        "&shy;",
        "\u2060",
        "<i>",
        "</b>",
        '<font color="red">',
        "<c.yellow>",
        "{\\an8}",
    ]
    written = [chance.choice([each, each, html.escape(each), f"&#{ord(each)};"]) for each in text]
    noisy = "".join(each + chance.choice(noise) * (chance.random() < 0.2) for each in written)
    expected = desk.said(query, text)
    assert len(expected) == 8
    assert list(map(without_markup, desk.said(query, noisy))) == expected


def passages(desk, *texts, pause=3):
    """Air live captions, and give what is pushed."""
    return [
        mention
        for number, text in enumerate(texts)
        for mention in desk.air(
            f"passage-{number}",
            cues=[Cue(text, 0, 2)],
            time=iso_time(1.7e9 + number * pause),
            source="north",
            is_passage=True,
        )
    ]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ('"Ada Quill"', [("passage-1", "Ada Quill")]),
        ('"Ada Quill" OR Quill', [("passage-1", "Ada Quill")]),
        ('"Ada Quill" OR Ada', [("passage-0", "Ada")]),
        ("Adaquill~", [("passage-1", "Ada Quill")]),
    ],
)
def test_a_name_that_straddles_two_caption_passages_is_found_once(desk, query, expected):
    desk.watches.put("name", query)
    pushed = passages(desk, "Here is Ada", "Quill with the news")
    assert [(each.id, each.words) for each in pushed] == expected
    assert pushed == list(watch_mentions(desk.state, "name"))


def test_passages_with_a_silence_between_them_share_no_name(desk):
    passages(desk, "Here is Ada", "Quill with the news", pause=100)
    assert desk.find('"Ada Quill"') == []


def test_erasing_a_passage_retracts_the_mention_that_began_in_it(desk):
    desk.watches.put("name", '"Ada Quill" OR Quill')
    passages(desk, "Here is Ada", "Quill with the news")
    sent = [each for each in desk.engine.apply(Delete(["passage-0"])) if isinstance(each, Mention)]
    assert [(each.retracted, each.words) for each in sent] == [(True, ""), (False, "Quill")]
    assert sent[1:] == [
        msgspec.structs.replace(each, resent=True) for each in watch_mentions(desk.state, "name")
    ]


def test_a_count_shows_its_spellings_and_the_likely_ones_that_it_left_out(desk):
    desk.air("news", "Shares in Meta rose. Both Metta and META said so, and Metta left us. The US met.")
    for query, counted, left_out in [("Meta", ("Meta", 2), ("Metta", 2)), ("US", ("US", 1), ("us", 1))]:
        found = find_mentions(desk.state, query)
        assert [astuple(each)[:2] for each in found.with_totals().spellings] == [counted]
        assert astuple(found.left_out()[0])[:2] == left_out
    assert len(desk.find('(Meta OR "Metta") EXCEPT "Metta"')) == 2


def test_the_index_is_rebuilt_for_another_tokenizer_so_that_erased_words_go(tmp_path, monkeypatch):
    with monkeypatch.context() as former:
        former.setattr(index, "tokenizer_version", lambda: "another")
        former.setattr(database, "index_terms", lambda text: text.replace(" ", "x "))
        with State(tmp_path, write=True) as state:
            item = invented.transcript("a", 1)
            OpenEngine(state, Settings(), invented.MODEL).add([item])
            state.commit()
    with State(tmp_path) as state:
        assert len(find_mentions(state, item.words[0])) > 0
    with State(tmp_path, write=True) as state:
        assert state.index.is_current and item.words[0] in state.index.vocabulary()
        state.transcripts.delete(["a"])
        assert state.index.vocabulary() == []
