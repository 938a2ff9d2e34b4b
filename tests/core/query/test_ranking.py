import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from perchcast.engine import offline
from perchcast.errors import Missing, PerchcastError
from perchcast.query.search import candidates, queries, ranking
from perchcast.query.search.ranking import Finder
from perchcast.query.search.statistics import current_statistics
from perchcast.state.selection import EVERYTHING
from perchcast.state.snapshots import TreeCopy
from perchcast.state.store import State
from perchcast.text.transcript import Cue

FIRE = {
    "channel-orrel-2026-03-09",
    "vessary-news-2026-03-10",
    "radio-kestmoor-2026-03-11",
    "channel-orrel-2026-03-12",
    "vessary-news-2026-03-13",
}
VOLCANO = "The volcano erupted overnight, and lava and ash fell on the villages below the crater."
CHESS = "The chess champion gave up her queen and won the tournament with a checkmate."


def marked(hit):
    return [hit.passage[start:end] for start, end in hit.marks]


def test_a_subject_is_found_in_other_words(news):
    assert news.ids("physician", "phrase") == []
    best = news.search("physician")[0]
    assert "doctors" in [word.lower() for word in marked(best)]
    assert best.shared[0].query_words == ["physician"]


def test_hits_come_best_first_and_once_for_each_transcript(news):
    hits = news.search("ferry fire in the harbour")
    assert {hit.id for hit in hits[:5]} == FIRE
    assert len({hit.id for hit in hits}) == len(hits)
    assert hits == sorted(hits, key=lambda hit: (hit.weak, -hit.score))
    assert news.search("ferry fire in the harbour", limit=2) == hits[:2]


def test_a_shared_node_lies_above_the_words_that_it_names(news):
    hit, tree = news.search("physician")[0], news.engine.tree
    (segment,) = [each for each in news.state.segments.of(hit.id) if each.char_start == hit.char_start]
    words, leaves = segment.words, segment.leaves
    placed = list(zip(words.split(), memoryview(leaves).cast("i"), strict=True))
    for shared in hit.shared:
        under = tree.leaves_under(shared.node, 100)
        assert set(shared.words) <= {word for word, leaf in placed if leaf in under}


def test_a_subject_that_never_came_up_finds_nothing(news):
    assert news.search("volcano") == []


def test_a_pasted_passage_finds_its_subject(news):
    text = (
        "Rescue boats surrounded the burning ship as smoke rose over the port. Sailors and travellers "
        "jumped into rafts while firemen sprayed water on the flames and helicopters lifted survivors."
    )
    assert set(news.ids(text, limit=5)) == FIRE


def test_a_passage_finds_where_else_its_subject_came_up(news):
    own = "channel-orrel-2026-03-09"
    hits = news.search(own, "transcript", at=10)
    assert {hit.id for hit in hits[:4]} == FIRE - {own}
    assert own not in [hit.id for hit in hits]
    assert all("ferry" in {word for each in hit.shared for word in each.words} for hit in hits[:2])


def test_a_transcript_finds_its_like_and_not_itself(archive):
    archive.add("eruption", VOLCANO)
    archive.add("chess", CHESS + " The villages cheered.")
    archive.add("lava", "Lava from the volcano reached the sea, and ash closed the airport.")
    assert archive.ids("eruption", "transcript")[0] == "lava"
    assert "eruption" not in archive.ids("eruption", "transcript")


def test_a_large_state_does_without_the_commonest_leaves(news, monkeypatch):
    query, usual = (
        queries.like(news.state, "channel-orrel-2026-03-09", 10),
        current_statistics(news.state, None),
    )
    every = candidates.gather(news.state, query, usual, EVERYTHING, 10).weights
    monkeypatch.setattr(candidates, "_POSTINGS", 0)
    few = candidates.gather(news.state, query, usual, EVERYTHING, 10).weights
    assert 0 < len(few) < len(every)
    assert sorted(few.values()) == sorted(every.values())[-len(few) :]


