import msgspec
import pytest

from harness import invented
from harness.engines import stories_in
from perchcast import commands
from perchcast.commands import parse_command
from perchcast.engine import jobs, offline
from perchcast.errors import PerchcastError
from perchcast.query.filters import Filter
from perchcast.records import Answer, Assignment, Code, Mention, Story, Topic


def of(kind, records):
    return [record for record in records if isinstance(record, kind)]


def dated(subjects, count):
    return [
        invented.transcript(f"t{n}", subjects[n % len(subjects)], time=f"2026-03-{1 + n // 20:02}")
        for n in range(count)
    ]


def finish_reassigning(engine):
    records = []
    while not of(Answer, records):
        offline.renew(engine)
        records += engine.run_background_step()[0]
    return records


@pytest.fixture
def engine(open_engine):
    engine = open_engine(topics=3)
    list(offline.discover(engine, dated([0, 1, 2], 60)))
    return engine


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        (b"", "truncated"),
        (b"[]", "Expected `object`"),
        (b'{"command": "drop"}', "drop"),
        (b'{"command": "mute", "kind": "topic", "ids": []}', "length"),
        (b'{"command": "mute", "kind": "topic", "ids": [1], "why": 1}', "why"),
        (b'{"command": "rename", "kind": "story", "id": 99999999999999999999, "name": ""}', r"\$\.id"),
        (b'{"command": "remove_watch", "name": "\xff"}', "no valid command"),
        (b'{"ids": ' + b"[" * 100_000, "no valid command"),
        (b" " * 600_000, "at most"),
    ],
    ids=range(9),
)
def test_a_faulty_message_is_refused_with_its_cause(message, cause):
    with pytest.raises(PerchcastError, match=cause):
        parse_command(message)


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (commands.Rename("topic", 99, "x"), "no topic 99"),
        (commands.Rename("story", 999, "x"), "no story 999"),
        (commands.Rename("story", 0, "x" * 300), "at most 240"),
        (commands.Merge("story", [1, 999], 0), "no story 999"),
        (commands.Merge("story", [0], 0), "another story"),
        (commands.Merge("topic", [1, 99], 0), "no topic 99"),
        (commands.Mute("story", [0, 999]), "no story 999"),
        (commands.Delete(["t1", "absent"]), "'absent'"),
        (commands.AddWatch("w", "(open"), "never closed"),
        (commands.RemoveWatch("w"), "no watch"),
        (commands.Reassign("yesterday"), "yesterday"),
        (commands.SetCategories(["Sport", "sport"]), "line 2"),
    ],
    ids=str,
)
def test_a_refused_command_changes_nothing(engine, command, cause):
    [answer] = engine.apply(command, 7)
    assert (answer.applied, answer.offset) == (False, 7)
    assert cause in answer.message
    assert not engine.state.changed


def test_a_watch_sees_what_comes_between_its_adding_and_removal(engine, open_engine):
    item = invented.transcript("a", 0)
    assert offline.apply(engine, commands.AddWatch("client", item.words[0])).applied
    engine = open_engine()
    assert [watch.name for watch in engine.apply(commands.ListWatches())[-1].watches] == ["client"]
    assert len(of(Mention, engine.add([item]))) == item.words.count(item.words[0])
    engine.apply(commands.RemoveWatch("client"))
    assert not of(Mention, engine.add([invented.transcript("b", 0, seed=0)]))


def test_a_storys_name_outlasts_its_growth_until_it_is_taken_back(engine):
    own = stories_in(engine.state, Filter(), "oldest")[0]
    [named] = of(Story, engine.apply(commands.Rename("story", own.story, " The  flood ")))
    assert named.headline == "The flood"
    later = [invented.transcript(f"u{n}", 0, time="2026-03-03") for n in range(20)]
    assert {story.headline for story in of(Story, engine.add(later))} == {"The flood"}
    [unnamed] = of(Story, engine.apply(commands.Rename("story", own.story, "")))
    assert unnamed.headline == unnamed.languages["en"].headline


def test_airtime_follows_a_merge_and_a_muted_story_is_not_listed(engine):
    first, second, third = stories_in(engine.state, Filter(), "oldest")
    sent = of(Story, engine.apply(commands.Merge("story", [second.story], first.story)))
    assert {story.story: story.merged_into for story in sent} == {
        first.story: None,
        second.story: first.story,
    }
    engine.apply(commands.Mute("story", [third.story]))
    [merged] = stories_in(engine.state, Filter(since="2026-01-01"))
    assert merged.airtime == pytest.approx(first.airtime + second.airtime, abs=0.2)
    assert "was merged into" in engine.apply(commands.Mute("story", [second.story]))[-1].message
    engine.apply(commands.Unmute("story", [third.story]))
    assert len(stories_in(engine.state, Filter())) == 2


