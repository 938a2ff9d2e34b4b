"""Stories, airtime and mentions do not depend on the order of the input, or on one transcript's date."""

import random
from collections import Counter
from dataclasses import replace

import pytest
from msgspec.structs import replace as edited

from harness import invented
from harness.engines import stories_in
from perchcast.commands import Delete, Merge, Rename
from perchcast.query.briefing import briefing
from perchcast.query.filters import Filter
from perchcast.query.groups import ranking
from perchcast.query.mentions import find_mentions
from perchcast.records import Assignment
from perchcast.state.selection import EVERYTHING
from perchcast.stories import recent
from perchcast.text.transcript import iso_time

START, HOUR, DAY = 1_700_000_000, 3600, 86_400
WRONG_DATES = ["0001-01-01", "1970-01-01T00:00:00Z", "2099-03-13T22:00:00Z", "9999-12-31T23:59:59Z"]


def report(name, subject, time, **more):
    return invented.transcript(
        name, subject, time=time if isinstance(time, str | None) else iso_time(time), **more
    )


def stories_of(engine):
    return stories_in(engine.state, Filter(), "oldest")


def assigned(records):
    return [each for each in records if isinstance(each, Assignment)]


@pytest.mark.parametrize("order", ["oldest first", "newest first", "by channel", "shuffled"])
def test_an_archive_gives_the_same_stories_in_any_order(open_engine, order):
    items = [
        report(
            f"{day}-{channel}", f"event {day}", START + 3 * DAY * day + HOUR * channel, source=str(channel)
        )
        for day in range(10)
        for channel in range(3)
    ]
    ordered = {
        "oldest first": items,
        "newest first": items[::-1],
        "by channel": sorted(items, key=lambda item: item.transcript.source),
        "shuffled": random.Random(0).sample(items, len(items)),
    }[order]
    (engine := open_engine()).add(ordered)
    assert sorted((story.first_seen, len(story.transcripts)) for story in stories_of(engine)) == [
        (iso_time(START + 3 * DAY * day), 3) for day in range(10)
    ]


@pytest.mark.parametrize("time", [*WRONG_DATES, None])
def test_misdated_transcripts_stop_no_later_story(open_engine, time):
    engine = open_engine()
    engine.add([report(f"wrong{number}", f"other {number}", time) for number in range(5)])
    engine.add([report(f"right{hour}", "flood", START + hour * HOUR) for hour in range(2)])
    assert [story.transcripts for story in stories_of(engine)] == [["right0", "right1"]]


@pytest.mark.parametrize("time", WRONG_DATES)
@pytest.mark.parametrize("wrong", [{0}, {1, 2}, {3}], ids=["the original", "two reruns", "a second report"])
def test_a_wrong_date_neither_hides_nor_moves_its_story(open_engine, wrong, time):
    seeds = [0, 0, 0, 1, 2, 3]
    times = [time if hour in wrong else START + hour * HOUR for hour in range(len(seeds))]
    engine = open_engine()
    engine.add([report(f"r{hour}", "flood", times[hour], seed=seed) for hour, seed in enumerate(seeds)])
    [story] = stories_of(engine)
    first = iso_time(START + min(set(range(6)) - wrong) * HOUR)
    assert (story.first_seen, story.last_seen) == (first, iso_time(START + 5 * HOUR))
    assert [each.story for each in briefing(engine.state, Filter(since=first)).new or []] == [story.story]
    assert ranking(engine.state, "story", EVERYTHING, "airtime", 0, 10).total == 1
    engine.apply(Delete([f"r{hour}" for hour in wrong]))
    assert [each.first_seen for each in stories_of(engine)] == [first]


def test_an_advert_is_routine_when_it_comes_newest_first_too(open_engine):
    engine = open_engine()
    engine.add([report(f"a{day}", "jingle", START - day * DAY, seed=0) for day in range(6)])
    assert [story.routine for story in stories_in(engine.state, Filter(), everything=True)] == [True]


