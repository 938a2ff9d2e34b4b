"""Ids and membership are the same wherever batches end."""

import random
from dataclasses import replace

import pytest
from msgspec.structs import replace as edited

from harness import invented
from perchcast.commands import AddWatch
from perchcast.engine import offline
from perchcast.records import Assignment, Code, Mention
from perchcast.topics.schedule import Action, Flow

_DECIDED = "merged_into", "published", "segments", "first_seen", "last_seen"


def broadcasts(seed, newscasts):
    """Real sentences with repeats, copies, corrections and live captions among them."""
    chance, items = random.Random(seed), []
    for number, item in enumerate(newscasts):
        items.append(replace(item, is_passage=chance.random() < 0.2))
        earlier = chance.choice(items[-4:-1] or items)
        rerun = edited(earlier.transcript, id=f"rerun {number}")
        corrected = edited(item.transcript, id=earlier.transcript.id, source=earlier.transcript.source)
        items.append(
            [earlier, replace(earlier, transcript=rerun), replace(item, transcript=corrected)][number % 3]
        )
    return items


def outcome(engine, items, ends_after):
    records = engine.apply(AddWatch("w", "ferry OR minister OR degrees OR " + invented.vocabulary(0)[0][0]))
    for stamp, item in enumerate(items, 1):
        engine.take(item, stamp)
        if ends_after() or engine.next_action(Flow.FINITE) is not Action.TAKE:
            records += engine.flush() + offline.renew(engine, Flow.FINITE)
    records += engine.flush() + offline.renew(engine)
    state = engine.state
    return {
        "segments": [
            (s.id, s.leaves, s.topic, s.story, s.report, s.repeat) for s in state.segments.latest(-1)
        ],
        "stories": [
            (s.id, s.storyline, s.routine, *(getattr(s, f) for f in _DECIDED))
            for s in state.stories.after(-1, -1)
        ],
        "storylines": {s.id: s.merged_into for s in state.storylines.after(-1, -1) if s.segments},
        "codes": [(each.id, each.revision, each.nodes) for each in records if isinstance(each, Code)],
        "assignments": [
            (each.id, each.revision, [(s.topic, s.story, s.storyline, s.routine) for s in each.segments])
            for each in records
            if isinstance(each, Assignment)
        ],
        "mentions": [(m.id, m.char_start, m.story, m.retracted) for m in records if isinstance(m, Mention)],
    }


def assert_same_in_any_batches(open_engine, items, seed):
    chance = random.Random(seed)
    alone = outcome(open_engine("alone"), items, lambda: True)
    assert outcome(open_engine("whole"), items, lambda: False) == alone
    assert outcome(open_engine("parts"), items, lambda: chance.random() < 0.2) == alone
    assert alone["mentions"] and len({topic for _, _, topic, *_ in alone["segments"]}) > 2
    return alone


@pytest.mark.parametrize("seed", range(3))
def test_of_newscasts_with_repeats_and_corrections(open_engine, tmp_path, embedder, newscasts, seed):
    def opened(name):
        return open_engine(tmp_path / name, embedder.info, recluster_every=25, sample=150)

    found = assert_same_in_any_batches(opened, broadcasts(seed, newscasts), seed)
    assert any(retracted for *_, retracted in found["mentions"]) and any(s[-1] for s in found["segments"])


@pytest.mark.parametrize("seed", range(3))
def test_of_a_stream_that_turns_to_other_subjects(open_engine, tmp_path, seed):
    items = [
        *invented.stream([0, 1, 2], 150, start=1000 * seed),
        *invented.stream([3, 4], 150, start=1000 * seed + 500),
    ]
    assert_same_in_any_batches(lambda name: open_engine(tmp_path / name, sample=100), items, seed)
