import msgspec
import pytest

from perchcast.records import Story
from perchcast.search import broadcasts, stories
from perchcast.search.filters import Filter, Missing
from perchcast.state.stories import Stories

FIRE = ["channel-orrel-2026-03-09", "vessary-news-2026-03-10"]


@pytest.fixture
def told(news, monkeypatch):
    """The newscasts with two known stories, whatever the detector made of them."""
    fire = Story(tree_id="t", story=1, words=["ferry", "blaze"], first_seen="", detected="", transcripts=FIRE)
    gone = msgspec.structs.replace(fire, story=2, transcripts=["expired"])
    monkeypatch.setattr(Stories, "published", lambda self: [fire, gone])
    return news


def test_a_timeline_holds_the_whole_text_in_order(news, newscasts):
    transcript = newscasts[0].transcript
    timeline = broadcasts.timeline(news.state, transcript.id)
    assert (timeline.time, timeline.source) == (transcript.time, transcript.source)
    assert "".join(part.text for part in timeline.segments) == transcript.full_text
    assert (timeline.segments[0].start, timeline.segments[-1].end) == (0, transcript.cues[-1].end)


def test_a_transcript_without_words_has_an_empty_timeline(archive):
    archive.add("silence", "…")
    assert broadcasts.timeline(archive.state, "silence").segments == []
    with pytest.raises(Missing, match="has no words"):
        archive.search("silence", "transcript")


def test_the_latest_broadcasts_come_first_within_the_filter(news):
    latest = broadcasts.latest(news.state, Filter(source="Channel Orrel", until="2026-03-11"), 2)
    assert [each.id for each in latest] == ["channel-orrel-2026-03-09", "channel-orrel-2026-03-06"]


def test_the_overview_lists_what_there_is_to_filter_by(news):
    found = broadcasts.overview(news.state)
    assert (found.transcripts, found.sources) == (12, ["Channel Orrel", "Radio Kestmoor", "Vessary News"])
    assert found.topics == news.state.topics.live() != []


def test_a_story_is_told_by_its_own_passages_in_order(told):
    hits = stories.coverage(told.state, 1).hits
    assert [hit.id for hit in hits] == FIRE
    assert all("ferry" in [hit.passage[start:end] for start, end in hit.marks] for hit in hits)
    assert stories.coverage(told.state, 2).hits == []
    with pytest.raises(Missing, match="no story 3"):
        stories.coverage(told.state, 3)


def test_stories_are_filtered_by_their_passages_and_not_by_the_rest_of_the_broadcast(told):
    def numbers(limit=10, **where):
        return [story.story for story in stories.latest(told.state, Filter(**where), limit)]

    parts = broadcasts.timeline(told.state, FIRE[0]).segments
    assert (numbers(), numbers(limit=1)) == ([2, 1], [2])
    assert (numbers(source="Channel Orrel"), numbers(source="Radio Kestmoor")) == ([1], [])
    assert (numbers(topic=parts[0].topic), numbers(topic=parts[-1].topic)) == ([1], [])
