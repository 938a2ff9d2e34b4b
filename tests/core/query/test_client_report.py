"""Speakers, the client's report, and the editor's briefing."""

import pytest

from harness import affairs
from perchcast import commands
from perchcast.engine import offline
from perchcast.errors import PerchcastError
from perchcast.query.filters import Filter
from perchcast.query.markdown import html, markdown
from perchcast.query.reader import Reader
from perchcast.reading.audiences import read_audiences
from perchcast.records import Mention
from perchcast.state.store import FILE
from perchcast.text.transcript import Cue, Transcript

WEEK = {"since": "2026-03-01", "until": "2026-03-03"}
INTERVIEW = Transcript(
    id="interview",
    source="north",
    time="2026-03-02T12:00:00Z",
    cues=[
        Cue("Was the reservoir empty when the blaze began?", 0, 3, "Ingrid Vossberg"),
        Cue("The reservoir was full.", 3, 5, "Ada Quill"),
        Cue("Nobody drained the reservoir.", 5, 7, "Ada Quill"),
    ],
)


@pytest.fixture
def engine(open_engine, embedder):
    engine = open_engine(model=embedder.info, timezone="UTC")
    offline.apply(engine, commands.AddWatch("Town", "Kestmoor"))
    list(offline.discover(engine, embedder.embed([*affairs.week(), INTERVIEW])))
    return engine


def ask(engine, **where):
    return Reader(engine.state, Filter(**where))


def test_speakers_are_kept_can_be_asked_for_and_are_erased(engine):
    def speakers(query):
        return [each.speaker for each in ask(engine).mentions(query)]

    assert speakers("reservoir") == ["Ingrid Vossberg", "Ada Quill", "Ada Quill"]
    assert speakers("reservoir speaker:quill") == ["Ada Quill"] * 2
    assert speakers("reservoir NOT speaker:Quill") == speakers('reservoir speaker:"Ingrid Vossberg"')
    assert ask(engine).search("drained", "phrase", 0, 1).hits[0].speaker == "Ada Quill"
    assert "Ingrid Vossberg; Ada Quill" in [row["speakers"] for row in ask(engine).segment_table().rows]
    offline.apply(engine, commands.Delete(["interview"]))
    engine.state.compact()
    assert not any(each.turns for each in engine.state.segments.latest(-1))
    assert b"Vossberg" not in (engine.state.folder / FILE).read_bytes()


def test_every_table_of_a_report_adds_up(engine):
    offline.apply(engine, commands.SetAudiences({"North": 1000, "south": 30}))
    report = ask(engine, watch="Town", **WEEK).briefing(10)
    (own,) = report.watches
    assert (report.title, report.period) == ("Town on air", "1 to 3 March 2026")
    assert own.mentions > len(own.clips) == 9
    for rows in (own.clips, own.sources):
        assert sum(each.mentions for each in rows) == sum(own.days.values()) == own.mentions
        assert sum(each.audience or 0 for each in rows) == own.audience == 3 * 1030
    assert len(list(report.table().rows)) == 9
    assert all("Kestmoor" in each.quote.text and each.quote.text.endswith(".") for each in own.clips)
    assert "share of voice" not in markdown(report) and "audience" in html(report)
    offline.apply(engine, commands.Undo())
    assert "audience" not in html(ask(engine, watch="Town", **WEEK).briefing(10))


def test_a_dismissed_mention_leaves_the_counts_the_report_and_consumers_until_it_is_undone(engine):
    def counts():
        reader = ask(engine, watch="Town", **WEEK)
        (listed,) = ask(engine, **WEEK).watch_counts()
        return {len(reader.mentions()), reader.briefing(1).watches[0].mentions, listed.mentions}

    (before,), wrong = counts(), next(iter(ask(engine, watch="Town").mentions()))
    for command, left in [
        (commands.DismissMention("Town", wrong.segment, wrong.char_start), before - 1),
        (commands.Undo(), before),
    ]:
        (told,) = (each for each in engine.apply(command) if isinstance(each, Mention))
        assert (told.id, told.char_start, told.retracted) == (wrong.id, wrong.char_start, left < before)
        assert counts() == {left}
    assert not offline.apply(engine, commands.DismissMention("Town", wrong.segment, 10**6)).applied


