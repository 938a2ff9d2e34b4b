import pytest

from harness.engines import published_stories, stories_in
from perchcast.errors import Missing
from perchcast.query import broadcasts, stories
from perchcast.query.filters import Filter


@pytest.fixture
def fire(news):
    (story,) = [each for each in published_stories(news.state) if "ferry" in each.words]
    return story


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
    assert [each.id for each in latest.transcripts] == [
        "channel-orrel-2026-03-09",
        "channel-orrel-2026-03-06",
    ]


def test_the_overview_lists_what_there_is_to_filter_by(news):
    found = broadcasts.overview(news.state)
    assert (found.transcripts, found.sources) == (12, ["Channel Orrel", "Radio Kestmoor", "Vessary News"])
    live = [(each.topic, each.label) for each in news.state.topics.live()]
    assert [(each.topic, each.label) for each in found.topics] == live != []


def test_a_story_is_told_by_its_own_passages_in_order(news, fire):
    told = stories.coverage(news.state, fire.story, Filter())
    assert [hit.id[-2:] for hit in told.hits] == ["09", "10", "11", "12", "13"]
    assert all(hit.marks for hit in told.hits) and "ferry has caught fire" in told.hits[0].passage
    assert [each.source for each in told.sources] == ["Channel Orrel", "Vessary News", "Radio Kestmoor"]
    assert sum(each.seconds for each in told.sources) == pytest.approx(fire.airtime, abs=0.2)
    with pytest.raises(Missing, match="no story 999"):
        stories.coverage(news.state, 999, Filter())


def test_stories_are_filtered_by_their_passages_and_not_by_the_rest_of_the_broadcast(news, fire):
    def listed(**where):
        return fire.story in [story.story for story in stories_in(news.state, Filter(**where))]

    parts = broadcasts.timeline(news.state, fire.transcripts[0]).segments
    assert listed(source="Channel Orrel") and not listed(source="Channel Orrel", until="2026-03-08")
    assert listed(topic=parts[0].topic) and not listed(topic=parts[-1].topic)
