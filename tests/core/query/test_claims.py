"""What is stated as fact holds: counts, names, "only", "first", mutes and undo."""

import random
from unittest import mock

import pytest

from harness import affairs
from perchcast import commands
from perchcast.engine import offline
from perchcast.names.resolving import heirs
from perchcast.query.filters import Filter
from perchcast.query.minutes import minutes
from perchcast.query.reader import Reader
from perchcast.query.stories import coverage
from perchcast.text.transcript import Transcript


@pytest.fixture(scope="module")
def items(embedder):
    return embedder.embed(affairs.week())


@pytest.fixture
def engine(open_engine, embedder, items):
    engine = open_engine(model=embedder.info, timezone="UTC")
    list(offline.discover(engine, items))
    engine.say = lambda *texts, **more: engine.add(
        embedder.embed([Transcript(**{"id": text[:40], "text": text} | more) for text in texts])
    )
    return engine


def ask(engine, **where):
    return Reader(engine.state, Filter(**where))


def do(engine, command):
    answer = offline.apply(engine, command)
    assert answer.applied, answer.message
    return answer


def place(engine, name):
    (segment, *_) = engine.state.segments.of(name)
    return segment.segment, segment.story, engine.state.stories[segment.story].storyline


@pytest.mark.parametrize(
    ("people", "others", "meet", "joined"),
    [
        ({}, {"zambia": 8, "gambia": 1, "guinea": 8, "guyana": 1}, True, {}),
        ({}, {"york": 12, "ioc": 2, "asia": 6, "aia": 1}, True, {}),
        ({"ryan corbett": 9, "anna corbett": 2, "paul quill": 9, "paula quill": 1}, {}, True, {}),
        ({"pete hegseth": 9, "pete hexeth": 1}, {}, True, {"pete hexeth": "pete hegseth"}),
        ({"pete hegseth": 9, "pete hexeth": 1}, {}, False, {}),
        ({"zhao wenlin": 3, "zhao": 5, "amy zhao": 1}, {}, False, {"zhao": "zhao wenlin"}),
        ({"robert f kennedy jr": 9, "rfk jr": 4}, {}, True, {"rfk jr": "robert f kennedy jr"}),
        (
            {},
            {"us": 9, "america": 5, "united states": 4},
            False,
            dict.fromkeys(["us", "america"], "united states"),
        ),
    ],
)
def test_spellings_are_joined_only_on_evidence(people, others, meet, joined):
    storylines = {name: {0 if meet else name} for name in people | others}
    assert heirs(people, others, storylines, "en") == joined


def test_names_are_whole_with_their_particles_and_numbers(engine):
    engine.say(
        "The minister Hendrik van der Veldt resigned on Monday after a vote in parliament.",
        "Lawyers for Carmen de la Torre said that she would appeal against the fine.",
        "Regulators have fined Channel 7 over an advert, and the G8 will discuss it.",
    )
    found = {each.name for each in ask(engine).names(None, "mentions", -1)}
    assert {"Hendrik van der Veldt", "Carmen de la Torre", "Channel 7"} <= found


@pytest.mark.parametrize("where", [{}, {"source": "north"}, {"since": "2026-03-02"}])
def test_a_names_query_finds_what_is_counted_also_as_a_watch(engine, where):
    names = ask(engine, **where).names(None, "mentions", -1)
    assert len(names) > 2
    for each in names:
        query = ask(engine, **where).name(each.name, 1).query
        assert len(ask(engine, **where).mentions(query).in_news()) == each.mentions
    do(engine, commands.AddWatch("chief", 'name:"Ada Quill"'))
    assert len(ask(engine, watch="chief").mentions()) == ask(engine).name("Ada Quill", 1).name.mentions
    records = engine.say("The fire chief Ada Quill has resigned, and nobody writes with a quill.")
    assert [each.words for each in records if getattr(each, "watch", None)] == ["Ada Quill"]


