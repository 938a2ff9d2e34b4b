"""Storylines and their questions: headlines, the briefing, channels, names and a client's report."""

import re
from collections import Counter

import msgspec
import pytest
from markdown_it import MarkdownIt
from msgspec.structs import replace

from harness import affairs
from perchcast import commands
from perchcast.engine import offline
from perchcast.errors import Missing, PerchcastError
from perchcast.query import storylines
from perchcast.query.filters import Filter
from perchcast.query.groups import ranking
from perchcast.query.headlines import said_within
from perchcast.query.lines import adding_news
from perchcast.query.markdown import html, markdown
from perchcast.query.reader import Reader
from perchcast.records import Storyline
from perchcast.state.groups import Wording
from perchcast.state.selection import EVERYTHING, Selection
from perchcast.stories.headlines import telling_sentences
from perchcast.text.transcript import Cue, Transcript

ADVERT = (
    "Hurry to Brask Burgers today and get two tasty burgers for just five dollars! Download our app, order "
    "online and save. Offer ends soon, terms and conditions apply. Visit braskburgers.com now."
)


@pytest.fixture(scope="module")
def items(embedder):
    return embedder.embed(affairs.week())


@pytest.fixture
def engine(open_engine, embedder, items):
    engine = open_engine(model=embedder.info, timezone="UTC")
    engine.add(items)
    return engine


def ask(engine, **where):
    return Reader(engine.state, Filter(**where))


def storyline_of(engine, name):
    (segment, *_) = engine.state.segments.of(name)
    return engine.state.stories[segment.story].storyline


def test_each_affair_is_one_storyline_with_a_name_of_its_own_words(engine):
    members = Counter((row["id"].split("-")[0], row["storyline"]) for row in ask(engine).segment_table().rows)
    assert len(members) == len({line for _, line in members}) == 3
    names = {each.storyline: each.name for each in ask(engine).groups("storyline")}
    assert "Kestmoor" in names[storyline_of(engine, "fire-0-north")]
    seconds = sum(row["airtime"] for row in ask(engine).segment_table().rows)
    every = ask(engine).groups("storyline", everything=True)
    assert sum(each.airtime for each in every) == pytest.approx(seconds, abs=0.5)


def test_a_restart_or_another_batch_size_changes_no_storyline(open_engine, embedder, items, tmp_path, engine):
    records = []
    whole = [(row["id"], row["story"], row["storyline"]) for row in ask(engine).segment_table().rows]
    for item in items:
        restarted = open_engine(tmp_path / "other", model=embedder.info, timezone="UTC")
        records += restarted.add([item])
        restarted.state.commit()
        rows = [(row["id"], row["story"], row["storyline"]) for row in ask(restarted).segment_table().rows]
        restarted.state.close()
    assert rows == whole
    live = {each.storyline: each for each in records if isinstance(each, Storyline)}
    assert {number for number, each in live.items() if each.merged_into is None} == {
        line for *_, line in rows
    }


@pytest.mark.parametrize(
    ("day", "words"), [(1, "swept"), (2, "victims|have died"), (3, "contained|returning")]
)
def test_every_list_takes_its_headline_from_the_period(engine, day, words):
    reader, line = (
        ask(engine, since=f"2026-03-0{day}", until=f"2026-03-0{day}"),
        storyline_of(engine, "fire-0-north"),
    )
    said = " ".join(row["text"] for row in reader.segment_table().rows)
    brief = reader.briefing(10)
    headlines = [
        *(each.headline for each in [*reader.groups("storyline"), *reader.groups("story"), *brief.top]),
        *(
            each.headline
            for each in ranking(
                engine.state, "story", reader.where.selection(engine.state), "airtime", 0, 10
            ).groups
        ),
        *(row["headline"] for row in reader.story_table(everything=False).rows),
        *(row.label for row in reader.airtime("story").rows if row.story is not None),
        *(text for each in brief.storylines for text in each.developments),
    ]
    assert headlines and all(each[1:] in said for each in headlines)
    assert re.search(words, next(each.headline for each in brief.storylines if each.storyline == line))


def test_a_storylines_days_have_their_headlines_and_channels(engine):
    told = storylines.unfolding(
        engine.state, storyline_of(engine, "strike-0-north"), Filter(), 0, 4, latest=False
    )
    assert [day.date for day in told.days] == ["2026-03-01", "2026-03-02", "2026-03-03"]
    assert "collapsed" in told.days[1].headline and set(told.days[1].sources) == set(affairs.SOURCES)
    assert told.days[0].stories[0].first_source == "north"
    assert [hit.id for hit in told.hits][:2] == ["strike-0-north", "strike-0-south"] and told.total == 9


