import re
from itertools import pairwise

import numpy as np
import pytest

from harness.odd_text import at_change_of_subject
from perchcast.engine import offline
from perchcast.text.transcript import Cue, Transcript


@pytest.fixture(scope="module")
def reports(newscasts):
    """The newscasts' passages on five subjects, by a word that marks each."""
    passages = [
        text[start:end]
        for item in newscasts
        for text in [item.transcript.full_text]
        for start, end in zip(item.segments[:, 1], [*item.segments[1:, 1], len(text)], strict=True)
    ]
    return {
        word: [each for each in passages if word in each]
        for word in ("degrees", "inflation", "ferry", "nurses", "coalition")
    }


def bare(text):
    return " ".join(re.findall(r"\w+", text.lower()))


def cuts(embedder, text):
    """In words from the start."""
    [item] = embedder.embed([Transcript(id="a", text=text)])
    return [len(text[:start].split()) for start in item.segments[1:, 1]]


def test_subjects_are_parted_with_no_punctuation_or_capitals(embedder, reports):
    parts = [bare(each[1]) for each in reports.values()]
    joins = np.cumsum([len(part.split()) for part in parts])[:-1]
    assert cuts(embedder, " ".join(parts)) == pytest.approx(joins, abs=20)


def test_a_short_text_stays_whole(embedder, reports):
    assert cuts(embedder, " ".join(each[0][:180] for each in reports.values())) == []


def test_a_subject_that_first_appears_at_word_3000_gets_its_topic_and_its_minute(
    embedder, newscasts, reports, open_engine
):
    before = " ".join(
        each for word in ("degrees", "inflation", "nurses", "coalition") for each in reports[word]
    ).split()[:3000]
    words = [*before, *reports["ferry"][0].split()]
    assert len(before) == 3000
    cues = [Cue(" ".join(words[at : at + 10]), at / 2, at / 2 + 5) for at in range(0, len(words), 10)]
    items = [*newscasts, *embedder.embed([Transcript(id="long", cues=cues)])]
    *_, found = offline.discover(open_engine(model=embedder.info, topics=6), items)
    assert [each for each in found.segments if "ferry" in each.label] == found.segments[-1:]
    assert found.segments[-1].start == pytest.approx(1500, abs=10)


def test_cuts_fall_on_the_first_word_of_a_sentence(embedder, reports):
    parts = [each[1] for each in reports.values()]
    words = " ".join(parts).split()
    found = cuts(embedder, " ".join(parts))
    assert len(parts) - 1 <= len(found) <= len(parts)  # one spare cut is a known error, at "Analysts said"
    assert all(words[cut - 1].endswith(".") for cut in found)


def test_a_story_mark_cuts_a_short_text_and_one_subject(embedder, reports):
    assert cuts(embedder, "THE FERRY IS SAFE. >> GOOD. >>> THE BANK RAISED ITS RATES.") == [6]
    first, second = (" ".join(reports["ferry"][part::2]) for part in (0, 1))
    assert len(first.split()) in cuts(embedder, f"{first} >>> {second}")


@pytest.mark.parametrize("sign", ["pause", "speaker"])
@pytest.mark.parametrize("before", [0, 1, 2, 3])
def test_a_pause_or_a_new_speaker_decides_where_the_words_cannot(embedder, sign, before):
    harbour, bank = at_change_of_subject("|").split("|")
    texts = [*harbour.split(), *["of the"] * 3, *bank.split()]
    turn = 80 + before
    cues = [
        Cue(text, number + 5 * (number >= turn))
        if sign == "pause"
        else Cue(text, speaker="AB"[number >= turn])
        for number, text in enumerate(texts)
    ]
    [item] = embedder.embed([Transcript(id="a", cues=cues)])
    assert item.segments[1:, 1].tolist() == [len("\n".join(texts[:turn])) + 1]


def test_a_preview_is_set_apart_even_within_one_subject(embedder, reports):
    first, second = (" ".join(reports["ferry"][part::2]) for part in (0, 1))
    join = len(first.split())
    assert join in cuts(embedder, f"{first} Still to come, more on the ferry. {second}")
    assert cuts(embedder, f"{first} The worst is still to come for the ferry. {second}") == []


def test_a_scripted_bulletin_is_cut_at_its_items(newscasts):
    missed = []
    for item in newscasts:
        cues = item.transcript.cues
        starts = np.cumsum([len(cue.text) + 1 for cue in cues[:-1]])
        pauses = np.array([after.start - before.end for before, after in pairwise(cues)])
        missed += [np.abs(item.segments[:, 1] - start).min() > 30 for start in starts[pauses > 0.8]]
    assert len(missed) == 43 and sum(missed) <= 6
