import pytest

from harness.engines import published_stories
from perchcast.query.search import ranking
from perchcast.state import index
from perchcast.vectors.embedder import Embedder
from tests.core.query.conftest import Archive

OWN = "channel-orrel-2026-03-09"


def test_where_else_gives_the_same_story_and_sets_the_rest_apart(news):
    (story,) = [each for each in published_stories(news.state) if "ferry" in each.words]
    found = news.page(OWN, "transcript", at=10, limit=100)
    good, weak = found.hits[: found.total], found.hits[found.total :]
    assert {(hit.id, hit.story, hit.weak) for hit in good} == {
        (name, story.story, False) for name in story.transcripts if name != OWN
    }
    assert [hit.weak for hit in weak] == [True] * found.weak != []


def test_a_segment_of_the_same_story_that_shares_little_leads_the_weak_hits(news):
    last = news.search(OWN, "transcript", at=10, limit=100)[-1]
    segment = news.state.segments.of(last.id)[-1]
    segment.story = news.state.segments.of(OWN)[0].story
    news.state.segments.save([segment], "story")
    found = news.page(OWN, "transcript", at=10)
    first_weak = found.hits[found.total]
    assert (first_weak.id, first_weak.char_start, first_weak.weak) == (last.id, segment.char_start, True)


def test_a_query_that_shares_only_a_word_has_only_weak_hits(news):
    found = news.page("quidditch broomstick harbour")
    assert (found.total, found.weak) == (0, len(found.hits))
    assert found.hits and all(hit.weak for hit in found.hits)


def test_pages_add_up_to_the_total_and_say_when_it_is_a_lower_bound(news, monkeypatch):
    whole = news.page("the", "phrase", limit=100)
    assert (whole.total, whole.weak, whole.complete) == (12, 0, True)
    assert [
        hit for first in (0, 5, 10, 15) for hit in news.page("the", "phrase", None, first, 5).hits
    ] == whole.hits
    monkeypatch.setattr(ranking, "_CANDIDATES", 3)
    assert news.page("the", "phrase").total == 12 and not news.page("ferry").complete


@pytest.mark.parametrize("listed", [100_000, 0], ids=["from the index", "from the leaves"])
@pytest.mark.parametrize(("asked", "written"), [("AstraZeneca", "astra zeneca"), ("Nawalny", "Navalny")])
def test_an_unknown_word_is_tried_as_a_misheard_name(archive, monkeypatch, listed, asked, written):
    monkeypatch.setattr(index, "_MOST_SEGMENTS_LISTED", listed)
    archive.add("name", f"The court heard more about {written} on Monday.")
    archive.add("weather", "Rain and wind will spread from the west, with naval warnings.")
    found = archive.page(asked)
    best = found.hits[0]
    assert (found.total, best.id) == (1, "name")
    assert " ".join(best.passage[start:end] for start, end in best.marks) == written


def test_search_crosses_languages_and_filters_by_them(tmp_path):
    archive = Archive(tmp_path, Embedder(language="en,de"))
    with archive.state:
        archive.add("papst", "Der Papst hat heute im Vatikan seinen Rücktritt angekündigt.", language="de")
        archive.add("pope", "The pope has told the cardinals that he will resign.", language="en")
        archive.add("sport", "Herr Weiß traf kurz vor dem Abpfiff zum Sieg im Pokalfinale.", language="de")
        assert archive.ids("pope resigns")[:2] == ["pope", "papst"]
        assert archive.ids("pope resigns", language="de")[0] == "papst"
        assert archive.ids("Herr Weiss", "phrase") == ["sport"]
