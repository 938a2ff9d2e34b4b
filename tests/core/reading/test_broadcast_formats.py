import gzip
import struct

import pytest

from perchcast.reading.broadcast_formats import FORMATS

BULLETIN = [(1, 3, None, "The café opens at noon."), (4, 6, None, "Roads are shut.")]


def ttml(body, root="", head="", namespace="http://www.w3.org/ns/ttml"):
    return (
        f'<tt xmlns="{namespace}" xmlns:ttp="{namespace}#parameter" xmlns:tts="{namespace}#styling" {root}>'
        f"<head>{head}</head><body><div>{body}</div></body></tt>"
    )


def stl(*subtitles, start=b"10000000"):
    """Each subtitle is (second in, second out, is a comment, text), counted from 10:00:00."""
    data = (b"850STL25.0110009".ljust(256) + start).ljust(1024)
    for number, (begin, end, is_comment, text) in enumerate(subtitles):
        times = (10, 0, begin, 0, 10, 0, end, 0) if begin >= 0 else (0, 0, 0, 0, 0, 0, 0, 8)
        data += struct.pack("<BH13B", 0, number, 255, 0, *times, 20, 2, is_comment) + text.ljust(112, b"\x8f")
    return data


def scc_text(text):
    odd_parity = bytes(code | (code.bit_count() + 1) % 2 << 7 for code in text.encode())
    return odd_parity.ljust(len(text) + len(text) % 2, b"\x80").hex(" ", 2)


PARAGRAPHS = (
    '<p begin="1s" end="3s">The café opens<br/>at noon.</p><p begin="4s" dur="2s">Roads are shut.</p>'
)
FILES = {
    "imsc.ttml": ttml(PARAGRAPHS).encode(),
    "utf16.dfxp": ('<?xml version="1.0" encoding="UTF-16"?>' + ttml(PARAGRAPHS)).encode("utf-16"),
    "latin.xml": ('\n<?xml version="1.0" encoding="ISO-8859-1"?>' + ttml(PARAGRAPHS)).encode("latin-1"),
    "flash.dfxp": ttml(
        '<p begin="1" end="0:00:03.00">The <i>café</i> opens<br/>at noon.</p>'
        '<p begin="00:00:04,000" end="6.0">Roads are shut.</p>',
        namespace="http://www.w3.org/2006/10/ttaf1",
    ).encode(),
    "ebu.xml": ttml(
        '<p begin="09:59:00:00" end="09:59:01:00">TAPE 7</p>'
        '<p begin="10:00:01:00" end="10:00:03:00" tts:lineHeight="2c">The café opens<br/>at noon.</p>'
        '<p begin="10:00:04:00" end="10:00:06:00"><metadata>checked</metadata>Roads are shut.</p>',
        'ttp:timeBase="smpte" ttp:frameRate="25"',
        '<metadata><documentStartOfProgramme xmlns="urn:ebu:tt:metadata">10:00:00:00'
        "</documentStartOfProgramme></metadata>",
    ).encode(),
    "live.xml": ttml(
        '<p><span begin="00:00:01.0" end="00:00:03.0">The café opens at noon.</span><br/>'
        '<span begin="00:00:04.0" end="00:00:06.0">Roads are shut.</span></p>',
        'ttp:timeBase="clock"',
    ).encode(),
    "a.stl": stl(
        (-1, -1, 0, b"TAPE 7"),
        (1, 3, 0, b"\x0dThe caf\xc2e opens\x8aat noon."),
        (3, 4, 1, b"Check this"),
        (4, 6, 0, b"Roads are shut."),
    ),
    "a.smi": (
        b"<SAMI><HEAD><TITLE>News</TITLE><STYLE><!-- P {color: white} --></STYLE></HEAD><BODY>\n"
        b"<SYNC Start=1000><P Class=ENCC>The caf&eacute; <i>opens</i><br>at noon.\n"
        b"<SYNC Start=3000><P Class=ENCC>&nbsp;\n<SYNC Start=4000><P Class=ENCC>Roads are shut.\n"
        b"<SYNC Start=6000><P Class=ENCC>&nbsp;\n"
    ),
    "a.sbv": (
        "0:00:01.000,0:00:03.000\nThe café opens[br]at noon.\n\n0:00:04.000,0:00:06.000\nRoads are\n\nshut.\n"
    ).encode(),
    "a.ass": (
        "[Script Info]\nTitle: News\n\n[Events]\n"
        "Format: Layer, Start, End, Style, Name, MarginL, MarginR, MarginV, Effect, Text\n"
        "Dialogue: 0,0:00:04.00,0:00:06.00,Default,,0,0,0,,Roads are shut.\n"
        "Dialogue: 1,0:00:04.00,0:00:06.00,Default,,0,0,0,,{\\blur2}Roads are shut.\n"
        "Comment: 0,0:00:00.00,0:00:01.00,Default,,0,0,0,,Check this\n"
        "Dialogue: 0,0:00:00.00,0:00:09.00,Default,,0,0,0,,{\\p1}m 0 0 l 9 9\n"
        "Dialogue: 0,0:00:01.00,0:00:03.00,Default,,0,0,0,,The {\\i1}café{\\i0} opens\\Nat noon.\n"
    ).encode(),
}


