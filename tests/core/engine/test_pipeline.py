import dataclasses
import json
import time
from dataclasses import replace

import msgspec
import numpy as np
import pytest

from harness import invented
from harness.engines import published_stories
from perchcast import commands
from perchcast.commands import AddWatch
from perchcast.engine import offline
from perchcast.errors import PerchcastError
from perchcast.records import Assignment, Code, Mention
from perchcast.text.transcript import Cue, Transcript, epoch_seconds
from perchcast.topics.schedule import Action, Flow


def of(kind, records):
    return [record for record in records if isinstance(record, kind)]


def test_early_transcripts_are_pending_and_then_assigned_under_a_higher_revision(open_engine):
    engine = open_engine(topics=2)
    items = [invented.transcript(f"t{n}", n % 2, meta=msgspec.Raw(b'{"a": 1.50}')) for n in range(10)]
    records = engine.add(items)
    early, late = of(Assignment, records), of(Assignment, offline.renew(engine))
    assert [(each.status, each.topic) for each in early] == [("pending", None)] * 10
    for code, before, after in zip(of(Code, records), early, late, strict=True):
        assert (after.id, after.status, after.generation) == (before.id, "assigned", 1)
        assert after.revision > before.revision
        assert after.code_revision == code.revision
        assert bytes(after.meta) == b'{"a": 1.50}'
    engine.add(invented.stream([0, 1], 10))
    assert not of(Assignment, offline.renew(engine))


def test_a_code_counts_each_words_leaf_and_parent(open_engine):
    engine = open_engine()
    [code] = of(Code, engine.add([invented.transcript("a", 0)]))
    assert code.nodes == sorted(set(code.nodes))
    by_kind = np.bincount(np.array(code.nodes) % 2, code.counts)
    assert by_kind.tolist() == [18, 18]


def test_a_repeat_is_counted_and_a_later_text_corrects_an_earlier(open_engine):
    engine = open_engine()
    first, second = invented.transcript("a", 0), invented.transcript("a", 1)
    [original] = of(Code, engine.add([first], [100]))
    assert engine.add([first], [300]) == []
    assert engine.add([second], [200]) == []  # the repeat at 300 is the later word
    [corrected] = of(Code, engine.add([second], [400]))
    assert corrected.revision > original.revision
    assert engine.stats().duplicates == 2
    assert [each.text for each in engine.state.segments.latest(9)] == [second.transcript.text]


def test_a_transcripts_topic_is_the_one_that_covers_most_of_it(open_engine):
    engine = open_engine(topics=3)
    topic_of = {each.id[0]: each.topic for each in offline.discover(engine, invented.stream([0, 1, 2], 60))}
    item = invented.transcript("mixed", 0, 1, 2, 1)
    [found] = of(Assignment, engine.add([item]))
    assert [segment.topic for segment in found.segments] == [topic_of[each] for each in "0121"]
    assert found.topic == topic_of["1"]
    edges = [(segment.char_start, segment.char_end) for segment in found.segments]
    assert edges == [(0, 144), (144, 288), (288, 432), (432, len(item.transcript.text))]


def test_segments_of_a_timed_transcript_have_their_cues_times(open_engine):
    item = invented.transcript("timed", 0, 1)
    cues = [Cue(word, 1.0 * number, 1.0 * number + 0.5) for number, word in enumerate(item.words)]
    [found] = of(Assignment, open_engine().add([replace(item, transcript=Transcript(id="timed", cues=cues))]))
    assert [(segment.start, segment.end) for segment in found.segments] == [(0, 17.5), (18, 35.5)]


def test_text_past_retention_is_forgotten_and_the_tree_is_not(open_engine, monkeypatch):
    engine = open_engine(retention_days=1)
    old = invented.stream([0, 1], 20)
    list(offline.discover(engine, old))
    leaves, later = engine.tree.leaves, time.time() + 2 * 86_400
    monkeypatch.setattr(time, "time", lambda: later)
    engine.run_background_step()
    assert of(Code, engine.add(old[:1]))  # no longer a duplicate
    assert engine.state._db.value("SELECT count(*) FROM segments") == 1
    assert engine.tree.leaves == leaves


