import csv
import io
import json
import socket
import threading
from urllib.parse import urlsplit

import pytest
from typer.testing import CliRunner

from harness.deployment import wait_for
from perchcast.query.reader import Reader
from perchcast.query.spreadsheet import Table, write_csv
from perchcast_stream.cli import app


def test_search_answers_with_hits_and_takes_filters(host):
    hits = host().get("api/hits", q="ferry fire", source="Channel Orrel", limit=2, topic="").json["hits"]
    assert {hit["id"] for hit in hits} == {"channel-orrel-2026-03-09", "channel-orrel-2026-03-12"}
    assert " ".join(hits[0]).startswith(
        "id score time source topic label char_start char_end start end passage marks shared"
    )


def test_a_server_without_an_embedder_loads_the_states(host):
    assert "doctor" in host(embedder=None).get("api/hits", q="physician").json["hits"][0]["passage"].lower()


def test_a_hit_leads_to_its_transcript_and_its_nodes(host, awkward):
    site = host()
    hit = site.get("api/hits", q="volcano").json["hits"][0]
    assert site.get("api/transcript", id=hit["id"]).json["segments"][0]["text"] == awkward.text
    assert "volcano" in site.get("api/node", id=hit["shared"][0]["node"]).json["words"]


def test_stories_are_listed_and_told(host, story):
    site = host()
    listed = [each["story"] for each in site.get("api/ranking", sort="newest").json["stories"]]
    assert story.story in listed and listed == sorted(listed, reverse=True)
    assert [hit["id"] for hit in site.get("api/story", id=story.story).json["hits"]] == story.transcripts


@pytest.mark.parametrize(
    ("path", "parameters", "status", "message"),
    [
        ("hits", {}, 400, "'q' is required"),
        ("hits", {"q": "a", "limit": "ten"}, 400, "'limit' must be a whole number from 1 to 100"),
        ("hits", {"q": "a", "limit": 0}, 400, "'limit' must be a whole number from 1 to 100"),
        ("hits", {"q": "a", "at": 10**30}, 400, "'at' must be a whole number"),
        ("hits", {"q": "a", "by": "magic"}, 400, "'by' must be one of: meaning, phrase, transcript"),
        (
            "hits",
            {"q": "a", "sorce": "x"},
            400,
            "unknown parameter 'sorce'; this takes since, until, source",
        ),
        ("airtime", {"step": "eon"}, 400, "'step' must be one of: day"),
        ("airtime.csv", {"since": "soon"}, 400, "ISO 8601"),
        ("ranking", {"topic": -1}, 400, "'topic' must be a whole number"),
        ("overview", {"x": 1}, 400, "this takes none"),
        ("mentions", {}, 400, "give either"),
        ("mentions", {"watch": "Nobody"}, 404, "there is no watch"),
        ("airtime", {"story": 999}, 404, "no story 999"),
        ("story", {"id": "first"}, 400, "'id' must be a whole number"),
        ("story", {"id": 999}, 404, "no story 999"),
        ("broadcasts", {"topic": 999}, 404, "no topic 999"),
        ("transcript", {"id": "nobody"}, 404, "no transcript has the id"),
        ("node", {"id": 10**9}, 404, "there is no node"),
    ],
)
def test_a_wrong_question_gets_its_reason(host, path, parameters, status, message):
    answer = host().get(f"api/{path}", **parameters)
    assert answer.status == status
    assert message in answer.json["error"]


def test_a_state_that_cannot_be_read_yet_is_unavailable(host, tmp_path):
    for site, message in [(host(tree=lambda: None), "being restored"), (host(tmp_path), "holds no state")]:
        answer = site.get("api/overview")
        assert answer.status == 503
        assert message in answer.json["error"]


