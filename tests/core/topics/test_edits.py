"""Renaming, merging, muting and forgetting."""

from collections import Counter

import pytest

from harness import invented
from perchcast.engine import offline
from perchcast.errors import PerchcastError


def hear(engine, start, subjects=range(4)):
    """Add transcripts and re-cluster. Returns each subject's one topic."""
    records = offline.discover(engine, invented.stream(subjects, 80, start))
    pairs = Counter((int(each.id.split("-")[0]), each.topic) for each in records)
    assert len(pairs) == len(subjects)
    return dict(pairs.keys())


def topics(engine):
    return {topic.topic: topic for topic in engine.state.topics.all()}


@pytest.mark.parametrize("count", [None, 4])
def test_edits_outlast_a_re_clustering_that_began_before_them_and_all_later_ones(open_engine, count):
    engine = open_engine(topics=count)
    ids = hear(engine, 0)
    early, assigner = engine.start_reclustering()(), engine._topics
    assigner.rename(ids[0], " Match  day ")
    assigner.merge([ids[1]], into=ids[0])
    assigner.mute([ids[2]], True)
    heir, gone, muted = engine.flush()
    assert (heir.label, heir.size, gone.merged_into, gone.retired, muted.muted) == (
        "Match day",
        40,
        ids[0],
        1,
        True,
    )
    engine.adopt(early)
    assert offline.renew(engine)
    for start in (100, 200):
        assert hear(engine, start) == ids | {1: ids[0]}
        records = topics(engine)
        assert (records[ids[0]].label, records[ids[1]], records[ids[2]].muted) == ("Match day", gone, True)
        assert records[ids[0]].size == 2 * records[ids[3]].size
        engine = open_engine(topics=count)


def test_an_edited_topic_survives_a_lower_count(open_engine):
    engine = open_engine(topics=4)
    ids = hear(engine, 0)
    engine._topics.rename(ids[0], "Weather")
    engine.state.commit()
    engine = open_engine(topics=1)
    hear(engine, 100, [1])
    assert engine.predict(invented.transcript("new", 0)).label == "Weather"


def test_an_empty_name_gives_a_topic_its_words_back(open_engine):
    hear(engine := open_engine(), 0)
    label = topics(engine)[0].label
    for name in ("Weather", ""):
        engine._topics.rename(0, name)
    assert topics(engine)[0].label == label


def test_forgotten_text_leaves_live_and_retired_examples_and_does_not_come_back(open_engine):
    engine = open_engine()
    hear(engine, 0)
    engine._topics.merge([1], into=0)
    engine.state.commit()
    early = engine.start_reclustering()()
    quoted = {each.id for topic in [*early.topics, topics(engine)[1]] for each in topic.examples}
    engine._topics.forget(quoted)
    assert {each.topic for each in engine.flush()} >= {1, 2, 3}
    assert engine.adopt(early)
    assert not quoted & {each.id for topic in topics(engine).values() for each in topic.examples}


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda topics: topics.rename(9, "x"), "no topic 9"),
        (lambda topics: topics.rename(0, "x" * 121), "at most 120"),
        (lambda topics: topics.mute([0, 9], True), "no topic 9"),
        (lambda topics: topics.merge([0, 9], 1), "no topic 9"),
        (lambda topics: topics.merge([0], 0), "another topic"),
        (lambda topics: topics.merge([2], 3), "3 was merged into topic 2"),
    ],
)
def test_a_wrong_edit_changes_nothing(open_engine, edit, message):
    engine = open_engine()
    hear(engine, 0)
    engine._topics.merge([3], into=2)
    before = topics(engine)
    with pytest.raises(PerchcastError, match=message):
        edit(engine._topics)
    assert topics(engine) == before
    assert engine._topics.progress.names == {}


def test_a_new_count_is_warned_of(open_engine, caplog):
    hear(open_engine(), 0)
    assert not caplog.text
    open_engine(topics=3)
    assert "--topics has changed" in caplog.text
    assert "perchcast reassign" in caplog.text