def test_only_and_first_are_not_said_of_what_another_channel_aired_under_another_story(engine):
    segment, story, line = place(engine, "mosaic-0")
    assert [each.storyline for each in ask(engine).compare(10).alone["west"]] == [line]
    assert coverage(engine.state, story, Filter(since="2026-03-02")).first == "west"
    text = "A Roman mosaic has been unearthed by archaeologists in a vineyard, and a museum wants its tiles."
    engine.say(text, id="earlier", source="north", time="2026-02-28T09:00:00Z")
    do(engine, commands.Move("segment", [place(engine, "earlier")[0]], "story"))
    assert place(engine, "mosaic-0") == (segment, story, line)
    assert ask(engine).compare(10).alone["west"] == []
    assert coverage(engine.state, story, Filter()).first is None


def test_a_comparison_within_a_storyline_gives_its_share_of_all_news(engine):
    line = place(engine, "fire-0-north")[2]
    (own,) = ask(engine, storyline=line).compare(10).storylines
    whole = next(each for each in ask(engine).compare(10).storylines if each.storyline == line)
    assert sorted(each.share for each in own.sources) == sorted(each.share for each in whole.sources)
    assert ask(engine).compare(1, offset=1).storylines == ask(engine).compare(2).storylines[1:]


def test_matches_that_case_cannot_decide_stand_apart_and_can_be_dropped(engine):
    engine.say(
        "Agents from ICE raided a farm on Monday.",
        "SKATERS CROWDED THE ICE RINK ON SUNDAY MORNING.",
        "The lake has ice on it.",
        "She dialled 9-1-1 on the anniversary of 9/11.",
    )
    counted = ask(engine).mentions("ICE").with_totals().spellings
    assert [(each.mentions, each.unsure) for each in counted] == [(1, False), (1, True)]
    assert [each.id[:6] for each in ask(engine).mentions(counted[1].query)] == ["Agents"]
    assert [each.words for each in ask(engine).mentions("9/11")] == ["9/11"]


def test_taking_a_spelling_keeps_the_other_conditions(engine):
    for source in ("north", "south"):
        engine.say(f"The {source} of Kestmore was evacuated.", source=source)
    (missed,) = ask(engine).mentions("Kestmoor source:north").left_out()
    assert {each.source for each in ask(engine).mentions(missed.query)} == {"north"}
    assert "Kestmore" in {each.words for each in ask(engine).mentions(missed.query)}
    assert "Kestmore (2)" in do(engine, commands.AddWatch("town", "Kestmoor", suggest=True)).message


def test_a_mute_carries_between_a_story_and_its_storyline(engine):
    _, story, line = place(engine, "fire-0-north")
    before = {each.storyline: each.airtime for each in ask(engine).groups("storyline", everything=True)}
    do(engine, commands.Mute("storyline", [line]))
    assert story not in [each.story for each in ask(engine).groups("story")]
    do(engine, commands.Undo())
    seconds = engine.state.stories[story].airtime
    do(engine, commands.Mute("story", [story]))
    after = {each.storyline: each.airtime for each in ask(engine).groups("storyline", everything=True)}
    assert after.get(line, 0) == pytest.approx(before[line] - seconds, abs=0.2)
    assert do(engine, commands.Mute("story", [story])).edit is None
    do(engine, commands.Undo())
    assert {
        each.storyline: each.airtime for each in ask(engine).groups("storyline", everything=True)
    } == before


def test_undo_follows_a_correction_and_passes_edits_that_do_not_conflict(engine, items):
    segment, story, _ = place(engine, "fire-0-north")
    marked = do(engine, commands.Mark("segment", [segment], "routine"))
    old = next(each.transcript for each in items if each.transcript.id == "fire-0-north")
    engine.say(old.text.replace("dozens", "scores"), id=old.id, source=old.source, time=old.time)
    assert place(engine, old.id)[1] != story
    do(engine, commands.Undo(marked.edit))
    assert place(engine, old.id)[1] == story

    renamed = do(engine, commands.Rename("story", story, "The fire"))
    do(engine, commands.Mute("story", [story]))
    do(engine, commands.Undo(renamed.edit))
    first = do(engine, commands.Merge("name", ["Tom Brask"], "Ada Quill"))
    do(engine, commands.Merge("name", ["Kestmoor"], "Ada Quill"))
    do(engine, commands.Undo(first.edit))
    assert "Tom Brask" in [each.name for each in ask(engine).names(None, "mentions", -1)]


