"""What a consumer can know from the records alone."""

import time
from dataclasses import replace

import msgspec
import pytest

from harness import invented
from perchcast.commands import AddWatch, Delete, Merge, Resend
from perchcast.engine import offline, pipeline
from perchcast.query.briefing import briefing
from perchcast.query.filters import Filter
from perchcast.query.reader import Reader
from perchcast.query.stories import coverage
from perchcast.records import Answer, Assignment, Code, Mention, Story
from perchcast.state.selection import Selection
from perchcast.text.transcript import Transcript, iso_time

START, DAY = 1_700_000_000, 86_400


def of(kind, records):
    return [each for each in records if isinstance(each, kind)]


def report(name, subject, hour=0, **more):
    return invented.transcript(name, subject, time=iso_time(START + 3600 * hour), **more)


def resent(engine, **period):
    records = engine.apply(Resend(**period), offset=0)
    while not (isinstance(records[-1], Answer) and records[-1].finished):
        records += engine.run_background_step()[0]
    return records


def test_untimed_segments_carry_airtime_and_a_passage_its_text(open_engine):
    item = replace(invented.transcript("passage", 0, 1), is_passage=True)
    passage, other = of(Assignment, open_engine().add([item, invented.transcript("other", 0)]))
    assert [each.airtime for each in passage.segments] == [7.5, 7.5]
    assert (passage.text, other.text) == (item.transcript.text, None)


def test_a_mention_has_its_words_and_says_whether_it_is_a_repeat_or_routine(open_engine):
    engine, items = open_engine(), [report(f"a{day}", "jingle", 24 * day, seed=0) for day in range(6)]
    engine.apply(AddWatch("w", (word := items[0].words[0]).upper()))
    first, *_, last = of(Mention, engine.add(items))
    assert [(each.words, each.repeat, each.routine) for each in (first, last)] == [
        (word, False, False),
        (word, True, True),
    ]


def test_a_correction_and_a_deletion_retract_mentions_even_of_a_watch_that_has_changed(open_engine):
    engine, item = open_engine(), report("a", "flood", seed=0)
    engine.apply(AddWatch("w", item.words[0]))
    first = of(Mention, engine.add([item]))
    corrected = of(Mention, engine.add([report("a", "flood", seed=0, source="north")]))
    engine.apply(AddWatch("w", "another"))
    deleted = of(Mention, engine.apply(Delete(["a"])))
    assert first and [each.retracted for each in corrected] == [True] * len(first) + [False] * len(first)
    for taken_back, sent in (corrected[: len(first)], first), (deleted, corrected[len(first) :]):
        assert taken_back == [
            msgspec.structs.replace(each, excerpt="", marks=[], words="", retracted=True, resent=False)
            for each in sent
        ]


def test_a_large_storys_record_is_small_and_its_small_changes_are_gathered(open_engine, monkeypatch):
    engine = open_engine()
    items = [report(f"r{n}", "flood", n / 10, source="busy" if n % 2 else f"a{n}") for n in range(150)]
    sent = of(Story, [record for item in items for record in engine.add([item])])
    assert len(sent) < 40 and sent[-1].transcript_count < 150
    monkeypatch.setattr(pipeline, "_GROUP_FLUSH_SECONDS", 0)
    [last] = of(Story, engine.run_background_step()[0] + engine.run_background_step()[0])
    own = engine.state.segments.selected_transcripts(Selection(story=last.story))
    assert len(own) > 140
    assert (last.transcript_count, last.airtime, last.sources[0]) == (len(own), len(own) * 7.5, "busy")
    assert last.transcripts == own[-20:] and len(last.sources) == 20
    [listed] = Reader(engine.state).groups("story")
    assert listed.transcripts == own and len(listed.sources) > 70


