import time
from dataclasses import replace

import numpy as np

from harness import invented
from harness.engines import published_stories, stories_in
from perchcast.commands import Delete
from perchcast.engine import offline
from perchcast.engine.pipeline import Engine
from perchcast.engine.warm_state import WarmState
from perchcast.query.filters import Filter
from perchcast.query.stories import coverage
from perchcast.records import Assignment, Story
from perchcast.state.copies import copy_state
from perchcast.state.store import State
from perchcast.stories import active, recent
from perchcast.stories.repeats import hashed_words
from perchcast.text.transcript import Cue, Transcript, iso_time

START, HOUR = 1_700_000_000, 3600


def at(hour, subject, name=None, **fields):
    return invented.transcript(
        name or f"{subject}-{hour}", subject, time=iso_time(START + hour * HOUR), **fields
    )


def hourly(subjects, first=0):
    return [at(hour, subject) for hour, subject in enumerate(subjects, first)]


def stories(records):
    return [record for record in records if isinstance(record, Story)]


def segments(records):
    return [each for record in records if isinstance(record, Assignment) for each in record.segments]


def test_a_story_is_published_by_its_second_report_even_in_a_new_state(open_engine):
    engine = open_engine()
    first = engine.add([at(0, "flood", source="One"), at(1, "vote")])
    assert not stories(first)
    second = engine.add([at(2, "flood", source="Two")])
    [story] = stories(second)
    assert [each.story for each in segments(first + second)] == [story.story, story.story + 1, story.story]
    assert (story.transcripts, story.sources) == (["flood-0", "flood-2"], ["One", "Two"])
    assert (story.first_seen, story.detected) == (iso_time(START), iso_time(START + 2 * HOUR))
    assert story.airtime == 15 and story.headline
    assert set(story.words[:5]) <= {*invented.vocabulary("flood")[0], *invented.vocabulary(None)[0]}


def test_a_story_that_has_gone_quiet_is_taken_up_again(open_engine):
    engine = open_engine()
    [*_, story] = stories(engine.add(hourly(["trial"] * 6)))
    engine.add(hourly(range(100), 6))
    assert segments(engine.add([at(24 * 30, "trial")]))[0].story == story.story


def test_airtime_and_members_are_those_of_the_period(open_engine):
    engine = open_engine()
    engine.add(hourly(["a"] * 5 + ["b"] * 3 + ["a"]))
    ranked = stories_in(engine.state, Filter(since=iso_time(START + 5 * HOUR)), "airtime")
    assert [(story.transcripts[0], story.airtime) for story in ranked] == [("b-5", 22.5), ("a-0", 7.5)]
    assert [hit.id for hit in coverage(engine.state, ranked[0].story, Filter()).hits] == ["b-5", "b-6", "b-7"]


def test_one_broadcast_is_no_story_in_however_many_pieces(open_engine):
    engine = open_engine()
    assert not stories(engine.add([invented.transcript("long", *["new"] * 8, time=iso_time(START))]))

    def passage(source, minute):
        item = invented.transcript(f"{source}-{minute}", "live")
        cues, when = [Cue(item.transcript.text, 0, 60)], iso_time(START + 60 * minute)
        return replace(
            item, transcript=Transcript(id=item.transcript.id, cues=cues, time=when, source=source)
        )

    assert not stories(engine.add([passage("one", minute) for minute in range(6)]))
    assert stories(engine.add([passage("two", 7)]))


def test_a_repeat_is_no_evidence_and_a_report_shown_all_day_stays_news(open_engine):
    engine = open_engine()
    shown = engine.add([at(hour, "flood", seed=0) for hour in range(10)])
    assert [each.repeat for each in segments(shown)] == [False] + [True] * 9
    assert not stories(shown)
    [story] = stories(engine.add([at(11, "flood")]))
    assert (story.routine, story.airtime) == (False, 11 * 7.5)


def test_what_is_repeated_for_days_is_routine_and_not_listed(open_engine):
    engine = open_engine()
    [*_, story] = stories(engine.add([at(24 * day, "jingle", seed=0) for day in range(6)]))
    assert story.routine
    assert not stories_in(engine.state, Filter()) and not engine.stats().stories