def test_a_passage_with_the_name_comes_before_those_on_its_subject(archive):
    archive.add(
        "subject", "The minister spoke. The minister and the chancellor defended the minister's plan."
    )
    archive.add("name", CHESS + " Minister Quillfeather watched.")
    assert archive.ids("minister Quillfeather") == ["name", "subject"]


def test_a_number_in_a_query_counts(archive):
    for number in (93, 370, 17):
        archive.add(str(number), f"The search for flight {number} goes on.")
    best = archive.search("flight 370")[0]
    assert (best.id, marked(best)) == ("370", ["flight", "370"])
    assert archive.ids("93") == ["93"]


def test_a_phrase_keeps_its_order_and_its_stop_words(archive):
    archive.add("bank", "Rates rose, said the Bank of\nEngland.")
    archive.add("river", "England has many a river bank of clay.")
    (hit,) = archive.search("bank of england", "phrase")
    assert (hit.id, marked(hit)) == ("bank", ["Bank of\nEngland"])


@pytest.mark.parametrize("by", ["meaning", "phrase"])
@pytest.mark.parametrize(
    "text",
    ['"', "*", "(", "^", "-", "a:b", "code:0", "{text code}: x", "NEAR(a b)", "'; --", "\0", "\udcff", "%"],
)
def test_query_syntax_is_only_text(archive, text, by):
    archive.add("eruption", VOLCANO)
    assert archive.search(text, by) == []


def test_operators_in_a_phrase_are_words(archive):
    archive.add("both", "Lava OR ash, which is worse?")
    archive.add("one", "Lava flows slowly.")
    assert archive.ids("lava OR ash", "phrase") == archive.ids('lava" OR "ash', "phrase") == ["both"]
    assert archive.ids("lav*", "phrase") == []


@pytest.mark.parametrize("by", ["meaning", "phrase"])
@pytest.mark.parametrize("text", ["élection", "ELECTION", "e\u0301lection"])
def test_accents_are_kept_but_need_not_be_typed(archive, text, by):
    archive.add("paris", "Le résultat de l'élection présidentielle est connu.")
    (hit,) = archive.search(text, by)
    assert "élection" in marked(hit)
    assert hit.shared[0].words[0] == "élection"


@pytest.mark.parametrize("by", ["meaning", "phrase"])
def test_a_japanese_word_is_found_inside_a_sentence(archive, by):
    archive.add("quake", "今朝、東京で大きな地震がありました。")
    archive.add("vote", "大阪では来週、選挙が行われます。")
    best = archive.search("地震", by)[0]
    assert best.id == "quake"
    assert "地震" in marked(best)


def test_a_wildcard_in_japanese_is_only_text(archive):
    archive.add("quake", "今朝、東京で大きな地震がありました。")
    assert archive.ids("東京%地震", "phrase") == archive.ids("東_で", "phrase") == []


def test_a_subject_that_first_appears_at_word_3000_is_found_with_its_minute(archive, newscasts):
    before = " ".join(item.transcript.full_text for item in newscasts).split()[:3000]
    lines = [" ".join(before[first : first + 25]) for first in range(0, 3000, 25)] + [VOLCANO]
    cues = [Cue(line, 10 * number, 10 * number + 10) for number, line in enumerate(lines)]
    archive.add("long", cues=cues, time="2026-03-01T20:00Z")
    (hit,) = archive.search("volcanic eruption")
    assert "volcano" in marked(hit)
    assert 1100 < hit.start <= 1200 < hit.end
    assert "2026-03-01T20:18:20Z" < hit.time <= "2026-03-01T20:20:00Z"
    assert "volcano" in "\n".join(lines)[hit.char_start : hit.char_end]


def test_marks_count_code_points_in_the_cut_passage(archive):
    archive.add("long", "😀 so " * 200 + VOLCANO + " and so on" * 100)
    (hit,) = archive.search("lava and ash", "phrase")
    assert marked(hit) == ["lava and ash"]
    assert hit.passage[0] == hit.passage[-1] == "…"
    assert len(hit.passage) < 400


