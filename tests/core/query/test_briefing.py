import msgspec
import pytest
from markdown_it import MarkdownIt

from harness import invented
from harness.engines import watch_mentions
from perchcast.query.briefing import briefing
from perchcast.query.filters import Filter
from perchcast.query.markdown import markdown
from perchcast.query.watch_counts import WatchCount
from perchcast.text.highlights import quotation, word_marks
from perchcast.text.transcript import Cue

FIRST_DAY, SECOND_DAY = Filter(until="2026-03-01"), Filter("2026-03-02", "2026-03-02")
REPORTS = {"fading": (8, 3), "steady": (5, 5), "rising": (3, 12), "new": (0, 7)}


@pytest.fixture
def engine(open_engine, monkeypatch):
    """Four stories over two days, in reports of 20 seconds."""
    engine = open_engine()
    engine.add([invented.transcript(f"{number}", number, time="2026-02-01") for number in range(50)])
    for day in range(2):
        for hour in range(12):
            for subject in (subject for subject, counts in REPORTS.items() if hour < counts[day]):
                time, source = f"2026-03-0{day + 1}T{hour:02}:00Z", "Orrel" if hour % 3 else "Vessary"
                item = invented.transcript(f"{subject}-{day}-{hour}", subject, time=time, source=source)
                cues = [Cue(item.transcript.text, 60, 80)]
                item.transcript.text, item.transcript.cues = None, cues
                engine.add([item])
    return engine


def subjects(stories):
    return [story.quote.id.partition("-")[0] for story in stories]


def test_stories_are_top_new_or_rising_by_their_airtime_in_the_period(engine):
    brief = briefing(engine.state, SECOND_DAY)
    assert (brief.since, brief.until, brief.stories) == ("2026-03-02T00:00:00Z", "2026-03-03T00:00:00Z", 4)
    assert subjects(brief.top) == ["rising", "new", "steady", "fading"]
    assert (subjects(brief.new), subjects(brief.rising)) == (["new"], ["rising"])
    top = brief.top[0]
    assert (top.airtime, top.airtime_before, top.sources) == (240, 60, ["Orrel", "Vessary"])
    assert subjects(briefing(engine.state, FIRST_DAY, limit=2).top) == ["fading", "steady"]


def test_a_quote_is_from_the_period_and_has_its_second(engine):
    for story in briefing(engine.state, Filter("2026-03-02", source="Orrel")).top:
        quote = story.quote
        assert [each.text for each in engine.state.segments.of(quote.id)] == [quote.text]
        hour = int(quote.id.rpartition("-")[2])
        assert (quote.time, quote.start, quote.source) == (f"2026-03-02T{hour:02}:01:00Z", 60, "Orrel")


def test_the_default_period_is_the_last_day_on_air_despite_a_wrong_date(engine):
    engine.add([invented.transcript("misdated", "other", time="2926-03-02")])
    brief = briefing(engine.state)
    assert (brief.since, brief.until) == ("2026-03-01T11:02:00Z", "2026-03-02T11:02:00Z")


def test_each_watch_has_the_count_that_mentions_gives(engine):
    watches, words = engine._watches, invented.vocabulary("new")[0]
    watches.put("words", " OR ".join(words))
    watches.put("sound", f"{words[0]}~")
    watches.put("silent", "nothing")
    counts = briefing(engine.state, SECOND_DAY).watches
    assert (counts[0], counts[2]) == (WatchCount("words", 7 * 12, 7, 0, 0), WatchCount("silent", 0, 0, 0, 0))
    assert counts[1].mentions == len(watch_mentions(engine.state, "sound", SECOND_DAY)) > 0


@pytest.mark.parametrize("where", [Filter(), Filter(until="0001-01-01T01:00"), Filter(since="9999-12-31")])
def test_an_empty_period_says_so(open_engine, where):
    assert "No storyline aired." in markdown(briefing(open_engine().state, where))


def test_text_stays_text_in_markdown(engine):
    odd = (
        r"- *a* _b_ `c` ~~d~~ [e](f) ![g](h) <i>j</i> &amp; \ | https://k.example www.l.example m@n.example #"
    )
    brief = briefing(engine.state, SECOND_DAY)

    def written(text):
        quote = msgspec.structs.replace(brief.top[0].quote, text=text, id=text, source=text)
        story = msgspec.structs.replace(
            brief.top[0], headline=text, sources=[text], quote=quote, is_printed=True
        )
        lists = dict.fromkeys(["top", "new", "rising"], (story,))
        line = msgspec.structs.replace(
            brief.storylines[0],
            heading=text,
            developments=[f"1 {text}", f"2 {text}"],
            sources=[text],
            quote=quote,
        )
        changed = msgspec.structs.replace(
            brief, watches=[WatchCount(text, 1, 1)], storylines=[line], filters=[text], **lists
        )
        blocks = MarkdownIt().enable(["table", "strikethrough"]).parse(markdown(changed, watches=True))
        return [(part.type, part.content) for block in blocks for part in block.children or [block]]

    plain = written("PLAIN")
    assert sum(text.count("PLAIN") for _, text in plain) == 10
    assert written(f"\x1b{odd}\n\n# o\u202e") == [
        (k, text.replace("PLAIN", f"{odd} # o")) for k, text in plain
    ]


def test_a_quote_is_a_whole_sentence_that_adds_to_the_headline():
    headline = "A ferry has caught fire off the harbour of Skelvane"
    second = "The crew of the ferry fought the fire for two hours."
    text = f"Good evening. {headline}. {second} Fire! Nobody was hurt, said the owners of the ferry."
    marks = word_marks(text, {"ferry", "fire", "skelvane"})
    assert quotation(text, marks, [headline]) == (text.index(second), second)


def test_a_quote_of_unpunctuated_speech_is_cut_around_its_words():
    text = "and so on " * 100 + "the ferry burned " + "and so on " * 100
    place, quote = quotation(text, word_marks(text, {"ferry"}), [])
    assert quote[0] == quote[-1] == "…" and "ferry burned" in quote and len(quote) < 330
    assert text[place:].startswith(quote[1:-1])