def test_a_corrected_transcript_leaves_the_story_that_it_no_longer_tells(open_engine):
    engine = open_engine()
    engine.add(hourly(["flood"] * 3))
    [story] = stories(engine.add([at(1, "vote", "flood-1")]))
    assert (story.transcripts, story.airtime) == (["flood-0", "flood-2"], 15)


def test_a_restart_changes_nothing_even_once_the_memory_is_full(open_engine, tmp_path, monkeypatch):
    monkeypatch.setattr(recent, "WINDOW", 50)
    monkeypatch.setattr(active, "CAPACITY", 20)
    items = hourly(np.random.default_rng(0).integers(40, size=300).tolist())
    stamps = [START * 1000] * 150
    engine = open_engine()
    engine.add(items[:150], stamps)
    engine.state.commit()
    copy_state(engine.state, tmp_path / "copy")
    expected = engine.add(items[150:], stamps)
    assert len(engine.state.stories.active()) == 20 < len({story.story for story in stories(expected)})
    assert open_engine(tmp_path / "copy").add(items[150:], stamps) == expected


def test_a_standby_that_kept_its_memory_level_goes_on_as_the_leader_would(open_engine, tmp_path, monkeypatch):
    monkeypatch.setattr(recent, "WINDOW", 50)
    items = hourly(np.random.default_rng(0).integers(40, size=300).tolist())
    leader, stamps = open_engine(), [START * 1000] * 150
    leader.state.commit()
    copy_state(leader.state, tmp_path / "copy")
    with State(tmp_path / "copy", write=True) as copy:
        loaded = WarmState(copy)
        for first in range(0, 150, 30):
            loaded.catch_up(copy)  # so the last entry is left for the takeover
            leader.add(items[first : first + 30], stamps[:30])
            leader.apply(Delete([items[max(0, first - 5)].transcript.id]))
            copy.replay(leader.state.journal_entry())
            leader.state.commit()
            copy.commit()
        standby = Engine(copy, leader.settings, leader.model, warm=loaded)
        erased = items[115].transcript.full_text
        assert not loaded.recent.shingles.is_repeat(hashed_words(erased))
        assert loaded.recent.shingles.is_repeat(hashed_words(items[116].transcript.full_text))
        assert standby.add(items[150:], stamps) == leader.add(items[150:], stamps)


def test_a_story_passes_with_retention_and_its_id_is_not_used_again(open_engine, monkeypatch):
    engine = open_engine(retention_days=90)
    [first, *_] = stories(engine.add(hourly(["old"] * 5)))
    offline.renew(engine)
    later = time.time() + 91 * 24 * HOUR
    monkeypatch.setattr(time, "time", lambda: later)
    [emptied] = stories(engine.run_background_step()[0])
    assert (emptied.story, emptied.headline, emptied.transcripts) == (first.story, "", [])
    assert not published_stories(engine.state)
    assert stories(engine.add(hourly(["old"] * 2, 5)))[0].story > first.story


def test_two_stories_merge_when_a_report_shows_them_to_be_one(open_engine):
    def told(hour, *subjects):
        item = invented.transcript(f"report-{hour}", *subjects, time=iso_time(START + hour * HOUR))
        return replace(item, segments=item.segments[:1])

    engine = open_engine()
    engine.add(hourly(range(40), -40))
    apart = stories(engine.add([told(0, "fire"), told(1, "fire"), told(2, "rescue"), told(3, "rescue")]))
    assert len({story.story for story in apart}) == 2
    mixes = [("fire", "fire", "rescue"), ("rescue", "rescue", "fire"), ("fire", "rescue")]
    engine.add([told(hour, *mixes[hour % 3]) for hour in range(4, 16)])
    one, other = (engine.state.stories[story.story] for story in apart)
    heir, gone = (one, other) if one.merged_into is None else (other, one)
    assert (gone.merged_into, gone.segments) == (heir.id, 0) and heir.segments >= 14
    assert {each.story: each.merged_into for each in published_stories(engine.state)}[gone.id] == heir.id