def test_a_transcript_dated_tomorrow_does_not_empty_todays_briefing(open_engine, monkeypatch):
    monkeypatch.setattr("time.time", lambda: START + 3 * HOUR)
    engine = open_engine()
    engine.add([report(f"r{hour}", "flood", START + hour * HOUR) for hour in range(2)])
    engine.add([report("ahead", "vote", START + DAY + 2 * HOUR)])
    assert briefing(engine.state).stories == 1


def test_a_corrected_original_is_no_repeat_of_its_own_rerun(open_engine):
    engine = open_engine()
    engine.add([report("original", "flood", START, seed=0), report("rerun", "flood", START + HOUR, seed=0)])
    [corrected] = assigned(engine.add([report("original", "flood", START, seed=0, source="north")]))
    [rerun] = assigned(engine.add([report("rerun", "flood", START + HOUR, seed=0, source="south")]))
    assert (corrected.segments[0].repeat, rerun.segments[0].repeat) == (False, True)
    engine.add([report("second", "flood", START + 2 * HOUR)])
    assert len(stories_of(engine)) == 1


def test_corrections_push_nothing_out_of_the_memory_of_repeats(open_engine, monkeypatch):
    monkeypatch.setattr(recent, "WINDOW", 10)
    engine = open_engine()
    engine.add([report("advert", "jingle", START, seed=0)])
    engine.add([report("growing", "speech", START, seed=version) for version in range(30)])
    engine.state.commit()
    [again] = assigned(open_engine().add([report("again", "jingle", START + HOUR, seed=0)]))
    assert again.segments[0].repeat


def test_a_light_correction_stays_in_the_story_that_an_editor_gave_it(open_engine):
    engine = open_engine()
    items = [
        report(f"{subject}{hour}", subject, START + hour * HOUR) for subject in "ab" for hour in range(2)
    ]
    engine.add(items)
    kept, merged = (story.story for story in stories_of(engine))
    engine.apply(Merge("story", [merged], kept))
    engine.apply(Rename("story", kept, "Both"))
    engine.add([replace(item, transcript=edited(item.transcript, source="north")) for item in items])
    assert [(story.story, story.headline, len(story.transcripts)) for story in stories_of(engine)] == [
        (kept, "Both", 4)
    ]


@pytest.mark.parametrize("seed", range(3))
def test_the_order_of_input_changes_no_transcripts_airtime_or_mentions(
    open_engine, tmp_path, embedder, newscasts, seed
):
    chance = random.Random(seed)
    transcripts = [item.transcript for item in chance.sample(newscasts, 3)]
    cues = [cue for each in transcripts for cue in each.cues]
    for number in range(3):  # these repeat the others in part, so the order decides where segments are cut
        first = chance.randrange(len(cues) - 15)
        text = " ".join(cue.text for cue in cues[first : first + 15])
        transcripts.append(edited(transcripts[0], id=f"mix{number}", cues=None, text=text))
    items = [
        *(item for item in newscasts if item.transcript in transcripts),
        *embedder.embed(transcripts[3:]),
    ]

    def outcome(name, ordered):
        (engine := open_engine(tmp_path / name, embedder.info)).add(ordered)
        airtime, segments = Counter(), engine.state.segments.latest(1000)
        for segment in segments:
            airtime[segment.id] += segment.airtime
        found = find_mentions(engine.state, 'the OR "of the" OR minist*')
        mentions = sorted((each.id, each.char_start, each.char_end, each.time) for each in found)
        return dict(airtime), mentions, {each.id for each in segments if each.repeat}

    airtime, mentions, repeats = outcome("forward", items)
    other_airtime, other_mentions, other_repeats = outcome(
        "shuffled", chance.sample(items[3:], 3) + items[2::-1]
    )
    assert repeats != other_repeats and len(mentions) > 50
    assert (other_airtime, other_mentions) == (pytest.approx(airtime), mentions)