def test_a_name_can_be_unmuted_after_a_merge_and_renamed_into_another(engine):
    for command in (
        commands.Mute("name", ["Tom Brask"]),
        merge := commands.Merge("name", ["Tom Brask"], "Ada Quill"),
    ):
        do(engine, command)
    assert do(engine, commands.Unmute("name", merge.ids)).edit
    total = sum(each.mentions for each in ask(engine).names(None, "mentions", -1))
    do(engine, commands.Rename("name", "Kestmoor", "Ada Quill"))
    names = ask(engine).names(None, "mentions", -1)
    assert [each.name for each in names].count("Ada Quill") == 1 and sum(
        each.mentions for each in names
    ) == total


@pytest.mark.parametrize("seed", range(6))
def test_after_any_edits_airtime_has_one_total_and_each_count_equals_its_list(engine, seed):
    chance, state = random.Random(seed), engine.state
    for _ in range(12):
        (segment, story, line), (_, other, another) = (
            place(engine, each.id) for each in chance.sample(state.segments.latest(-1), 2)
        )
        command = chance.choice(
            [
                commands.Merge("story", [story], other),
                commands.Merge("storyline", [line or 0], another or 0),
                commands.Move("story", [story], "storyline", another),
                commands.Move("segment", [segment], "story", other),
                commands.Mark("segment", [segment], chance.choice(["news", "routine"])),
                commands.Mute("story", [story]),
                commands.Mute("storyline", [line or 0]),
                commands.Undo(),
            ]
        )
        offline.apply(engine, command)
        whole = sum(each.airtime for each in state.segments.latest(-1))
        for by in ("story", "storyline", "topic", "language"):
            assert sum(row.seconds for row in ask(engine).airtime(by).rows) == pytest.approx(whole, abs=2)
        news = [minutes(state, Filter(), [by]).rows for by in ("source", "storyline", "topic")]
        assert len({sum(row["segments"] for row in rows) for rows in news}) == 1
        for each in ask(engine).groups("storyline", everything=True):
            rows = ask(engine, storyline=each.storyline).segment_table().rows
            assert each.airtime == pytest.approx(sum(row["airtime"] for row in rows), abs=0.2)
        for each in ask(engine).groups("story"):
            assert coverage(state, each.story, Filter()).total == each.transcript_count
        for each in ask(engine).topics():
            assert each.segments == len(list(ask(engine, topic=each.topic).segment_table().rows))
        for each in ask(engine).names(None, "mentions", -1):
            assert each.mentions == len(ask(engine).mentions(f'name:"{each.name}"').in_news())


def test_a_channels_own_words_are_neither_its_reporters_nor_everyday_ones(open_engine, embedder):
    told = "A wildfire has burned homes in the hills above Kestmoor, where firefighters battle the flames."
    own = {
        "north": "Ingrid Vossberg reports that the hydrants were probably dry, Ingrid Vossberg said.",
        "south": "Evacuees have lost their insurance.",
    }
    reports = [
        Transcript(
            id=f"{source} {n}", source=source, time=f"2026-03-01T0{n}:00Z", text=f"{told} {text} {end}"
        )
        for source, text in own.items()
        for n, end in enumerate(["Winds rose.", "Smoke spread.", "Embers flew."])
    ]
    engine = open_engine(model=embedder.info, timezone="UTC")
    with mock.patch("perchcast.stories.repeats.REPEAT_SHARE", 2):
        engine.add(embedder.embed(reports))
    words = {each.source: each.words for each in ask(engine).compare(1).storylines[0].sources}
    assert "hydrants" in words["north"] and {"ingrid", "vossberg", "probably"}.isdisjoint(words["north"])