def test_the_csv_has_the_same_rows_as_the_json(host):
    site, asked = host(), {"step": "week", "source": "Radio Kestmoor"}
    answer, rows = site.get("api/airtime.csv", **asked), site.get("api/airtime", **asked).json["rows"]
    assert answer.headers.get_content_type() == "text/csv"
    header, *table = csv.reader(io.StringIO(answer.body.decode("utf-8-sig")))
    assert header == list(rows[0])
    assert table == [
        [json.dumps(value, ensure_ascii=False).strip('"') for value in row.values()] for row in rows
    ]


@pytest.mark.parametrize(
    ("source", "cell"),
    [
        ("=1+1", "'=1+1"),
        ("+1", "'+1"),
        ("-1", "'-1"),
        (" @SUM(A1)", "' @SUM(A1)"),
        ("a;=1", "a;'=1"),
        ("\n=1", "' =1"),
        ('Télé "Un", B-2', 'Télé "Un", B-2'),
    ],
)
def test_no_cell_is_a_formula_in_a_spreadsheet(source, cell):
    write_csv(Table({"source": str}, [{"source": source}]), written := io.BytesIO())
    assert list(csv.reader(io.StringIO(written.getvalue().decode("utf-8-sig")))) == [["source"], [cell]]


def table(answer):
    return list(csv.DictReader(io.StringIO(answer.body.decode("utf-8-sig"))))


def test_a_filtered_story_has_only_the_sources_within_the_filter(host, desk):
    site = host(desk)
    assert any("; " in row["sources"] for row in table(site.get("api/stories.csv")))
    assert {row["sources"] for row in table(site.get("api/stories.csv", source="channel orrel"))} == {
        "Channel Orrel"
    }


def test_slow_questions_block_no_quick_one_and_stop_when_their_clients_leave(host, desk, monkeypatch):
    running, site = set(), host(desk)

    def endless(reader, *_):
        running.add(threading.current_thread())
        try:
            reader.state._db.value(
                "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT count(*) FROM n"
            )
        finally:
            running.remove(threading.current_thread())

    monkeypatch.setattr(Reader, "briefing", endless)
    address = urlsplit(site)
    clients = [socket.create_connection((address.hostname, address.port)) for _ in range(6)]
    for client in clients:
        client.sendall(b"GET /api/brief HTTP/1.1\r\nHost: localhost\r\n\r\n")
    wait_for(lambda: len(running) == 3, "the slow questions")
    assert site.get("api/watches").json[0]["name"] == "Ferry"
    for client in clients:
        client.close()
    assert site.get("api/mentions", q="ferry").json["total"]
    wait_for(lambda: not running, "the slow questions to stop")


@pytest.mark.parametrize("by", ["topic", "story", "storyline", "category", "language"])
def test_every_grouping_has_all_the_airtime_also_as_csv(host, desk, by):
    site = host(desk)
    whole = sum(row["seconds"] for row in site.get("api/airtime").json["rows"])
    for rows in (
        table(site.get("api/airtime.csv", by=by)),
        site.get("api/airtime", by=by, top=2).json["rows"],
    ):
        assert sum(float(row["seconds"]) for row in rows) == pytest.approx(whole, abs=2)
    assert 1 <= len({row[by] for row in rows} - {None}) <= 2


def test_the_smaller_sources_can_be_added_up_under_one_name(host, desk):
    site = host(desk)
    every, few = site.get("api/airtime").json, site.get("api/airtime", sources=2).json
    assert every["other_sources"] is None
    assert few["other_sources"] == f"{len({row['source'] for row in every['rows']}) - 1} others"
    assert len({row["source"] for row in few["rows"]}) == 2
    assert sum(row["segments"] for row in few["rows"]) == sum(row["segments"] for row in every["rows"])


def test_the_weather_is_routine_among_stories_and_a_topic_among_topics(host, desk):
    site = host(desk)
    by_story, by_topic = (
        site.get("api/airtime", by=by, category="Weather").json["rows"] for by in ("story", "topic")
    )
    assert sum(row["seconds"] for row in by_story if row["routine"]) > 0.8 * sum(
        row["seconds"] for row in by_topic
    )
    assert not any(row["routine"] for row in by_topic)


