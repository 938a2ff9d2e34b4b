import json

import pytest

from perchcast.categories.lists import read_categories

CUE = "00:01.000 --> 00:03.000\n"


def texts(found):
    return [text for *_, text in found]


def test_a_cue_that_two_hls_pieces_both_hold_is_read_once(cues):
    piece = f"WEBVTT\nX-TIMESTAMP-MAP=MPEGTS:900000,LOCAL:00:00:00.000\n\n{CUE}The pier closed.\n\n"
    found = cues("a.vtt", piece * 2 + "00:03.000 --> 00:05.000\nRepairs start soon.\n")
    assert texts(found) == ["The pier closed.", "Repairs start soon."]


def test_a_words_reading_is_not_speech(cues):
    assert texts(cues("a.vtt", f"WEBVTT\n\n{CUE}<ruby>台風<rt>たいふう</rt></ruby>被害")) == ["台風被害"]
    ttml = """<tt xmlns="http://www.w3.org/ns/ttml" xmlns:tts="http://www.w3.org/ns/ttml#styling"><body><div>
        <p begin="1s" end="3s"><span tts:ruby="container"><span tts:ruby="base">台風</span><span
        tts:ruby="text">たいふう</span></span>被害</p></div></body></tt>"""
    assert texts(cues("a.ttml", ttml)) == ["台風被害"]


def test_timed_chinese_words_get_no_spaces(cues):
    items = [
        {"type": "pronunciation", "start_time": n, "end_time": n + 1, "alternatives": [{"content": word}]}
        for n, word in enumerate(["码头", "关闭"])
    ]
    items.append({"type": "punctuation", "alternatives": [{"content": "。"}]})
    document = {"results": {"transcripts": [{"transcript": "码头关闭。"}], "items": items}}
    assert texts(cues("a.json", json.dumps(document))) == ["码头关闭。"]


def test_the_fields_of_an_ass_file_follow_its_format_line(cues):
    head = "[Script Info]\n\n[Events]\nFormat: Layer, Start, End, Style, Text\n"
    found = cues("a.ass", head + "Dialogue: 0,0:00:01.00,0:00:03.00,Default,It closed, police said.\n")
    assert found == [(1, 3, None, "It closed, police said.")]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", 'name,description\nSport,\nEconomy,"firms, markets"\n'),
        ("a.CSV", "Our desks\n\nName;Description\nSport\n\nEconomy;firms, markets\n"),
        ("a.yaml", "categories:\n  - Sport\n  - Economy: firms, markets\n"),
        ("a.yml", "Sport:\nEconomy: firms, markets\n"),
        ("a.json", '[{"name": "Sport"}, {"name": "Economy", "description": "firms, markets"}]'),
        ("a.txt", "- Sport\n- Economy: firms, markets\n"),
    ],
)
def test_categories_are_read_from_tables_and_lists(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    assert read_categories(tmp_path / name) == (("Sport", ""), ("Economy", "firms, markets"))
