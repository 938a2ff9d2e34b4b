import pytest


@pytest.mark.parametrize(
    "layout",
    [
        "[{time}] {name}: {text}\n",
        "{time} {name}: {text}\n",
        "{name} ({time}): {text}\n",
        "{name}: [{time}] {text}\n",
        "{name}  {time}\n{text}\n\n",
        "{time}\n{name}:\n{text}\n\n",
        "**{name}:** \\[{time}\\] {text}\n\n",
        "**{name}**: ({time}) {text}\n\n",
        "[{time}]\xa0{name}:\xa0{text}\n",
        "\x1b[32m[{time}] {name}: {text}\x1b[0m\n",
    ],
)
def test_names_and_times_are_found_in_every_common_layout(cues, layout):
    text = layout.format(time="0:03", name="Zoë van Dam", text="Hello.")
    text += layout.format(time="01:04:05", name="Speaker 2", text="Good evening.")
    assert cues("a.txt", text) == [
        (3, 3845, "Zoë van Dam", "Hello."),
        (3845, None, "Speaker 2", "Good evening."),
    ]


def test_whispers_console_output_keeps_both_times(cues):
    assert cues("a.txt", "[00:00.000 --> 00:06.480]  [SPEAKER_00]: Hello\n") == [
        (0, 6.48, "SPEAKER_00", "Hello")
    ]


def test_markdown_loses_its_syntax_and_a_speaker_holds_over_paragraphs(cues):
    text = "---\ntitle: Show\n---\n**Ann:** See [the map](http://x.example) \\[laughter\\]\n\n"
    text += "It is _big_.\n\n**Bo:** Yes.\n\n**Ann:** No.\n"
    assert [cue[2:] for cue in cues("a.md", text)] == [
        ("Ann", "See the map"),
        ("Ann", "It is big."),
        ("Bo", "Yes."),
        ("Ann", "No."),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "Weather: rain at first.\nThen sun.",
        "Title: The news\nDate: Monday\nRain fell.",
        "10:30 is when it opens.",
        "Text, images, and sound\nare all, in a way, media.",
        "{not JSON} at all",
        "[Reuters] Rain fell.",
    ],
)
def test_running_text_is_left_as_it_is(read_well, text):
    [transcript] = read_well("a.txt", text)
    assert (transcript.text, transcript.cues) == (text, None)


def test_plain_text_loses_notes_entities_and_loops(read_well):
    [transcript] = read_well("a.txt", "[Music] It&#39;s late. " + "Thanks for watching. " * 200)
    assert transcript.text == "It's late. Thanks for watching."


@pytest.mark.parametrize(
    "layout",
    [
        "[{0}.00s -> {1}.00s]  ",
        "00:00:0{0},000|00:00:0{1},000|CC1|RU2|>> ",
        "00:00:0{0},000;00:00:0{1},000;RU2;",
        '"00:00:0{0},000","00:00:0{1},000",POP,',
        "00:00:0{0} - 00:00:0{1} ",
        "00:00:0{0}:00\t00:00:0{1}:00\t",
        "{0}.000000\t{1}.000000\t",
        "({0}.0 - {1}.0) ",
    ],
)
def test_a_line_that_opens_with_a_span_is_a_cue(cues, layout):
    text = f"{layout.format(1, 4)}Rain fell.\n{layout.format(5, 9)}3 roads shut.\n"
    assert cues("a.txt", text) == [(1, 4, None, "Rain fell."), (5, 9, None, "3 roads shut.")]


@pytest.mark.parametrize(
    "text",
    [
        "[Ann Lee] 00:00:03\nRain fell.\n\n[bo tan] 00:01:09\nRoads shut.\n",
        "Ann Lee\n0 minutes 3 seconds0:03\nAnn Lee 0 minutes 3 seconds\nRain fell.\n"
        "BT\nbo tan\n1 minute 9 seconds1:09\nbo tan 1 minute 9 seconds\nRoads shut.\n",
        "0:03 Ann Lee: Rain fell.\n1:09 bo tan: Roads shut.\n\nTranscribed by https://notes.example\n",
    ],
    ids=["zoom", "teams", "credit"],
)
def test_a_meeting_keeps_only_its_speech(cues, text):
    assert cues("a.txt", text) == [(3, 69, "Ann Lee", "Rain fell."), (69, None, "bo tan", "Roads shut.")]


@pytest.mark.parametrize(
    ("content", "named"),
    [
        ("<!DOCTYPE html>\n<title>Not found</title>", "HTML"),
        ('<?xml version="1.0"?>\n<rss><item>Rain</item></rss>', "XML"),
        ("{\\rtf1\\ansi Rain}", "RTF"),
        (b"PK\x03\x04\x14\x00\xff", "zip"),
        ("<news><item>Rain fell</item><item>Roads shut</item></news>", "markup"),
        ("import os\n\ndef main():\n    names = os.listdir()\n    print(names)\n", "code"),
        ("{'text': 'Rain fell', 'start': 1, 'end': 2}", "records"),
        ("{10}{50}Rain fell\n{60}{90}Roads shut\n", "records"),
        ("news 1 0.10 0.30 rain\nnews 1 0.40 0.20 fell\nnews 1 0.60 0.40 hard\n", "records"),
        ("- start: 1\n  words: Rain fell\n- start: 2\n  words: Roads shut\n", "records"),
        ("n,said,by\n1,Rain fell,Ann\n2,Roads shut,Bo\n3,Fog,Cy\n", "records"),
        ("00:00:01:00\t9425 9425 94ad 94ad 9470 9470 c849 ae80\n" * 3, "records"),
    ],
)
def test_markup_code_and_unknown_records_are_refused(read, content, named):
    transcripts, [problem] = read("a.txt", content)
    assert not transcripts and named in problem.message


@pytest.mark.parametrize(
    "saved",
    [
        '"00:00:01,000"|"00:00:04,000"|"RU2"|">> Rain ""fell"" here."',
        'sep=|\n00:00:01,000|00:00:04,000|RU2|Rain "fell" here.|',
        '```txt\n[00:01 --> 00:04] Rain "fell" here.\n```',
    ],
)
def test_what_a_spreadsheet_or_a_chat_puts_around_timed_lines_is_no_speech(cues, saved):
    assert cues("a.txt", saved) == [(1, 4, None, 'Rain "fell" here.')]
