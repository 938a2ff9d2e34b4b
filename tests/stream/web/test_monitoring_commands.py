import csv
import io
import json
import re
import shutil

import pytest
from typer.testing import CliRunner

from perchcast.engine.outbox import Outbox
from perchcast.engine.watches import Watches
from perchcast.errors import PerchcastError
from perchcast.state.store import State
from perchcast_stream.cli import app


@pytest.fixture
def run(state, tmp_path):
    folder = shutil.copytree(state, tmp_path / "state")
    with State(folder, write=True) as writer:
        Watches(writer, Outbox(), None, {}).put("boats", "ferry")
        writer.commit()
    return lambda *words: CliRunner().invoke(app, [*words, "--state", str(folder)], catch_exceptions=False)


def lines(result):
    return list(map(json.loads, result.stdout.splitlines()))


def test_mentions_prints_every_match_in_order_of_time_and_in_pages(run, newscasts):
    texts = {item.transcript.id: item.transcript.full_text for item in newscasts}
    found = lines(run("mentions", "ferry", "--json"))
    assert {(each["id"], each["char_start"], each["char_end"]) for each in found} == {
        (name, *match.span()) for name, text in texts.items() for match in re.finditer(r"(?i)\bferry\b", text)
    }
    assert [each["time"] for each in found] == sorted(each["time"] for each in found)
    assert lines(run("mentions", "ferry", "--json", "--offset", "2", "--limit", "3")) == found[2:5]
    assert lines(run("mentions", "--watch", "boats", "--json")) == [
        each | {"watch": "boats"} for each in found
    ]
    assert run("mentions", "ferry", "--limit", "1").stderr.startswith(
        f"Mentions: {len(found)}. Transcripts: 5.\n"
    )
    with pytest.raises(PerchcastError, match="no language 'de'"):
        run("mentions", "ferry", "--language", "de")


def test_a_mention_is_only_text_in_a_terminal_and_in_a_spreadsheet(run, awkward):
    shown = run("mentions", "lava").stdout
    assert "[2J and lava fell" in shown and "\x1b" not in shown
    (row,) = csv.DictReader(io.StringIO(run("mentions", "lava", "--csv").stdout_bytes.decode("utf-8-sig")))
    assert (row["id"], row["time"], row["source"][:8]) == (awkward.id, "2026-03-01T12:00:00.000Z", "'=1+1;'@")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([], "either a query or the name of a watch"),
        (["ferry", "--csv", "--json"], "either --json or --csv"),
        (["--watch", "ships"], "no watch 'ships'"),
        (["(ferry"], "never closed"),
    ],
)
def test_mentions_names_a_mistake(run, words, cause):
    with pytest.raises(PerchcastError, match=cause):
        run("mentions", *words)


def test_brief_has_the_new_story_and_the_watch(run, story):
    (brief,) = lines(run("brief", "--since", "2026-03-09", "--json"))
    assert story.story in [each["story"] for each in brief["new"]]
    count = len(lines(run("mentions", "ferry", "--json")))
    assert "boats" not in run("brief", "--since", "2026-03-09").stdout
    shown = run("brief", "--since", "2026-03-09", "--with-watches").stdout
    assert shown.startswith("# Briefing: 2026-03-09 00:00 to 2026-03-13")
    assert story.headline in shown and f"| boats | {count} |" in shown


def test_search_gives_its_total_and_the_next_page(run):
    search = "search", "ferry", "--by", "phrase"
    assert run(*search, "--limit", "2").stderr == "Transcripts found: 5. For the next, give --offset 2.\n"
    assert lines(run(*search, "--offset", "2", "--json")) == lines(run(*search, "--json"))[2:]
