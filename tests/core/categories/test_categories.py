"""Categories on a running engine, with the default model."""

from perchcast.categories.lists import read_categories
from perchcast.engine import offline
from perchcast.topics.schedule import Action, Flow


def test_a_new_list_silences_the_old_one_and_discards_a_generation_that_began_under_it(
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
    assert (given(), engine.next_action(Flow.LIVE)) == (set(), Action.RECLUSTER)
    assert offline.renew(engine)
    assert given() == {"Health", "Business"}