@pytest.mark.parametrize(
    "table",
    [
        "source,audience\nNorth,1200000\nSouth West,950\n",
        'North,"1,200,000"\r\nSouth West,950\r\n',
        "\ufeffReach in 2026\n\nSender;Reichweite\nNorth;1.200.000\n;\nSouth West;950\n",
        "Audience\tSource\n1 200 000\tNorth\n950.0\tSouth West",
    ],
)
def test_audiences_read_the_same_however_they_were_saved(tmp_path, table):
    (file := tmp_path / "audiences.csv").write_text(table)
    assert read_audiences(str(file)) == {"North": 1_200_000, "South West": 950}


def test_other_columns_a_total_and_exponents_change_no_audience(tmp_path):
    table = "Region,Channel,Viewers\nA,North,1.20E+06\nB,South\xa0West,950\n,Total,1200950"
    (file := tmp_path / "audiences.csv").write_text(table)
    assert read_audiences(str(file)) == {"North": 1_200_000, "South West": 950}


@pytest.mark.parametrize(
    "table",
    [
        "North,1.2m",
        "North,n/a\nSouth,5",
        "Source,Audience\nNorth,\nSouth,5",
        "North,5\nnorth,6",
        "North,5\nSouth,1,200",
        "North",
        "",
    ],
)
def test_an_unclear_table_of_audiences_is_refused(tmp_path, table):
    (file := tmp_path / "audiences.csv").write_text(table)
    with pytest.raises(PerchcastError, match=r"audiences\.csv"):
        read_audiences(str(file))


def test_an_editor_chooses_types_moves_and_drops_lines_and_every_form_follows(engine):
    def edit(line, **changes):
        assert offline.apply(engine, commands.EditLine("2026-03-02", line.storyline, **changes)).applied
        return ask(engine, since="2026-03-02", until="2026-03-02").briefing(10)

    usual = ask(engine, since="2026-03-02", until="2026-03-02").briefing(10)
    first, second, *_ = usual.storylines
    assert "Town" not in markdown(usual) and "Town" in markdown(usual, watches=True)
    assert edit(first, sentence=first.choices[1].sentence).storylines[0].headline == first.choices[1].text
    typed = edit(second, text="The <b>mosaic</b> is safe", place=1)
    assert [each.storyline for each in typed.storylines[:2]] == [second.storyline, first.storyline]
    assert "1. The &lt;b&gt;mosaic&lt;/b&gt; is safe" in html(typed)
    assert first.storyline not in [each.storyline for each in edit(first, dropped=True).storylines]
    assert not any("mosaic</b>" in each.heading for each in ask(engine, **WEEK).briefing(10).storylines)
    offline.apply(engine, commands.Delete(["mosaic-0", "mosaic-1"]))
    engine.state.compact()
    assert b"mosaic</b>" not in (engine.state.folder / FILE).read_bytes()


@pytest.mark.parametrize(("apart", "clips"), [(20, 1), (600, 2)])
def test_mentions_in_two_stories_are_one_clip_if_one_follows_the_other_closely(
    engine, embedder, apart, clips
):
    cues = [
        Cue("Maddle Water has appointed a retired judge to its board of directors.", 0, 6),
        Cue(">>> A whale was freed from nets by divers who work for Maddle Water.", apart, apart + 6),
    ]
    engine.add(embedder.embed([Transcript(id="late", source="north", time="2026-03-03T22:00Z", cues=cues)]))
    _, second = engine.state.segments.of("late")
    assert offline.apply(engine, commands.Move("segment", [second.segment], "story")).applied
    offline.apply(engine, commands.AddWatch("Water", '"Maddle Water"'))
    (own,) = ask(engine, watch="Water", **WEEK).briefing(5).watches
    assert (own.mentions, len(own.clips)) == (2, clips)
