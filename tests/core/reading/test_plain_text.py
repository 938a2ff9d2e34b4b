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
    text += "It is _big_.\n\n**Bo:** Yes.\n"
    assert [cue[2:] for cue in cues("a.md", text)] == [
        ("Ann", "See the map"),
        ("Ann", "It is big."),
        ("Bo", "Yes."),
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
