"""Categories on a running engine, with the default model."""

import pytest

from perchcast.categories.classifier import Classifier, embed_wording
from perchcast.categories.lists import read_categories
from perchcast.commands import SetCategories, Undo
from perchcast.concepts.batch import unit
from perchcast.engine import offline
from perchcast.text.transcript import Transcript
from perchcast.topics.schedule import Action, Flow


def test_a_new_list_holds_at_once_and_discards_a_generation_that_began_under_it(
    open_engine, embedder, newscasts
):
    engine = open_engine(model=embedder.info, categories=read_categories(["Sport", "Weather"]))
    list(offline.discover(engine, newscasts))

    def given():
        return {each.category for item in newscasts for each in engine.predict(item).segments} - {None}

    assert given() == {"Sport", "Weather"}
    early, categories = engine.start_reclustering()(), read_categories(["Health", "Business"])
    engine._topics.set_categories(categories)
    assert not engine.adopt(early)
    assert (given(), engine.next_action(Flow.LIVE)) == ({"Health", "Business"}, Action.RECLUSTER)
    assert offline.renew(engine)
    assert given() == {"Health", "Business"}


def test_small_desks_get_their_few_segments_from_a_stream_of_politics(embedder, newscasts):
    texts = {
        "science and technology": "Astronomers have found water on a distant planet with a telescope.",
        "economy, business and finance": "New tariffs on imported steel will raise prices for car makers.",
        "arts, culture, entertainment and media": "The novelist's new play opens at the national theatre.",
    }
    items = [
        *[each for each in newscasts if "coalition" in each.words],
        *embedder.embed([Transcript(id="", text=t) for t in texts.values()]),
    ]
    vectors, names = unit([each.vectors.sum(axis=0, dtype=float) for each in items]), read_categories("iptc")
    found = Classifier.learn(vectors, embed_wording(names, embedder)).predict(vectors[-3:])
    assert [names[each][0] for each in found] == list(texts)


def test_a_narrow_list_leaves_other_subjects_without_a_category(open_engine, embedder, newscasts):
    engine = open_engine(model=embedder.info, categories=read_categories(["Ferry accident", "Hospitals"]))
    list(offline.discover(engine, newscasts))
    segments = engine.state.segments.latest(-1)
    for word, category in (("ferry", "Ferry accident"), ("hospital", "Hospitals")):
        assert {each.category for each in segments if each.words.split().count(word) > 1} == {category}
    others = [
        each.category
        for each in segments
        if not {"ferry", "hospital", "hospitals", "health"} & {*each.words.split()}
    ]
    assert others.count(None) >= 0.75 * len(others)


@pytest.mark.parametrize("way", ["command", "option", "undo"])
def test_a_change_of_the_list_reaches_all_of_history_and_no_topic(open_engine, embedder, newscasts, way):
    old, new = ["Sport", "Weather"], ["Health", "Business"]
    engine = open_engine(model=embedder.info, categories=read_categories(new if way == "undo" else old))
    list(offline.discover(engine, newscasts))
    topics = [each.topic for each in engine.state.segments.latest(-1)]
    if way == "option":
        engine = open_engine(model=embedder.info, categories=read_categories(new))
        list(offline.feed(engine, []))
    else:
        offline.apply(engine, SetCategories(old if way == "undo" else new))
    if way == "undo":
        offline.apply(engine, Undo())
    segments = engine.state.segments.latest(-1)
    assert {each.category for each in segments} - {None} == set(new)
    assert [each.topic for each in segments] == topics
