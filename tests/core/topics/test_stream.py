"""How topics behave as the stream moves."""

import time
from collections import Counter
from types import SimpleNamespace

import numpy as np
import pytest

from harness import invented
from perchcast.engine import offline
from perchcast.records import Assignment, Topic
from perchcast.settings import Settings
from perchcast.text.transcript import Transcript
from perchcast.topics.describing import topic_words, worded
from perchcast.topics.labels import distinctive_words
from perchcast.topics.schedule import Action, Flow, Schedule


def hear(engine, subjects, count):
    """Add transcripts and re-cluster. Returns each subject's topic, which must be a single one."""
    items = invented.stream(subjects, count, start=engine.state._db.value("SELECT count(*) FROM transcripts"))
    pairs = Counter((int(each.id.split("-")[0]), each.topic) for each in offline.discover(engine, items))
    assert len(pairs) == len(subjects)
    return dict(pairs.keys())


def topics(engine):
    return {topic.topic: topic for topic in engine.state.topics.all()}


@pytest.mark.parametrize("count", [3, 6, 10])
def test_the_number_of_topics_comes_from_the_data_and_then_holds(open_engine, count):
    engine = open_engine()
    first = hear(engine, range(count), 30 * count)
    labels = {topic.label for topic in topics(engine).values()}
    assert len(set(first.values())) == count
    assert hear(engine, range(count), 10 * count) == first
    assert len(topics(engine)) == len(labels) == count
    assert engine.stats().quality["stability"] == 1


def test_a_new_subject_gets_a_new_id_and_says_where_it_came_from(open_engine):
    engine = open_engine()
    first = hear(engine, range(5), 200)
    second = hear(engine, range(6), 120)
    born = topics(engine)[second.pop(5)]
    assert second == first
    assert (born.topic, born.born) == (5, 2)
    assert born.split_from in first.values()
    assert set(born.words) <= set(invented.vocabulary(5)[0])


def test_a_silent_topic_keeps_its_id_and_label(open_engine):
    engine = open_engine(sample=200)
    first = hear(engine, range(5), 200)
    label = topics(engine)[first[4]].label
    for _ in range(3):
        hear(engine, range(4), 200)
    assert topics(engine)[first[4]].label == label
    assert hear(engine, range(5), 50) == first


def test_a_retired_id_names_its_heir_and_is_never_used_again(open_engine):
    first = hear(open_engine(topics=4), range(4), 120)
    engine = open_engine(topics=3)
    second = hear(engine, range(4), 4)
    joined = [subject for subject in first if first[subject] != second[subject]]
    retired = [topics(engine)[first[subject]] for subject in joined]
    assert [(each.retired, each.merged_into) for each in retired] == [(2, 4), (2, 4)]
    third = hear(open_engine(topics=4), range(4), 4)
    assert {third[subject] for subject in joined} == {5, 6}


def test_a_transcript_far_from_every_topic_gets_a_low_confidence(open_engine):
    engine = open_engine()
    hear(engine, range(4), 160)

    def confidence(subjects):
        records = engine.add(invented.stream(subjects, 20, start=1000))
        return np.mean([each.confidence for each in records if isinstance(each, Assignment)])

    assert confidence(range(4)) > 0.9
    assert confidence(range(10, 30)) < 0.3


def test_labels_pass_over_boilerplate_habits_and_forms_of_one_word():
    documents = [["welcome", "price", "prices", "oil", "said"]] * 9 + [["welcome", "goal", "match"]] * 9
    documents[0] = [*documents[0], *["basically"] * 50]
    first, second = distinctive_words(documents, np.repeat([0, 1], 9), frozenset({"said"}), "en")
    assert (first[:2], second[:2]) == (["oil", "price"], ["goal", "match"])
    assert not {"prices", "said"} & set(first)