@pytest.mark.parametrize(
    ("path", "asked", "field"),
    [
        ("airtime", {}, "rows"),
        ("ranking", {}, "stories"),
        ("broadcasts", {}, "transcripts"),
        ("hits", {"q": "ferry"}, "hits"),
        ("mentions", {"q": "ferry"}, "mentions"),
        ("brief", {}, "top"),
    ],
)
def test_category_and_language_filter_wherever_source_does(host, desk, path, asked, field):
    site = host(desk)
    for name, present, absent in [("category", "Accidents", "Opera"), ("language", "en-GB", "de")]:
        found, refused = (site.get(f"api/{path}", **asked, **{name: value}) for value in (present, absent))
        assert found.json[field] and f"there is no {name}" in refused.json["error"]
    other = site.get(f"api/{path}", **asked, category="Weather").json[field]
    assert other != site.get(f"api/{path}", **asked, category="Accidents").json[field]


@pytest.mark.parametrize(
    ("path", "asked", "field"),
    [
        ("ranking", {}, "stories"),
        ("broadcasts", {}, "transcripts"),
        ("hits", {"q": "the", "by": "phrase"}, "hits"),
        ("mentions", {"watch": "Ferry"}, "mentions"),
    ],
)
def test_pages_follow_each_other_up_to_the_total(host, desk, path, asked, field):
    site = host(desk)
    whole = site.get(f"api/{path}", **asked, limit=100).json
    pages = [
        site.get(f"api/{path}", **asked, limit=3, offset=first).json
        for first in range(0, whole["total"] + 3, 3)
    ]
    assert [each for page in pages for each in page[field]] == whole[field]
    assert {page["total"] for page in pages} == {len(whole[field])}
    assert site.get(f"api/{path}", **asked, offset=2**53).json[field] == []


def test_a_curve_adds_up_to_its_storys_airtime(host, desk):
    ranking = host(desk).get("api/ranking", since="2026-03-05").json
    assert (ranking["curve_start"], ranking["curve_seconds"]) == ("2026-03-05T00:00:00Z", 86_400)
    for story in ranking["stories"]:
        assert len(story["curve"]) == 9 and sum(story["curve"]) == pytest.approx(story["airtime"], abs=0.5)


def test_stories_and_mentions_as_csv_are_what_the_commands_print(host, desk, printed):
    site = host(desk)
    stories = table(site.get("api/stories.csv", sort="airtime"))
    assert [(row["headline"], float(row["airtime"]), row["sources"].split("; ")) for row in stories] == [
        (each["headline"], each["airtime"], each["sources"])
        for each in printed(desk, "stories", "--sort=airtime")
    ]
    mentions = table(site.get("api/mentions.csv", q="ferry"))
    assert [(row["time"].replace(".000", ""), row["excerpt"]) for row in mentions] == [
        (each["time"], each["excerpt"]) for each in printed(desk, "mentions", "ferry")
    ]
    command = ["export", "mentions", "--query", "ferry", "--state", str(desk)]
    assert site.get("api/mentions.csv", q="ferry").body == CliRunner().invoke(app, command).stdout_bytes
    assert site.get("api/brief").json == printed(desk, "brief")[0]
    assert site.get("api/brief.md").body.startswith(b"# Briefing")


def test_a_hit_and_a_mention_know_their_place_in_the_text(host, awkward):
    site = host()
    (hit,) = site.get("api/hits", q="lava", by="phrase").json["hits"]
    assert awkward.text[hit["passage_start"] : hit["passage_end"]] == hit["passage"]
    (mention,) = site.get("api/mentions", q="VOLCAN*").json["mentions"]
    assert awkward.text[mention["char_start"] : mention["char_end"]] == mention["words"] == "volcano"
