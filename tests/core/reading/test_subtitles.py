import pytest


def webvtt(*bodies):
    return "WEBVTT\n\n" + "".join(f"{i}.000 --> {i + 1}.000\n{body}\n\n" for i, body in enumerate(bodies))


def test_srt_keeps_times_and_speakers_and_loses_markup(cues):
    srt = (
        "1\n00:00:01,500 --> 00:00:03,000\n{\\an8}Ann: <i>Fish</i> &amp;\nchips (Applause)\n\n"
        "2\n00:00:03,000 --> 00:00:04,000\n\n"
        "3\n01:00:04,000 --> 01:00:05,000\ncost\n12\n\n"
        "4\n01:00:05,000 --> 01:00:06,000 X1:10 X2:20\n- Bo: Really?\n- Ann: Yes.\n"
    )
    assert cues("a.srt", srt) == [
        (1.5, 3, "Ann", "Fish & chips"),
        (3604, 3605, "Ann", "cost 12"),
        (3605, 3606, "Bo", "Really?"),
        (3605, 3606, "Ann", "Yes."),
    ]


def test_srt_survives_line_ends_that_were_converted_twice(cues):
    srt = "1\n00:00:01,000 --> 00:00:02,000\nOne\n\n2\n00:00:02,000 --> 00:00:03,000\nTwo\n"
    assert cues("a.srt", srt.replace("\n", "\r\r\n")) == cues("a.srt", srt)


def test_webvtt_loses_headers_comments_and_cue_names(cues):
    vtt = (
        "WEBVTT\nKind: captions\n\nSTYLE\n::cue { color: red }\n\n"
        "intro\n00:01.000 --> 00:02.000 align:start\n<v.loud Ann Lee>One&nbsp;two</v> <v Bo>three\n\n"
        "NOTE checked\nby the desk\n\n"
        "4f-2\n100.5 --> 101.25\n<c.yellow>four</c> [door slams]\n\n"
        "102.0 --> 103.0\n(soft piano\nin the distance)\n"
    )
    assert cues("a.vtt", vtt) == [
        (1, 2, "Ann Lee", "One two"),
        (1, 2, "Bo", "three"),
        (100.5, 101.25, None, "four"),
    ]


@pytest.mark.parametrize(
    "bodies",
    [
        ["\nrain<00:00:00.500><c> is</c>", "rain is", "rain is\ndue at", "due at", "due at\nnoon today"],
        ["rain", "rain\nis due", "rain\nis due\nat noon", "is due\nat noon\ntoday"],
        ["rain", "rain is", "rain is due at", "is due at noon today"],
    ],
    ids=["youtube", "three-line-roll-up", "word-by-word"],
)
def test_rolling_captions_give_each_word_once(cues, bodies):
    assert " ".join(text for *_, text in cues("a.vtt", webvtt(*bodies))) == "rain is due at noon today"


def test_a_person_who_repeats_a_line_is_not_a_rolling_caption(cues):
    bodies = ["No.", "No.", "No.", "We will fight", "We will fight on"]
    assert [text for *_, text in cues("a.vtt", webvtt(*bodies))] == bodies


def test_a_loop_across_cues_counts_once(cues):
    found = cues("a.vtt", webvtt("Good evening.", *["Thank you."] * 200, "The news."))
    assert [(start, text) for start, *_, text in found] == [
        (0, "Good evening."),
        (1, "Thank you"),
        (201, "The news."),
    ]


def test_a_captioners_chevrons_change_the_speaker(cues):
    found = cues("a.vtt", webvtt("&gt;&gt; HOST: WELCOME", "BACK", "&gt;&gt; THANKS"))
    assert [cue[2:] for cue in found] == [("HOST", "WELCOME"), ("HOST", "BACK"), (None, "THANKS")]


def test_a_broken_time_is_reported_by_line_and_keeps_its_words(read):
    [transcript], [problem] = read("a.srt", "1\n00:00:01,000 --> 00:00:02,000\nOne\n\n2\n00:0x --> ?\nTwo\n")
    assert (transcript.full_text, problem.line) == ("One\nTwo", 6)


def test_a_subtitle_file_without_times_is_reported(read):
    assert "no cue times" in read("a.srt", "Not found")[1][0].message


def test_a_cue_may_begin_with_the_word_that_begins_a_comment(cues):
    bodies = ["NOTE THAT IT RAINS", "REGION", "STYLE"]
    assert [text for *_, text in cues("a.vtt", webvtt(*bodies))] == bodies


def test_chevrons_go_wherever_they_stand(cues):
    found = cues("a.vtt", webvtt(">> HOST: IS IT SAFE? >> NOT YET.", "->> GOOD."))
    assert [cue[2:] for cue in found] == [("HOST", "IS IT SAFE?"), (None, "NOT YET."), (None, "GOOD.")]


def test_in_a_meeting_a_name_is_whatever_its_speaker_typed(cues):
    names = ["Ann Lee", "bo tan", "Lee, Cy", "iPhone (2)"]
    found = cues("a.vtt", webvtt(*(f"{name}: Hello {len(name)}" for name in names)))
    assert [cue[2:] for cue in found] == [(name, f"Hello {len(name)}") for name in names]


def test_a_caption_that_is_shown_once_for_each_highlighted_word_counts_once(cues):
    bodies = [
        "<u>Rain</u> fell.",
        "Rain fell.",
        "Rain <u>fell.</u>",
        "<u>Good</u> news.",
        "Good <u>news.</u>",
    ]
    assert cues("a.vtt", webvtt(*bodies)) == [(0, 3, None, "Rain fell."), (3, 5, None, "Good news.")]
