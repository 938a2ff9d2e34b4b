import numpy as np
import pytest

from perchcast.text.breaks import LINE_ODDS, SENTENCE_ODDS, find_breaks
from perchcast.text.cleaning import clean
from perchcast.text.transcript import Cue, Transcript


def odds(text=None, cues=None, language="en"):
    """The odds at each break, by the word that follows it."""
    cleaned = clean(Transcript(id="a", text=text, cues=cues).full_text)
    breaks = find_breaks(cleaned, cues or [], language)
    return {cleaned.text[place:].split()[0]: each for place, each in zip(*breaks, strict=True)}


def test_titles_initials_and_ordinals_end_no_sentence():
    found = odds("Mr. Khan met U.S. envoys on 12. Januar. Rain fell\nall day")
    assert found == {"Rain": SENTENCE_ODDS, "all": LINE_ODDS}


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("en", "Prices rose. But wages fell. Storms came. And finally football"),
        ("de", "Preise stiegen. doch Löhne sanken. Stürme kamen. und nun Fußball"),
    ],
)
def test_a_cue_phrase_draws_a_cut_and_a_reference_back_repels_one(language, text):
    continuing, plain, turning = odds(text, language=language).values()
    assert continuing < plain < turning
    assert set(odds(text, language="fr").values()) == {SENTENCE_ODDS}


@pytest.mark.parametrize("stretched", [False, True])
def test_a_pause_counts_whether_or_not_the_cue_before_is_stretched_over_it(stretched):
    starts = [0, 1, 2, 8, 9, 10]
    cues = [
        Cue(f"<i>word{number}.</i>", start, following if stretched else start + 1)
        for number, (start, following) in enumerate(zip(starts, [*starts[1:], 11], strict=True))
    ]
    assert [word for word, each in odds(cues=cues).items() if each > SENTENCE_ODDS] == ["word3."]


def test_a_new_speaker_counts_and_an_unnamed_cue_does_not():
    cues = [Cue(f"word{number}", speaker=name) for number, name in enumerate(["A", "A", None, "A", "B"])]
    assert [word for word, each in odds(cues=cues).items() if each > LINE_ODDS] == ["word4"]


def test_a_captioners_story_mark_is_certain_and_a_quoted_email_is_not():
    found = odds("RAIN FELL >> STORMS CAME &gt;&gt;&gt; PRICES ROSE")
    assert SENTENCE_ODDS < found[">>"] < found[">>>"] == np.inf
    assert np.isfinite(find_breaks(clean(">>> Rain fell.\n>>> Prices rose."), [], "en").odds).all()
