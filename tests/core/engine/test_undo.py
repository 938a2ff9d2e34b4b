import random

import msgspec
import pytest

from examples import warehouse
from harness import invented
from perchcast import commands
from perchcast.engine import offline
from perchcast.query.reader import Reader
from perchcast.query.saved_watches import list_watches
from perchcast.state.store import FILE
from tests.faults.warehouse import differences

SUBJECTS = "abcdef"
PARTS = {
    "Assignment": "assignments",
    "Topic": "topics",
    "Story": "stories",
    "Storyline": "storylines",
    "Mention": "mentions",
}


def reports(first, count):
    return [
        invented.transcript(
            f"t{n}",
            SUBJECTS[n % 6],
            f"once{n}",
            time=f"2026-03-01T{n // 60:02}:{n % 60:02}Z",
            source=f"s{n % 5}",
        )
        for n in range(first, first + count)
    ]


@pytest.fixture
def desk(open_engine):
    """An engine, and all that it has published."""
    engine = open_engine(topics=3)
    records = engine.apply(commands.AddWatch("first", str(invented.vocabulary("a")[0][0])))
    records += [each for _, own in offline.feed(engine, reports(0, 30)) for each in own]
    return engine, records + offline.renew(engine)


def listings(engine):
    reader = Reader(engine.state)
    stories = [each for each in reader.groups("story", everything=True) if not each.removed]
    tables = [list(reader.segment_table().rows), stories, reader.groups("storyline", everything=True)]
    return msgspec.to_builtins(
        [*tables, reader.topics(), list_watches(engine.state), engine.settings.categories]
    )


def random_edit(engine, chance):
    reader, kind = Reader(engine.state), chance.choice(["topic", "story", "storyline"])
    rows = list(reader.segment_table().rows)

    def some(name):
        return chance.choice([row[name] for row in rows if row[name] is not None])

    part, to = chance.choice(["story", "segment"]), chance.choice(["story", "storyline"])
    return chance.choice(
        [
            commands.Rename(kind, some(kind), chance.choice(["", "Ferries", "Floods"])),
            *[commands.Merge(kind, [some(kind)], some(kind))] * 2,
            chance.choice([commands.Mute, commands.Unmute])(kind, [some(kind)]),
            *[commands.Move(part, [some(part)], to, chance.choice([None, some(to), some(to)]))] * 2,
            commands.Mark(part, [some(part)], chance.choice(["news", "routine"])),
            commands.AddWatch("second", str(invented.vocabulary(chance.choice(SUBJECTS))[0][1])),
            commands.SetCategories(chance.choice([[], ["a", "b"]])),
        ]
    )


@pytest.mark.parametrize("seed", range(8))
def test_any_run_of_edits_undone_in_reverse_leaves_every_listing_as_it_was(desk, seed):
    (engine, _), chance, history = desk, random.Random(seed), []
    for _ in range(12):
        before, answer = listings(engine), offline.apply(engine, edit := random_edit(engine, chance))
        if answer.edit is not None:
            history.append((edit, before))
        else:
            assert listings(engine) == before, answer.message
    for edit, before in reversed(history):
        assert offline.apply(engine, commands.Undo()).applied
        assert listings(engine) == before, edit
    assert len(history) > 3


@pytest.mark.parametrize("seed", range(8))
def test_with_input_between_edits_airtime_adds_up_and_consumers_agree(desk, seed):
    (engine, records), chance = desk, random.Random(seed)
    for step in range(20):
        edit = commands.Undo() if chance.random() < 0.35 else random_edit(engine, chance)
        last = engine.state.edits.latest_standing()
        # Consumers never get a watch's earlier mentions, and keep those of one that is gone.
        if not isinstance(edit, commands.AddWatch) and (last.edit > 1 or edit != commands.Undo()):
            records += engine.apply(edit)
        records += engine.add(reports(30 + 2 * step, 2))
    engine.state.commit()
    reader = Reader(engine.state)
    seconds = sum(row["airtime"] for row in reader.segment_table().rows)
    for by in ("topic", "story", "storyline"):
        assert sum(row.seconds for row in reader.airtime(by).rows) == pytest.approx(seconds, rel=0.01)
    published = {part: [] for part in warehouse.PARTS}
    for each in records:
        published.get(PARTS.get(type(each).__name__), []).append(
            msgspec.json.decode(msgspec.json.encode(each))
        )
    assert list(differences(published, engine.state.folder)) == []


def place_of(engine, name):
    story = engine.state.stories[engine.state.segments.of(name)[0].story]
    return {"story": story.id, "storyline": story.storyline}


@pytest.mark.parametrize("kind", ["story", "storyline"])
def test_each_part_of_a_merge_goes_on_drawing_its_reports_and_takes_them_along_when_undone(desk, kind):
    engine, _ = desk
    part, whole = (place_of(engine, name)[kind] for name in ("t0", "t1"))
    assert offline.apply(engine, commands.Merge(kind, [part], whole)).applied
    engine.add(reports(30, 12))
    assert [place_of(engine, name)[kind] for name in ("t30", "t31", "t36")] == [whole] * 3
    assert offline.apply(engine, commands.Undo()).applied
    assert [place_of(engine, name)[kind] for name in ("t0", "t30", "t31")] == [part, part, whole]


def test_what_cannot_be_undone_is_refused_with_its_cause(desk):
    engine, _ = desk
    story = place_of(engine, "t0")["story"]
    first, _ = (offline.apply(engine, commands.Rename("story", story, name)).edit for name in "AB")
    offline.apply(engine, commands.Delete(["t1"]))
    for number, cause in [(None, "is final"), (first, "undo that first"), (99, "no edit 99")]:
        before, answer = listings(engine), offline.apply(engine, commands.Undo(number))
        assert not answer.applied and cause in answer.message and listings(engine) == before


def test_new_categories_hold_for_the_whole_past_and_leave_all_else_alone(desk):
    engine, _ = desk
    before, *others, _ = listings(engine)
    offline.apply(engine, commands.SetCategories(["a", "b"]))
    after, *rest, _ = listings(engine)
    assert rest == others and [each | {"category": None} for each in after] == before
    first_segments = [each for each in after if each["char_start"] == 0]
    assert [each["category"] for each in first_segments if int(each["id"][1:]) % 6 < 2] == ["a", "b"] * 5
    engine.add(reports(30, 1))
    assert engine.state.segments.of("t30")[0].category == "a"


def test_a_storys_name_goes_with_its_text(desk):
    engine, _ = desk
    offline.apply(engine, commands.Rename("story", place_of(engine, "t0")["story"], "Call Ottoline"))
    offline.apply(engine, commands.Delete([f"t{n}" for n in range(0, 30, 6)]))
    engine.state.copy_to(copy := engine.state.folder / f"copy of {FILE}")
    assert b"Ottoline" not in copy.read_bytes()
