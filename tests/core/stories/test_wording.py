import pytest

from perchcast.engine import offline
from perchcast.reading import read_paths
from perchcast.samples import ADVERTS, FLASHES
from perchcast.stories.style import news_style, without_lead_in


@pytest.mark.parametrize(
    ("spoken", "headline"),
    [
        ("To Tarnwick now, where a fire has shut the port", "A fire has shut the port"),
        ("And finally, a seal has moved in", "A seal has moved in"),
        ("Ada Quill, the mayor has resigned", "The mayor has resigned"),
        ("Ada Quill, the mayor, has resigned", "Ada Quill, the mayor, has resigned"),
        ("And ", "And "),
    ],
)
def test_a_presenters_link_is_no_part_of_a_headline(spoken, headline):
    assert without_lead_in(spoken, "en") == headline


def test_a_news_opening_outranks_background_speech_and_questions():
    sentences = [
        "A fire has shut the port",
        "The port is old",
        "They were told to leave",
        "But did you see it?",
    ]
    scores = [news_style(sentence, "en") for sentence in sentences]
    assert scores == sorted(set(scores), reverse=True)


def test_the_samples_stories_have_their_own_sentences_and_the_advert_is_routine(
    open_engine, embedder, newscasts
):
    items = newscasts + embedder.embed(list(read_paths([str(FLASHES), str(ADVERTS)])))
    engine = open_engine(model=embedder.info)
    list(offline.discover(engine, items))
    stories = {story.transcripts[0]: story for story in engine.state.stories.published() if story.transcripts}
    ferry, blackout = stories["channel-orrel-2026-03-09"], stories["radio-kestmoor-flash-1505"]
    assert ferry.headline.startswith("A passenger ferry has caught fire") and not ferry.routine
    assert len(blackout.transcripts) == 4 and "blackout" in blackout.words and not blackout.routine
    assert stories["radio-kestmoor-break-2105"].routine