def test_a_story_says_whether_it_expired_or_was_erased(open_engine, monkeypatch):
    engine = open_engine(retention_days=1)
    engine.add([report(f"{subject}{hour}", subject, hour) for subject in "ab" for hour in range(2)])
    offline.renew(engine)
    assert [each.removed for each in of(Story, engine.apply(Delete(["a0", "a1"])))] == ["erased"]
    later = time.time() + 2 * DAY
    monkeypatch.setattr(time, "time", lambda: later)
    assert [each.removed for each in of(Story, engine.run_background_step()[0])] == ["expired"]
    assert not len(engine.state.deletions)


def test_a_story_that_outlives_retention_is_not_new_and_keeps_its_merged_ids(open_engine, monkeypatch):
    engine, now = open_engine(retention_days=10), time.time()
    engine.add([report(f"{subject}{hour}", subject, hour) for subject in "ab" for hour in range(2)])
    offline.renew(engine)
    kept, merged = (story.story for story in Reader(engine.state).groups("story"))
    engine.apply(Merge("story", [merged], kept))
    monkeypatch.setattr(time, "time", lambda: now + 9 * DAY)
    engine.add([report("a-again", "a", 48, seed=0), report("b-again", "b", 49)])
    monkeypatch.setattr(time, "time", lambda: now + 11 * DAY)
    engine.run_background_step()
    assert len(engine.state.transcripts) == 2 and coverage(
        engine.state, merged, Filter()
    ).story.first_seen == iso_time(START)
    assert kept in [each.story for each in briefing(engine.state).top] and not briefing(engine.state).new


def test_resend_gives_the_last_records_unchanged_though_tree_and_topics_have_moved_on(open_engine):
    engine = open_engine(sample=60, recluster_every=60)
    items = (
        invented.stream([0, 1], 80) + invented.stream(range(2, 8), 120, 80) + [invented.transcript("empty")]
    )
    engine.apply(AddWatch("w", items[0].words[0]))
    records = [each for _, own in offline.feed(engine, items) for each in own] + engine.apply(Delete(["0-2"]))
    again = resent(engine)
    for kind in Code, Assignment:
        last = {each.id: msgspec.json.encode(each) for each in of(kind, records)}
        assert sorted(map(msgspec.json.encode, of(kind, again))) == sorted(last.values())
    mentions = [
        msgspec.structs.replace(each, resent=True) for each in of(Mention, records) if each.id != "0-2"
    ]
    assert of(Mention, again) == mentions != []
    assert [each for each in Reader(engine.state).code_table().rows if each["id"] == "0-0"] == [
        msgspec.structs.asdict(of(Code, records)[0])
    ]


def test_resend_keeps_to_its_period_and_needs_a_deployment(open_engine):
    (engine := open_engine()).add([report(f"r{hour}", hour, hour) for hour in range(4)])
    assert [each.id for each in of(Code, resent(engine, since=iso_time(START + 7200)))] == ["r2", "r3"]
    assert "give --brokers" in offline.apply(engine, Resend()).message


@pytest.mark.parametrize("tag", [None, "en"])
def test_garbled_text_founds_no_leaves_and_gets_no_topic(open_engine, embedder, newscasts, tag):
    engine = open_engine(model=embedder.info)
    list(offline.discover(engine, newscasts[:2]))
    leaves, text = engine.tree.leaves, " ".join(word[::-1] for word in newscasts[0].words)
    [found] = of(Assignment, engine.add(embedder.embed([Transcript(id="garbled", text=text, language=tag)])))
    assert (found.language, found.status, found.topic, engine.tree.leaves) == ("zxx", "empty", None, leaves)


def test_only_the_mention_that_a_correction_adds_is_news(open_engine, embedder, tmp_path):
    engine = open_engine(tmp_path / "real", embedder.info)
    engine.apply(AddWatch("w", "ferry"))
    old, new = "The ferry to the islands was late again this morning, as usual.", "A ferry is on fire. "
    sent = [
        of(Mention, engine.add(embedder.embed([Transcript(id="a", text=text)]))) for text in (old, new + old)
    ]
    assert [[each.resent for each in own if not each.retracted] for own in sent] == [[False], [False, True]]