@pytest.mark.parametrize("name", FILES)
def test_a_format_gives_its_words_and_times_under_any_name(cues, name):
    assert cues(name, FILES[name]) == BULLETIN
    assert cues("download.txt", gzip.compress(FILES[name])) == BULLETIN


@pytest.mark.parametrize("name", ["utf16.dfxp", "latin.xml", "a.stl"])
def test_a_declared_encoding_beats_the_option(read_well, name):
    assert "café" in read_well(name, FILES[name], encoding="cp1251")[0].full_text


@pytest.mark.parametrize(
    "codes",
    ["9425 9425 94ad 94ad 9470 9470 {}", "94ae 94ae 9420 9420 9470 9470 {} 942f 942f"],
    ids=["roll-up", "pop-on"],
)
@pytest.mark.parametrize("gap", ["\t", "  "])
def test_scc_gives_each_line_once(cues, codes, gap):
    lines = [">> THE CAFE OPENS", "AT NOON.", "ROADS ARE SHUT."]
    rows = (f"00:00:{10 * i:02};00{gap}{codes.format(scc_text(line))}\n\n" for i, line in enumerate(lines))
    found = cues("a.scc", "Scenarist_SCC V1.0\n\n" + "".join(rows))
    assert [(int(start), text) for start, *_, text in found] == [
        (0, "THE CAFE OPENS"),
        (10, "AT NOON."),
        (20, "ROADS ARE SHUT."),
    ]


def test_stl_loses_no_words_to_odd_times(cues):
    data = stl((1, 9, 0, b"One"), (2, 3, 0, b"Two"), (5, 0, 0, b"Three"), start=b"20000000")
    assert [(start - 36000, text) for start, *_, text in cues("a.stl", data)] == [
        (1, "One"),
        (2, "Two"),
        (5, "Three"),
    ]


def test_ass_keeps_speakers_and_what_comes_before_zero(cues):
    ass = "[V4+ Styles]\n[Events]\nDialogue: 0,-1:59:58.0,0:0:3.320,Default,Ann,0,0,0,,Rain, then fog\n"
    assert cues("a.ass", ass) == [(0, 3.32, "Ann", "Rain, then fog")]