def test_a_story_that_broke_before_the_period_is_not_new_on_its_day(engine):
    line = storyline_of(engine, "strike-0-north")
    [day] = storylines.unfolding(
        engine.state, line, Filter("2026-03-01T09:00Z", "2026-03-01"), 0, 4, latest=True
    ).days
    assert day.date == "2026-03-01" and set(day.sources) == {"south", "west"} and not day.stories


def test_a_long_storylines_names_are_those_of_its_latest_segments(engine, monkeypatch):
    def mentions():
        told = storylines.unfolding(
            engine.state, storyline_of(engine, "fire-0-north"), Filter(), 0, 4, latest=True
        )
        return told.total, sum(each.mentions for each in told.names)

    segments, named = mentions()
    monkeypatch.setattr(storylines, "_SEGMENTS_NAMED", 3)
    assert mentions()[0] == segments and 0 < mentions()[1] < named


def test_the_briefing_names_its_filters_and_cuts_and_links_its_quotes(engine):
    brief = ask(engine, since="2026-03-01", source=["north", "west"]).briefing(1)
    text = markdown(brief)
    assert "Only source north, west." in text and "These are 1 of 3." in text
    assert brief.storylines[0].sources != ["west"] and "south" not in brief.storylines[0].sources
    assert len(set(brief.storylines[0].developments)) >= 2
    assert f'<a href="{brief.storylines[0].quote.url}">' in html(brief) and "<style" not in html(brief)


@pytest.mark.parametrize(
    ("label", "name", "shown"),
    [
        ("Kestmoor wildfire", None, "Kestmoor wildfire: "),
        ("Kestmoor election", None, ""),
        ("Skelvane wildfire", None, ""),
        ("Kestmoor election", "Our client", "Our client: "),
    ],
)
def test_the_briefing_prints_a_name_if_it_fits_the_headline_or_a_user_gave_it(engine, label, name, shown):
    row = engine.state.storylines[storyline_of(engine, "fire-0-north")]
    row.wording, row.name = msgspec.json.encode(Wording(label, row.worded.headline)), name
    engine.state.storylines.put([row])
    brief = ask(engine, since="2026-03-01", until="2026-03-01").briefing(10)
    [line] = [each for each in brief.storylines if each.storyline == row.id]
    assert line.name == (name or label) and f". {shown}{line.headline}\n" in markdown(brief)


def test_a_briefing_of_text_without_punctuation_goes_by_airtime(open_engine, embedder):
    engine = open_engine(model=embedder.info, timezone="UTC")
    bare = [replace(each, text=re.sub("[.,]", "", each.text).lower()) for each in affairs.week()]
    engine.add(embedder.embed(bare))
    for day in (f"2026-03-0{number}" for number in (1, 2, 3)):
        seconds = [each.airtime for each in ask(engine, since=day, until=day).briefing(10).storylines]
        assert len(seconds) > 1 and seconds == sorted(seconds, reverse=True)


def test_a_transcript_dated_a_day_ahead_does_not_empty_the_briefing(engine, embedder):
    engine.add(
        embedder.embed([Transcript(id="ahead", text="A seal has moved in.", time="2026-03-04T13:00Z")])
    )
    assert len(ask(engine).briefing(10).storylines) == 3


def test_channels_are_compared_by_their_shares_and_what_only_one_had(engine):
    found = ask(engine, source=["north", "west"]).compare(10)
    assert set(found.airtime) == {"north", "west"} and found.total == 3
    for place in (0, 1):
        assert sum(each.sources[place].share for each in found.storylines) == pytest.approx(1, abs=0.01)
    assert [each.storyline for each in found.alone["west"]] == [storyline_of(engine, "mosaic-0")]
    with pytest.raises(PerchcastError, match="no source 'east'"):
        ask(engine, source=["north", "east"]).compare(10)


def test_a_query_filters_airtime(engine):
    rows = ask(engine, query="mosaic").airtime("storyline").rows
    assert {row.storyline for row in rows} == {storyline_of(engine, "mosaic-0")} and len(rows) == 2


