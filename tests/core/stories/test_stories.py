import time
from dataclasses import replace

import numpy as np
import pytest

from perchcast import offline
from perchcast.reading import read_paths
from perchcast.records import Story
from perchcast.samples import FLASHES
from perchcast.state.copies import copy_state
from perchcast.stories import memory
from perchcast.text.transcript import Cue, Transcript, iso_time
from tests import invented

START, HOUR = 1_700_000_000, 3600


def hourly(subjects, first=0, **fields):
    return [
        invented.transcript(f"{subject}-{hour}", subject, time=iso_time(START + hour * HOUR), **fields)
        for hour, subject in enumerate(subjects, first)
    ]


def usual(count, seed=0):
    return np.random.default_rng(seed).integers(5, size=count).tolist()


def stories(records):
    return [record for record in records if isinstance(record, Story)]


@pytest.fixture
def warm(open_engine):
    engine = open_engine()
    assert not stories(engine.add(hourly(usual(300))))
    return engine


def test_a_new_subject_is_raised_once_and_then_grows(warm):
    told = stories(warm.add(hourly(["new", 0, 1] * 7, 300)))
    assert {story.story for story in told} == {0}
    assert 3 <= len(told[0].transcripts) <= 4
    assert told[0].first_seen == iso_time(START + 300 * HOUR)
    assert told[0].detected == told[-1].detected == iso_time(START + int(told[0].transcripts[-1][4:]) * HOUR)
    assert told[-1].transcripts == [f"new-{hour}" for hour in range(300, 321, 3)]
    assert len(set(told[-1].words)) == 10 and set(told[-1].words) <= set(invented.vocabulary("new")[0])
    assert warm.state.stories.published() == told[-1:]


def test_a_rare_subject_is_raised_when_it_surges(open_engine):
    subjects = usual(600)
    subjects[50::200] = ["rare"] * 3
    engine = open_engine()
    assert not stories(engine.add(hourly(subjects)))
    told = stories(engine.add(hourly(["rare"] * 10, 600)))
    assert told and all(name.startswith("rare") for name in told[-1].transcripts)


def test_a_steady_stream_raises_few_stories_however_fast_it_comes(open_engine):
    subjects = np.random.default_rng(1).integers(30, size=3000).tolist()
    engine = open_engine()
    engine.add(invented.stream(subjects, 3000), [START * 1000] * 3000)
    assert len(engine.state.stories.published()) <= 3


@pytest.mark.parametrize(("lateness", "raised"), [(24, False), (48, True)])
def test_a_transcript_later_than_the_lateness_raises_nothing(open_engine, lateness, raised):
    engine = open_engine(lateness_hours=lateness)
    engine.add(hourly(usual(1000)))
    assert bool(stories(engine.add(hourly(["new"] * 8, 960)))) == raised


def test_a_backlog_makes_its_subject_old_news(warm):
    assert not stories(warm.add(hourly(["archive"] * 40, -1000)))
    assert not stories(warm.add(hourly(["archive", 0, 1] * 3, 300)))


def test_one_date_far_ahead_does_not_make_the_rest_late(warm):
    warm.add(hourly([0], 10_000))
    assert stories(warm.add(hourly(["new"] * 5, 300)))


def test_one_broadcast_is_no_story_in_however_many_pieces(warm):
    assert not stories(
        warm.add([invented.transcript("long", *["new"] * 8, time=iso_time(START + 300 * HOUR))])
    )

    def captions(source, minutes):
        for minute in minutes:
            item = invented.transcript(f"{source}-{minute}", "live")
            when = iso_time((START // HOUR + 302) * HOUR + 60 * minute)
            cues = [Cue(item.transcript.text, 0, 60)]
            yield replace(
                item, transcript=Transcript(id=item.transcript.id, cues=cues, time=when, source=source)
            )

    assert not stories(warm.add(list(captions("one", range(6)))))
    assert stories(warm.add([item for source in "abcd" for item in captions(source, [7])]))


def test_copies_of_one_text_are_no_story(open_engine):
    assert not stories(open_engine().add([invented.transcript(f"t{n}", 0, seed=0) for n in range(500)]))


def test_corrected_transcripts_no_longer_count(warm):
    warm.add(hourly(["new"] * 2, 300))
    warm.add(
        [invented.transcript(f"new-{hour}", 0, time=iso_time(START + hour * HOUR)) for hour in (300, 301)]
    )
    assert not stories(warm.add(hourly(["new"] * 2, 302)))


def test_a_restart_changes_nothing_even_once_the_memory_thins(open_engine, tmp_path, monkeypatch):
    monkeypatch.setattr(memory, "_KEPT", 40)
    monkeypatch.setattr(memory, "_REACHES", ((1, 40), (2, 120), (4, 280)))
    engine = open_engine()
    assert stories(engine.add(hourly(usual(400) + ["new"] * 5), [2 * START * 1000] * 405))
    engine.state.commit()
    copy_state(engine.state, tmp_path / "copy")
    more = hourly(["new", "other"] * 5, 405), [2 * START * 1000] * 10
    expected = engine.add(*more)
    assert len({story.story for story in stories(expected)}) == 2
    assert len(engine._stories._memory) == 120
    assert open_engine(tmp_path / "copy").add(*more) == expected


def test_a_story_passes_with_retention_and_its_id_is_not_used_again(warm, monkeypatch):
    [first, *_] = stories(warm.add(hourly(["new"] * 5, 300)))
    offline.renew(warm)
    later = time.time() + 91 * 24 * HOUR
    monkeypatch.setattr(time, "time", lambda: later)
    list(offline.feed(warm, hourly(usual(300), 305)))
    assert not warm.state.stories.published()
    assert stories(warm.add(hourly(["newer"] * 5, 605)))[0].story > first.story


def test_the_invented_flashes_are_the_samples_one_story(open_engine, embedder, newscasts):
    flashes = embedder.embed(list(read_paths([str(FLASHES)])))
    engine = open_engine(model=embedder.info)
    list(offline.discover(engine, newscasts + flashes))
    [story] = engine.state.stories.published()
    assert story.transcripts == [item.transcript.id for item in flashes]
    assert "blackout" in story.words