def test_a_second_run_continues_the_state_and_answers_for_repeats_too(open_engine):
    items = invented.stream([0, 1, 2], 90)
    first = {each.id: each for each in offline.discover(open_engine(topics=3), items[:60])}
    second = list(offline.discover(open_engine(topics=3), items[30:]))
    assert [each.id for each in second] == [item.transcript.id for item in items[30:]]
    for each in second[:30]:
        assert (each.tree_id, each.topic) == (first[each.id].tree_id, first[each.id].topic)
        assert each.code_revision == first[each.id].code_revision


def test_as_streamed_keeps_the_generation_of_the_moment(open_engine, tmp_path):
    items, settings = invented.stream([0, 1], 110), {"topics": 2, "recluster_every": 50}
    streamed = list(offline.discover(open_engine(**settings), items, as_streamed=True))
    final = list(offline.discover(open_engine(tmp_path / "other", **settings), items))
    assert [each.generation for each in streamed] == [1] * 100 + [2] * 10
    assert {each.generation for each in final} == {3}


def test_a_state_bound_to_a_cluster_does_not_grow_offline(open_engine):
    engine = open_engine()
    engine.state.notes.set("cluster", "some-cluster")
    with pytest.raises(PerchcastError, match="only `serve` may change it"):
        list(offline.discover(engine, offline.with_coresets(engine, invented.stream([0], 5))))
    assert engine.tree.leaves == 0


def test_coresets_come_first_in_the_tree_and_survive_a_restart(open_engine):
    engine = open_engine(topics=2)
    items = invented.stream([0, 1], 100)
    found = list(offline.discover(engine, offline.with_coresets(engine, items)))
    assert len({(each.id[0], each.topic) for each in found}) == len({each.topic for each in found}) == 2
    points = engine.tree.arrays.points[: engine.tree.leaves].copy()
    assert (points[0] != items[0].vectors[0]).any()
    np.testing.assert_array_equal(open_engine().tree.arrays.points[: len(points)], points)


@pytest.mark.parametrize("emptied", [450, 500])
def test_corrections_that_empty_the_latest_transcripts_call_for_one_re_clustering(open_engine, emptied):
    engine, items = open_engine(), invented.stream([0, 1], 500)
    engine.add([*items, *(invented.transcript(item.transcript.id) for item in items[-emptied:])])
    assert engine.next_action(Flow.ENDED) is Action.RECLUSTER
    offline.renew(engine)
    assert {engine.next_action(flow) for flow in Flow} == {Action.TAKE}


@pytest.mark.parametrize(
    "change", [{"time": "2026-03-02"}, {"source": "Two"}, {"meta": msgspec.Raw(b"2")}, {"language": "en"}]
)
def test_the_same_text_with_other_details_is_a_correction(open_engine, change):
    engine, fields = open_engine(), {"time": "2026-03-01", "source": "One", "meta": msgspec.Raw(b"1")}
    engine.add([invented.transcript("a", 0, **fields)])
    corrected = invented.transcript("a", 0, **fields | change)
    [found] = of(Assignment, engine.add([corrected]))
    assert (found.time, found.source, found.meta) == tuple((fields | change)[name] for name in fields)
    assert engine.add([corrected]) == []


def test_a_draft_stamped_ahead_does_not_block_its_correction(open_engine):
    engine, now = open_engine(), int(time.time() * 1000)
    [draft] = of(Assignment, engine.add([invented.transcript("a", 0)], [now + 55 * 60_000]))
    assert epoch_seconds(draft.event_time) <= time.time()
    assert of(Code, engine.add([invented.transcript("a", 1)], [now]))


def test_the_event_time_has_one_format_and_time_stays_as_sent(open_engine):
    items = [
        invented.transcript("dated", 0, time="2026-03-01T21:00+01:00"),
        invented.transcript("undated", 0),
    ]
    found = of(Assignment, open_engine().add(items, [1000, 86_400_500]))
    assert [(each.time, each.event_time) for each in found] == [
        ("2026-03-01T21:00+01:00", "2026-03-01T20:00:00Z"),
        (None, "1970-01-02T00:00:00Z"),
    ]


RAIN = "Heavy rain and strong winds are expected along the coast tonight."
GOAL = "The striker scored twice as the champions won the cup final."
BANK = "The central bank raised interest rates to curb inflation."


