import random

import numpy as np
import pytest

from perchcast.text.cleaning import clean, without_fillers, without_markup


@pytest.mark.parametrize(
    ("written", "said"),
    [
        ("it&#39;s R&amp;D &amp; more&nbsp;now", "it's R&D & more now"),
        ("&amp;quot;twice&amp;quot; and it#39;s", '"twice" and it\'s'),
        ('one<br />two <font color="red">th</font>ree', "one two three"),
        ("&lt;b&gt;bold&lt;/b&gt;", "bold"),
        ("<v Ann>a<00:00:01.000><c> b</c> {\\an8}c", "a b c"),
        ("yes (Applause) no [MUSIC PLAYING] ♪ ja (Beifall) \\[laughter\\]", "yes no ja"),
        ("Fern\xadsehen", "Fernsehen"),
    ],
)
def test_what_nobody_said_goes(written, said):
    assert clean(written).text.split() == without_markup(written).split() == said.split()


@pytest.mark.parametrize(
    "text",
    ["", "AT&T; &notice; Q&A", "if a <b and c> d", "Acme <ACM> rose (by far)", "no, no, no, no, never"],
)
def test_speech_that_resembles_markup_or_a_loop_stays(text):
    assert clean(text).text == text


@pytest.mark.parametrize("phrase", ["you ", "Thank you. ", "the fire spread to the roof, ", "ご視聴に感謝。"])
def test_a_loop_counts_once(phrase):
    assert clean(f"Before {phrase * 200}after").text == f"Before {phrase}after"


def test_the_sentence_after_a_loop_keeps_its_first_word():
    assert clean("The fire spread. " * 50 + "The crew left.").text == "The fire spread. The crew left."


def test_every_kept_letter_points_at_itself_in_the_original():
    generator = random.Random(0)
    pieces = ["rain ", "Zürich ", "<i>", "&amp;", "(Applause)", "\n", "again and " * 20, "😀"]
    for _ in range(200):
        text = "".join(generator.choices(pieces, k=generator.randrange(12)))
        cleaned = clean(text)
        assert len(cleaned.origin) == len(cleaned.text) + 1 and cleaned.origin[-1] == len(text)
        assert (np.diff(cleaned.origin) >= 0).all()
        assert all(text[at] == c for at, c in zip(cleaned.origin, cleaned.text, strict=False) if c.isalpha())


@pytest.mark.parametrize(
    ("spoken", "fluent"),
    [
        ("Prices, you know, rose. I mean, they, like, doubled", "Prices rose. they doubled"),
        ("prices you know rose basically twice", "prices rose twice"),
        ("Voters like this sort of plan, right away", "Voters like this sort of plan, right away"),
        ("You know.", "You know."),
    ],
)
def test_fillers_go_and_the_rest_keeps_its_place(spoken, fluent):
    cleaned = without_fillers(clean(spoken))
    assert cleaned.text == fluent
    assert all(spoken[at] == sign for at, sign in zip(cleaned.origin, fluent, strict=False) if sign != " ")