@pytest.mark.parametrize(
    ("name", "content", "cause", "words"),
    [
        ("a.ttml", ttml('<p begin="soon" end="2s">Rain</p>'), "soon", "Rain"),
        ("a.sbv", "0:00:0x.000,0:00:02.000\nRain\n", "cue times", "Rain"),
        ("a.stl", stl((1, 2, 0, b"Rain"), (3, 4, 0, b"Fog"))[:-9], "cut short", "Rain"),
        ("a.scc", f"00:00:01:00\t9425 94ad {scc_text('Rain')}\n00:00:02:00\t94zz\n", "line 2", "Rain"),
        ("a.smi", "<SAMI><SYNC Start=0><P Class=EN>Rain<P Class=FR>Pluie</SAMI>", "EN, FR", "Rain"),
    ],
    ids=["ttml", "sbv", "stl", "scc", "sami"],
)
def test_what_is_left_out_is_reported_and_the_rest_is_kept(read, name, content, cause, words):
    [transcript], [problem] = read(name, content)
    assert cause in problem.message and transcript.full_text == words


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.xml", "<rss><item>Rain</item></rss>", "<rss>"),
        ("a.ttml", ttml(PARAGRAPHS)[:-20], "line 1"),
        ("a.ttml", ttml("<p>" + "<span>" * 5000 + "</span>" * 5000 + "</p>"), "TTML"),
        ("a.stl", "solid cube\nendsolid\n", "EBU header"),
        ("a.smi", "<SAMI><SYNC><P>Rain", "SAMI"),
        ("a.ass", "Dialogue: 0,soon,later,Default,,0,0,0,,Rain", "soon"),
    ],
    ids=range(6),
)
def test_a_damaged_file_is_refused(read, name, content, cause):
    transcripts, [problem] = read(name, content)
    assert not transcripts and cause in problem.message


def test_xml_neither_expands_nor_fetches_entities(read, save):
    outside = save("outside.dtd", '<!ENTITY e "outside">')
    for declaration in ('[<!ENTITY e "inside">]', f'[<!ENTITY e SYSTEM "{outside}">]', f'SYSTEM "{outside}"'):
        transcripts, [problem] = read("a.ttml", f"<!DOCTYPE tt {declaration}>" + ttml("<p>&e;</p>"))
        assert not transcripts and "entit" in problem.message


@pytest.mark.parametrize("format", FORMATS, ids=lambda format: format.name)
def test_a_file_past_its_formats_limit_is_refused_unparsed(read, format):
    [problem] = read(f"a{format.suffixes[0]}.gz", gzip.compress(b"words\n" * 2**20, 1) * 100)[1]
    assert f"more than {format.mebibytes} MiB" in problem.message


STORIES = [">>> FLOODS CLOSE ROADS.", ">> IS IT SAFE?", ">>>", "ANN: CUP FINAL. >>> RATES FALL."]
ESCAPED = [line.replace(">", "&gt;") for line in STORIES]


def each(template, lines=STORIES):
    return "".join(template.format(i + 1, i + 2, line) for i, line in enumerate(lines))


WITH_STORY_MARKS = {
    "a.srt": each("{0}\n00:00:0{0},000 --> 00:00:0{1},000\n{2}\n\n"),
    "a.vtt": "WEBVTT\n\n" + each("00:0{}.000 --> 00:0{}.000\n{}\n\n", ESCAPED),
    "a.sbv": each("0:00:0{}.000,0:00:0{}.000\n{}\n\n"),
    "a.ass": "[V4+ Styles]\n[Events]\n" + each("Dialogue: 0,0:00:0{}.00,0:00:0{}.00,Default,,0,0,0,,{}\n"),
    "a.smi": "<SAMI><BODY>" + each("<SYNC Start={0}000><P>{2}\n", ESCAPED),
    "a.ttml": ttml(each('<p begin="{}s" end="{}s">{}</p>', ESCAPED)),
    "a.stl": stl(*((i, i + 1, 0, line.encode()) for i, line in enumerate(STORIES))),
    "a.scc": "Scenarist_SCC V1.0\n\n"
    + each("00:00:{0}0;00\t9425 9425 94ad 94ad 9470 9470 {2}\n\n", map(scc_text, STORIES)),
    "a.txt": each("00:00:0{},000|00:00:0{},000|CC1|RU2|{}\n"),
}


@pytest.mark.parametrize("name", WITH_STORY_MARKS)
def test_the_marks_between_stories_stay_for_the_segmenter(cues, name):
    said = " ".join(text for *_, text in cues(name, WITH_STORY_MARKS[name])).replace("ANN: ", "")
    assert said == "FLOODS CLOSE ROADS. IS IT SAFE? >>> CUP FINAL. >>> RATES FALL."