def test_a_deletion_is_the_highest_revision_and_leaves_stories_and_examples(engine):
    name = engine.state.topics.live()[0].examples[0].id
    before = engine.state.transcripts[name].assignment_revision
    records = engine.apply(commands.Delete([name, name]))
    [code], [gone], [story], [topic] = (of(kind, records) for kind in (Code, Assignment, Story, Topic))
    assert (gone.id, gone.status, gone.deleted, gone.segments, code.nodes) == (name, "empty", True, [], [])
    assert gone.revision == gone.code_revision == code.revision > before
    assert name not in story.transcripts + [example.id for example in topic.examples]
    assert engine.state.transcripts.get(name) is None


def test_reassign_sends_each_transcript_of_its_period_once_also_across_a_restart(
    engine, open_engine, monkeypatch
):
    monkeypatch.setattr(jobs, "_TRANSCRIPTS_A_STEP", 7)
    revisions = {row.id: row.assignment_revision for row in engine.state.transcripts.many(["t20", "t39"])}
    engine = open_engine(topics=2)
    assert not engine.apply(commands.Reassign("2026-03-02", "2026-03-02"), 5)[-1].finished
    assert "under way" in engine.apply(commands.Reassign(), 6)[-1].message
    assert not of(Assignment, engine.run_background_step()[0])  # it waits for the generation with two topics
    offline.renew(engine)
    sent = [record for _ in range(4) for record in engine.run_background_step()[0]]
    engine.state.commit()
    engine = open_engine(topics=2)
    engine.add([invented.transcript("later", 0, time="2026-03-02")])
    sent += finish_reassigning(engine)
    assignments = {each.id: each for each in of(Assignment, sent)}
    assert sorted(each.id for each in of(Assignment, sent)) == [f"t{n}" for n in range(20, 40)]
    assert all(assignments[name].revision > before for name, before in revisions.items())
    assert {each.topic for each in assignments.values()} <= set(engine.stats().labels)
    assert all(engine.state.segments.of(name)[0].topic == each.topic for name, each in assignments.items())
    assert not of(Code, sent)
    assert (sent[-1].offset, sent[-1].message) == (5, "reassigned 20 transcripts")


def test_reassign_sends_an_adopted_archives_codes_once(engine):
    engine.jobs.mark_unpublished()
    engine.add([invented.transcript("live", 0)])
    engine.apply(commands.Reassign(), 0)
    sent = finish_reassigning(engine)
    revisions = {each.id: each.code_revision for each in of(Assignment, sent) if each.id != "live"}
    assert {code.id: code.revision for code in of(Code, sent)} == revisions
    assert all(sum(code.counts) == 36 for code in of(Code, sent))
    engine.apply(commands.Reassign(), 1)
    assert not of(Code, finish_reassigning(engine))


@pytest.mark.parametrize("as_streamed", [False, True])
def test_the_state_holds_what_discover_prints(open_engine, as_streamed):
    engine = open_engine(recluster_every=40)
    items = invented.stream([0, 1], 80) + invented.stream(range(2, 8), 100, 80)
    printed = list(offline.discover(engine, items, as_streamed=as_streamed))
    state = open_engine().state
    for each in printed:
        [stored] = state.segments.of(each.id)
        assert (stored.topic, stored.generation) == (each.topic, each.generation)
        assert state.transcripts[each.id].assignment_revision == each.revision
    assert (len({each.generation for each in printed}) > 1) == as_streamed


def test_every_command_survives_its_own_message():
    for command in (commands.Merge("topic", [1, 2], 3), commands.AddWatch("a", "b", "meaning")):
        assert parse_command(commands.encode_command(command)) == command
    assert msgspec.json.decode(commands.encode_command(commands.ListWatches())) == {"command": "list_watches"}


def test_an_edit_sends_no_topic_that_it_left_as_it_was(engine):
    assert of(Topic, engine.apply(commands.Rename("topic", 1, "Ferries")))
    assert not of(Topic, engine.apply(commands.Rename("topic", 1, "Ferries")))


def test_merging_a_silent_topic_sends_it_alone(engine):
    (silent,) = (each for each in engine.state.topics.all() if each.topic == 2)
    engine.state.topics.put([msgspec.structs.replace(silent, size=0)])
    engine._topics._read_topics()
    assert [each.topic for each in of(Topic, engine.apply(commands.Merge("topic", [2], 1)))] == [2]