def test_a_day_begins_where_the_states_zone_says(open_engine, embedder, tmp_path):
    saturday_evening = Transcript(id="a", text="The ferry is late.", time="2026-03-08T03:00:00Z")
    sunday_morning = Transcript(id="b", text="The storm has passed.", time="2026-03-08T07:00:00")
    for zone, ids in [("America/Los_Angeles", ["b"]), ("UTC", ["a", "b"])]:
        engine = open_engine(tmp_path / "zoned", model=embedder.info, timezone=zone)
        engine.add(embedder.embed([saturday_evening, sunday_morning]))
        sunday = ask(engine, since="2026-03-08", until="2026-03-08")
        assert [row["id"] for row in sunday.segment_table().rows] == ids
        assert sum(row.segments for row in sunday.airtime(step="day").rows) == len(ids)
        assert f"{engine.state.transcripts['b'].event_time % 86_400 / 3600:g}" == "14"  # as it was first read
        engine.state.commit()
        engine.state.close()


def test_a_mention_links_to_its_second_and_only_over_http(engine, embedder):
    cues = [Cue("Good evening.", 0, 2), Cue("A walrus has come ashore.", 2, 5)]
    addresses = {"a": "https://example.org/news.mp4", "b": "javascript:alert(1)"}
    engine.add(
        embedder.embed([Transcript(id=k, cues=cues, url=url, source=k) for k, url in addresses.items()])
    )
    links = {each.id: each.url for each in ask(engine).mentions("walrus")}
    assert links == {"a": "https://example.org/news.mp4#t=2", "b": None}


def test_a_surname_counts_with_its_person_and_edits_of_names_can_be_undone(engine):
    def people():
        return {each.name: each for each in ask(engine).names("person", "mentions", 10)}

    before = people()
    assert set(before["Ada Quill"].spellings) == {"Ada Quill", "Quill"} and "Quill" not in before
    assert [each.name for each in ask(engine).names("place", "mentions", 1, "Quill")] == ["Kestmoor"]
    for command in [
        commands.Merge("name", ["Tom Brask"], "Ada Quill"),
        commands.Rename("name", "Ada Quill", "A. Q."),
    ]:
        assert offline.apply(engine, command).applied
    assert people()["A. Q."].mentions >= before["Ada Quill"].mentions + before["Tom Brask"].mentions
    assert offline.apply(engine, commands.Mute("name", ["A. Q."])).applied and "A. Q." not in people()
    assert all(offline.apply(engine, commands.Undo()).applied for _ in range(3)) and people() == before


def test_a_name_goes_with_its_last_transcript(engine):
    offline.apply(engine, commands.Delete([each.id for each in affairs.week() if "fire" in each.id]))
    with pytest.raises(Missing):
        ask(engine).name("Ada Quill", 5)


def test_a_clients_report_counts_adverts_apart(engine, embedder):
    engine.add(embedder.embed([Transcript(id="ad", text=ADVERT, time="2026-03-02T09:00Z", source="north")]))
    for name, query in [("Brask", "Brask"), ("<b>Quill</b>", "Quill")]:
        offline.apply(engine, commands.AddWatch(name, query))
    reader = ask(engine, since="2026-03-02", until="2026-03-02")
    report = Reader(
        reader.state, msgspec.structs.replace(reader.where, watch=["Brask", "<b>Quill</b>"])
    ).briefing(10)
    brask = report.watches[0]
    assert (brask.mentions, brask.mentions_before, brask.routine, brask.share) == (3, 3, 1, 0.5)
    assert [each.storyline for each in brask.storylines] == [storyline_of(engine, "strike-1-north")]
    assert brask.quotes and all("Brask" in each.text and each.url for each in brask.quotes)
    assert "<b>" not in MarkdownIt().render(markdown(report))
    count = next(each for each in reader.briefing(10).watches if each.watch == "Brask")
    assert (count.mentions, count.routine, round(count.usual)) == (3, 1, 3)


def test_a_further_story_is_printed_only_if_it_reads_like_news_and_repeats_nothing(engine, embedder):
    texts = [
        "You know, I just love my grandmother's apple pie, I really do.",
        "The central bank has raised interest rates by half a point, its governor said on Tuesday.",
        "Interest rates were raised by the central bank on Tuesday, by half a point, officials said.",
    ]
    reports = [Transcript(id=str(n), text=text, time=f"2026-04-0{n + 1}") for n, text in enumerate(texts)]
    engine.add(embedder.embed(reports))
    talk, rates, again = (
        engine.state.stories[each.story] for each in engine.state.segments.of("0", "1", "2")
    )
    assert [*adding_news(engine.state, [talk, rates, again], EVERYTHING, [])] == [rates]
    talk.name = "Baking"
    line = next(telling_sentences(said_within(engine.state, Selection(story=rates.id)))).sentence
    assert [*adding_news(engine.state, [talk, rates], EVERYTHING, [line])] == [talk]
