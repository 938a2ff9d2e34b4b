"""`airtime`, the filters, and teaching a watch in a terminal and on the page."""

import csv
import io
import json

import pytest
from playwright.sync_api import expect
from typer.testing import CliRunner

from perchcast.errors import PerchcastError
from perchcast_stream.cli import app

EDIT_TOKEN = "another-token-that-edits"


@pytest.fixture
def run(own_desk):
    def run(*words, typed=None):
        words = [*map(str, words), "--state", str(own_desk)]
        return CliRunner().invoke(app, words, input=typed, catch_exceptions=False)

    run.rows = lambda *words: list(map(json.loads, run(*words, "--json").stdout.splitlines()))
    return run


def news(run):
    rows = csv.DictReader(io.StringIO(run("export", "segments").stdout.lstrip("\ufeff")))
    return [row for row in rows if row["routine"] == "false"]


@pytest.mark.parametrize(
    "by", ["source", "day", "week", "month", "topic", "storyline", "category", "source,day"]
)
def test_airtime_by_any_field_adds_up_to_the_news(run, by):
    rows, segments = run.rows("airtime", "--by", by), news(run)
    assert sum(row["segments"] for row in rows) == len(segments)
    assert sum(row["seconds"] for row in rows) == pytest.approx(
        sum(float(s["airtime"]) for s in segments), abs=2
    )


def test_a_share_is_of_the_channels_own_news_without_what_is_muted(run):
    first, second, *_ = run.rows("storylines", "--sort", "airtime")
    run("mute", "storyline", second["storyline"])
    kept = [each for each in news(run) if each["storyline"] != str(second["storyline"])]
    for row in run.rows("airtime", "--storyline", first["storyline"]):
        own = sum(float(each["airtime"]) for each in kept if each["source"] == row["source"])
        assert row["share"] == pytest.approx(row["seconds"] / own, abs=0.001)


def test_a_query_also_gets_the_time_near_its_words_and_the_method_is_stated(run):
    near = [run.rows("airtime", "--by", "month", "--query", "ferry", "--window", w)[0] for w in (0, 5, 3600)]
    assert (
        0
        < near[0]["window_seconds"]
        < near[1]["window_seconds"]
        < near[2]["window_seconds"]
        == near[2]["seconds"]
    )
    done = run("airtime", "--watch", "Ferry", "--csv")
    assert "within 15 s" in done.stderr and "window_seconds" in done.stdout.splitlines()[0]
    assert run("airtime").stdout.splitlines()[-1].split()[0] == "total"


def test_a_repeated_filter_means_any_of_its_values(run):
    lines = [each["storyline"] for each in run.rows("storylines")[:2]]
    for name, values in {
        "storyline": lines,
        "query": ["ferry", "nurses"],
        "category": ["health", "Sport"],
    }.items():
        both = run.rows(
            "airtime", "--by", "month", *(word for each in values for word in (f"--{name}", each))
        )
        alone = [run.rows("airtime", "--by", "month", f"--{name}", each)[0]["segments"] for each in values]
        assert both[0]["segments"] == sum(alone)
    assert (
        run.rows("stories", "--watch", "Ferry") == run.rows("stories", "--query", "ferry OR skelvane") != []
    )


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["stories", "--source", "Orrel"], "no source 'Orrel'; the nearest is 'Channel Orrel'"),
        (["mentions", "ferry source:orrel"], "the nearest is 'Channel Orrel'"),
        (["airtime", "--category", "Sports"], "the nearest is 'Sport'"),
        (["airtime", "--language", "de"], "no language 'de'"),
        (["airtime", "--watch", "Ships"], "no watch 'Ships'"),
    ],
)
def test_a_value_that_the_state_does_not_know_is_refused(run, words, cause):
    with pytest.raises(PerchcastError, match=cause):
        run(*words)


def test_an_id_that_csv_had_to_change_is_reported(run, tmp_path):
    (file := tmp_path / "clip.jsonl").write_text('{"id": "-x1", "text": "The ferry sailed again today."}')
    assert not run("export", "segments").stderr
    run("discover", file)
    assert "In 1 rows the id" in run("export", "segments").stderr


def test_a_watch_is_taught_in_a_terminal(run):
    run("watch", "add", "Care", "hospitals", "--by", "meaning")
    first, second = run.rows("watch", "ask", "Care", "--limit", 2)
    assert {"segment", "id", "time", "source", "text", "probability"} <= first.keys()
    shown = run("watch", "review", "Care", typed="s\nn\nb\ny\nq\n").stdout
    assert shown.count(f"segment {second['segment']} ") == 2 and "in doubt" in shown
    assert [
        (f"segment {second['segment']}" in e["message"], e["undone"]) for e in run.rows("edits")[-2:]
    ] == [(True, True), (True, False)]
    run("watch", "answer", "Care", "--yes", first["segment"])
    confirmed = sum(row["confirmed"] for row in run.rows("airtime", "--watch", "Care"))
    assert confirmed == pytest.approx(first["seconds"] + second["seconds"], abs=0.2)


@pytest.mark.parametrize("start", ["search", "storyline"])
def test_follow_this_opens_a_review_that_works_by_keyboard(page, host, own_desk, run, start):
    page.context.add_init_script(f"localStorage.setItem('perchcast-token', '{EDIT_TOKEN}')")
    line = run.rows("storylines", "--sort", "airtime")[0]["storyline"]
    page.goto(
        host(own_desk, edit_token=EDIT_TOKEN)
        + ("#search=hospitals" if start == "search" else f"#storyline={line}")
    )
    page.get_by_role("button", name="Follow this").click()
    page.get_by_label("Name", exact=True).fill("<b>Ours</b>")
    page.get_by_role("dialog").get_by_role("button", name="Follow").click()
    expect(page.locator(".question h2")).to_contain_text("<b>Ours</b>")
    passage, confirmed = page.locator(".question .passage"), page.locator(".minutes tfoot td").nth(2)
    first = passage.inner_text()
    expect(confirmed).to_have_text("0.0")
    for key, answers in (("y", "1 answer"), ("n", "2 answers"), ("b", "1 answer"), ("b", "0 answers")):
        page.keyboard.press(key)
        expect(page.locator(".question")).to_contain_text(answers)
        expect(page.locator(".review")).to_have_attribute("aria-busy", "false")
        assert (confirmed.inner_text() == "0.0") == (answers == "0 answers")
    expect(passage).to_have_text(first)
    page.keyboard.press("s")
    expect(passage).not_to_have_text(first)
    page.get_by_role("link", name="Done").click()
    expect(page.locator(".mentions .minutes tfoot")).to_contain_text("total")