@pytest.mark.parametrize(
    ("texts", "wanted", "topics"),
    [
        ([RAIN], None, [0]),
        ([RAIN, GOAL, BANK], 50, [0, 1, 2]),
        ([RAIN] * 500, None, [0] * 500),
        ([RAIN] * 500, 4, [0] * 500),
        ([""], None, [None]),
        (["  ", "and the 42 %", RAIN], 2, [None, None, 0]),
    ],
)
def test_odd_inputs_give_a_sensible_result(open_engine, embedder, texts, wanted, topics):
    engine = open_engine(model=embedder.info, topics=wanted)
    items = embedder.embed([Transcript(id=str(number), text=text) for number, text in enumerate(texts)])
    found = list(offline.discover(engine, items))
    assert sorted((each.topic for each in found), key=str) == sorted(topics, key=str)
    assert len(engine.state.topics.live()) == len(set(topics) - {None})
    for each, text in zip(found, texts, strict=True):
        assert each.status == ("empty" if each.topic is None else "assigned")
        if each.status == "assigned":
            assert all(word in text.lower() for word in each.label.split(", "))
            assert each.confidence > 0.5
            assert None not in json.loads(msgspec.json.encode(each))["concepts"]  # as NaN would be


def test_foreign_text_is_stored_and_watched_but_gets_no_topic_or_story(open_engine):
    engine = open_engine()
    german = [replace(invented.transcript(f"de{number}", "Wahl"), language="de") for number in range(30)]
    engine.apply(AddWatch("w", german[0].words[0]))
    records = engine.add([*german, *invented.stream([0, 1], 20)]) + offline.renew(engine)
    found = [each for each in of(Assignment, records) if each.id == "de0"] + engine.assignments(["de0"])
    assert [(a.language, a.foreign, a.status, a.topic, a.story) for a in found] == [
        ("de", True, "empty", None, None)
    ] * 2
    assert "de0" in {each.id for each in of(Mention, records)}
    assert sum(topic.size for topic in engine.state.topics.live()) == 20


def test_what_provisional_topics_placed_is_sent_again_where_it_changes(open_engine):
    engine = open_engine()
    engine.add(invented.stream([0], 5))
    offline.renew(engine)
    early = of(Assignment, engine.add(invented.stream([0, 1, 2], 90, 5)))
    assert len({each.topic for each in early}) == 1
    again = {each.id: each for each in of(Assignment, offline.renew(engine))}
    assert again.keys() == {each.id for each in early if each.id[0] != "0"}
    assert all(again[each.id].revision > each.revision for each in early if each.id in again)
    assert len({each.topic for each in again.values()} - {early[0].topic}) == 2


def test_a_pause_brings_the_first_topics_only_when_nothing_more_is_on_its_way(open_engine, monkeypatch):
    (engine := open_engine()).add(invented.stream([0], 31))
    later = time.monotonic() + 60
    monkeypatch.setattr(time, "monotonic", lambda: later)
    assert [engine.next_action(flow) for flow in (Flow.BACKLOG, Flow.LIVE)] == [Action.TAKE, Action.RECLUSTER]


def test_a_transcript_that_grows_adds_its_airtime_once(open_engine):
    (engine := open_engine()).add(invented.stream([0, 1], 10))
    offline.renew(engine)
    engine.meter.take_volume()
    for length in range(1, 6):
        engine.add([invented.transcript("growing", *[0, 1, 0, 1, 0][:length])])
    volume = engine.meter.take_volume()
    assert (sum(each.segments for each in volume), sum(each.seconds for each in volume)) == (5, 5 * 7.5)


def test_foreign_text_gets_stories_once_its_language_is_added_and_reassigned(open_engine):
    engine = open_engine()
    german = [dataclasses.replace(each, language="de") for each in invented.stream([7, 8], 6)]
    list(offline.discover(engine, [*german[:3], *invented.stream([0, 1], 20, start=6), *german[3:]]))
    assert {each.story for each in engine.state.segments.of(*(one.transcript.id for one in german))} == {None}
    engine = open_engine(model=msgspec.structs.replace(invented.MODEL, language="en,de"))
    assert offline.apply(engine, commands.Reassign()).applied
    found = engine.assignments([each.transcript.id for each in german])
    assert [each.story for each in found] == [found[0].story, found[1].story] * 3
    assert all(each.storyline is not None and not each.foreign for each in found)
    listed = {each.story: each.transcript_count for each in published_stories(engine.state)}
    assert [listed[each.story] for each in found[:2]] == [3, 3] and len(listed) == 4