@pytest.mark.parametrize("by", ["meaning", "phrase"])
def test_a_correction_takes_the_old_text_out_of_search(archive, by):
    archive.add("bulletin", VOLCANO)
    assert archive.ids("volcano", by) == ["bulletin"]
    archive.add("bulletin", CHESS)
    assert (archive.ids("volcano", by), archive.ids("chess", by)) == ([], ["bulletin"])


def test_retention_takes_a_transcript_out_of_search(archive, newscasts, monkeypatch):
    archive.add("old", VOLCANO)
    list(offline.discover(archive.engine, newscasts[:3]))
    assert archive.ids("volcano") == ["old"]
    archive.engine._archive._retention_days = 90
    later = time.time() + 91 * 86_400
    monkeypatch.setattr(time, "time", lambda: later)
    archive.add("new", CHESS)
    assert archive.ids("volcano") == archive.ids("volcano", "phrase") == []
    assert archive.ids("chess") == ["new"]
    with pytest.raises(Missing, match="retention"):
        archive.search("old", "transcript")


@pytest.mark.parametrize("by", ["meaning", "phrase"])
def test_filters_narrow_by_time_source_and_topic(news, by):
    def days(**where):
        return sorted(int(name[-2:]) for name in news.ids("Skelvane", by, **where) if name in FIRE)

    assert days() == [9, 10, 11, 12, 13]
    assert days(since="2026-03-10", until="2026-03-11") == [10, 11]
    assert days(until="2026-03-11T08:00+01:00") == [9, 10]
    assert days(source="Channel Orrel") == [9, 12]
    topic = news.search("football league")[0].topic
    assert {hit.topic for hit in news.search("Kestmoor", by)} != {topic}
    assert {hit.topic for hit in news.search("Kestmoor", by, topic=topic)} == {topic}


def test_a_filter_reaches_past_the_best_candidates(news, monkeypatch):
    monkeypatch.setattr(ranking, "_CANDIDATES", 1)
    for name in FIRE:
        assert news.ids("ferry", limit=1, since=name[-10:], until=name[-10:]) == [name]


def test_a_merged_topic_is_found_under_its_heir(news):
    fire, sport = news.search("ferry")[0], news.search("football")[0]
    assert fire.topic != sport.topic
    news.merge(fire.topic, sport.topic)
    for topic in (fire.topic, sport.topic):
        hit = news.search("ferry", topic=topic)[0]
        assert (hit.id, hit.topic, hit.label) == (fire.id, sport.topic, sport.label)


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"text": " "}, "give a query"),
        ({"text": "a" * 100_001}, "give a query"),
        ({"text": "volcano", "since": "yesterday"}, "ISO 8601"),
        ({"text": "ferry", "since": "2026-03-09", "until": "2026-03-01"}, "must come before"),
        ({"text": "volcano", "topic": 999}, "no topic 999"),
        ({"text": "ferry", "at": 3}, "search by transcript"),
        ({"text": "nobody", "by": "transcript"}, "no transcript has the id 'nobody'"),
        ({"text": min(FIRE), "by": "transcript", "at": 10**6}, "at character"),
    ],
)
def test_a_wrong_question_is_refused_in_words(news, asked, message):
    with pytest.raises(PerchcastError, match=message):
        news.search(**asked)


def test_an_empty_state_finds_nothing(archive):
    assert archive.search("volcano") == archive.search("volcano", "phrase") == []


def test_a_reader_sees_whole_commits_while_a_writer_corrects(archive, embedder):
    archive.add("bulletin", VOLCANO)
    tree, finder = TreeCopy(archive.state.folder), Finder()

    def read(text):
        with State(archive.state.folder) as state:
            state._db.query("BEGIN")
            return [hit.id for hit in finder.find(state, queries.meaning(state, text, tree(), embedder))]

    def write():
        for number in range(30):
            archive.add("bulletin", f"{VOLCANO} Take {number}.")
        archive.add("late", CHESS)

    assert read("checkmate") == []
    with ThreadPoolExecutor(1) as pool:
        writing = pool.submit(write)
        while not writing.done():
            assert read("volcano") == ["bulletin"]
        writing.result()
    assert read("checkmate") == ["late"]
    assert tree().leaves == archive.engine.tree.leaves