def test_re_clustering_is_due_by_count_and_by_time(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(time, "monotonic", lambda: now[0])
    schedule = Schedule(Settings(recluster_every=2000, recluster_seconds=900), sampled=10_000, waiting=0)
    now[0] = 5000
    assert schedule.next_action(Flow.LIVE) is Action.TAKE  # nothing has come
    schedule.restart(10_000, 1999)
    now[0] += 899
    assert schedule.next_action(Flow.LIVE) is Action.TAKE
    now[0] += 1
    assert schedule.next_action(Flow.LIVE) is Action.RECLUSTER
    assert schedule.next_action(Flow.FINITE) is Action.TAKE
    schedule.count(1)
    assert schedule.next_action(Flow.FINITE) is Action.RECLUSTER


def test_input_waits_for_a_slow_re_clustering_but_not_for_one_that_failed():
    schedule = Schedule(Settings(recluster_every=100), sampled=10_000, waiting=100)
    schedule.started()
    assert [schedule.next_action(flow) for flow in (Flow.LIVE, Flow.FINITE)] == [Action.TAKE, Action.WAIT]
    schedule.count(100)
    assert schedule.next_action(Flow.LIVE) is Action.WAIT
    assert [schedule.failed(), schedule.failed()] == [5, 10]
    assert schedule.next_action(Flow.LIVE) is Action.TAKE


@pytest.mark.parametrize(("gap", "due"), [(1, 30), (5, 5)])
def test_the_first_clustering_waits_while_input_flows_but_not_for_long(monkeypatch, gap, due):
    now = [0.0]
    monkeypatch.setattr(time, "monotonic", lambda: now[0])
    schedule = Schedule(Settings(), sampled=0, waiting=0)
    while schedule.next_action(Flow.LIVE) is Action.TAKE:
        schedule.count(1)
        now[0] += gap
    assert now[0] == due


def test_a_topic_has_words_in_each_language_that_tells_it():
    told = [("en", "goal match"), ("de", "tor spiel"), ("de", "regen wind"), ("en", "bank shares")] * 3
    segments = [
        SimpleNamespace(story=None, source=None, language=language, words=words) for language, words in told
    ]
    words = topic_words(segments, np.array([0, 0, 1, 2] * 3), ["en", "de"], frozenset())
    assert words[0] == {"en": ["goal", "match"], "de": ["spiel", "tor"]}
    empty = Topic(tree_id="", topic=1, generation=1, label="", words=[], size=3, examples=[], born=1)
    both, german = (worded(empty, words[topic], [], [], multilingual=True) for topic in (0, 1))
    assert (both.words, both.languages["de"].label) == (["goal", "match"], "spiel, tor")
    assert (german.words, list(german.languages)) == (["regen", "wind"], ["de"])


def test_a_small_new_subject_gets_its_own_topic_and_its_first_segments_move_to_it(open_engine):
    engine = open_engine(sample=1000)
    list(offline.discover(engine, invented.stream("abcd", 1000)))
    before, latest = {each.topic: each.label for each in engine.state.topics.live()}, {}
    for _, records in offline.feed(engine, invented.stream("abcdabcdabcdn", 260, 1000)):
        latest |= {each.id: each.topic for each in records if isinstance(each, Assignment)}
    latest |= {each.id: each.topic for each in offline.renew(engine) if isinstance(each, Assignment)}
    new = {topic for name, topic in latest.items() if name.startswith("n-")}
    assert len(new) == 1 and new.isdisjoint(before) and sum(each in new for each in latest.values()) == 20
    labels = {each.topic: each.label for each in engine.state.topics.live()}
    assert before.keys() < labels.keys() and len(set(labels.values())) == len(labels)


def test_a_word_of_one_source_is_in_no_label_unless_the_subject_is_that_source_s_alone():
    told = [("A", "mumford film"), ("A", "mumford film"), ("B", "film"), ("C", "film"), ("B", "congo")] * 6
    told += [("C", "goal"), ("A", "goal")] * 6
    groups = np.array([0, 0, 0, 0, 1] * 6 + [2] * 12)
    sources, documents = [source for source, _ in told], [text.split() for _, text in told]
    assert distinctive_words(documents, groups, frozenset(), "en", None, sources) == [
        ["film"],
        ["congo"],
        ["goal"],
    ]
    assert "mumford" in distinctive_words(documents, groups, frozenset(), "en", None, ["A"] * len(told))[0]


def test_many_topics_are_grouped_and_a_few_are_not(open_engine):
    engine = open_engine()
    hear(engine, range(8), 240)
    assert {each.parent for each in topics(engine).values()} == {None}
    list(offline.discover(engine, invented.stream(range(24), 720, 240)))
    parents = {each.topic: each.parent for each in topics(engine).values()}
    assert len(parents) > 20 and None not in parents.values() and 5 <= len(set(parents.values())) <= 10
    for parent in parents.values():
        own = {each.label.partition(", ")[0] for each in topics(engine).values() if each.parent == parent}
        assert set(parent.split(", ")) <= own


def test_coarse_topics_get_finer_by_splitting_and_keep_their_ids(open_engine):
    list(offline.discover(open_engine(topics=3), invented.stream(range(12), 1200)))
    engine = open_engine()
    for _ in range(3):
        found = list(offline.discover(engine, invented.stream(range(12), 12, len(engine.state.transcripts))))
    assert len({each.topic for each in found}) == 12
    assert all(each.split_from is not None for each in topics(engine).values() if each.born > 2)


def test_text_on_no_known_subject_keeps_a_topic_and_says_that_it_does_not_fit(
    open_engine, embedder, newscasts
):
    engine = open_engine(model=embedder.info)
    list(offline.discover(engine, newscasts))
    texts = [
        "Knead the flour, yeast and salt into a soft dough, let it rise, and bake the loaf until golden.",
        "Rain will spread from the west tonight, with strong winds and frost, and sunny spells tomorrow.",
    ]
    bread, rain = map(engine.predict, embedder.embed([Transcript(id="", text=each) for each in texts]))
    assert (bread.topic is not None, bread.fits, bread.segments[0].fits) == (True, False, False)
    assert rain.fits and rain.segments[0].fits
