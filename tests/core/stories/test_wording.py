from types import SimpleNamespace

import pytest

from harness.engines import published_stories
from perchcast.engine import offline
from perchcast.reading import read_paths
from perchcast.samples import ADVERTS, FLASHES
from perchcast.stories.headlines import Sentences, headline_of, telling_sentences, without_link
from perchcast.stories.openings import opening_probability


@pytest.mark.parametrize(
    ("spoken", "headline"),
    [
        ("Well, tonight, a fire has shut the port", "Tonight, a fire has shut the port"),
        ("And finally, a seal has moved in", "A seal has moved in"),
        ("Turning to the U.S. coast now, a seal has moved in", "A seal has moved in"),
        ("And the port has shut, officials say", "The port has shut, officials say"),
        ("In Tarnwick, a seal has moved in", "In Tarnwick, a seal has moved in"),
        ("Ada Quill, the mayor, has resigned", "Ada Quill, the mayor, has resigned"),
        ("And ", "And "),
    ],
)
def test_a_presenters_link_is_no_part_of_a_headline(spoken, headline):
    assert without_link(spoken, "en") == headline


@pytest.mark.parametrize("form", [str, str.upper, str.lower])
@pytest.mark.parametrize(
    "talk",
    [
        "Let's bring in the harbour master of Tarnwick, Ada Quill.",
        "She's in the port of Tarnwick for us this morning.",
        "I think the mayor has ruined the port of Tarnwick.",
        "But did you see the fire in the port of Tarnwick?",
    ],
)
def test_a_news_opening_outranks_talk_opinion_and_questions(talk, form):
    news = form("A fire has shut the port of Tarnwick, officials say.")
    assert opening_probability(news, "en") > 1.5 * opening_probability(form(talk), "en")


def test_the_samples_stories_have_their_own_sentences_and_the_advert_is_routine(
    open_engine, embedder, newscasts
):
    items = newscasts + embedder.embed(list(read_paths([str(FLASHES), str(ADVERTS)])))
    engine = open_engine(model=embedder.info)
    list(offline.discover(engine, items))
    stories = {story.transcripts[0]: story for story in published_stories(engine.state) if story.transcripts}
    ferry, blackout = stories["channel-orrel-2026-03-09"], stories["radio-kestmoor-flash-1505"]
    assert "ferry" in ferry.headline and "fire" in ferry.headline and not ferry.routine
    assert len(blackout.transcripts) == 4 and "blackout" in blackout.words and not blackout.routine
    assert stories["radio-kestmoor-break-2105"].routine


def test_a_further_development_is_a_report_and_no_talk():
    lead = "Officials say a fire has shut the port of Tarnwick, after an explosion at a fuel depot."
    more = "Police have arrested a dock worker on suspicion of arson, according to prosecutors in Kestmoor."
    talk = "Lax inspectors, ruinous tariffs, greedy insurers and cheap cranes are the villains of this tale."
    segments = [SimpleNamespace(text=f"{lead} {more} {talk}", source=name, repeat=False) for name in "ab"]
    assert {each.sentence.text for each in telling_sentences(Sentences(segments, "en"))} == {lead, more}


@pytest.mark.parametrize(
    ("language", "text", "headline"),
    [
        (
            "de",
            "im Hafen von Tarnwick hat ein Brand am Morgen zwei Lagerhallen zerstört. Feuerwehrleute haben "
            "wir da viele gesehen im Hafen. die Polizei ermittelt. das war es auch schon.",
            "Im Hafen von Tarnwick hat ein Brand am Morgen zwei Lagerhallen zerstört",
        ),
        (
            "en",
            ">> Reporter: A FIRE HAS SHUT THE PORT OF TARNWICK, OFFICIALS SAY. >> WOW.",
            "A FIRE HAS SHUT THE PORT OF TARNWICK, OFFICIALS SAY",
        ),
        ("en", ">> Quill: THE MAYOR HAS STOLEN THE FUNDS.", "Quill: THE MAYOR HAS STOLEN THE FUNDS"),
        (
            "en",
            "A winter storm has closed schools and roads across the U.S. There you see it.",
            "A winter storm has closed schools and roads across the U.S.",
        ),
    ],
)
def test_a_headline_is_one_sentence_however_its_start_is_marked(language, text, headline):
    assert headline_of([SimpleNamespace(text=text, source="a", repeat=False)], language) == headline


@pytest.mark.parametrize("case", [str, str.lower, str.upper])
@pytest.mark.parametrize(
    "other",
    [
        "My colleague Ada Quill has been at the port of Tarnwick, where a fire killed two workers.",
        "That fire, they say, has now shut it down as well.",
        "I think the mayor has totally failed the people of Tarnwick on this fire.",
    ],
)
def test_a_report_is_judged_more_printable_than_a_link_or_an_opinion(other, case):
    report = "A fire at a fuel depot has killed two workers and shut the port of Tarnwick, officials say."

    def judged(text):
        sentences = Sentences([SimpleNamespace(text=case(text), source="a", repeat=False)], "en")
        return sentences.ranked(sentences.said, {})[0][1].newsworthiness

    assert judged(report) > 2 * judged(other)
