import csv
import json

import msgspec
import pytest
import typer

from perchcast import Perchcast
from perchcast.errors import PerchcastError
from perchcast.samples import NEWSCASTS
from perchcast_stream.cli import app
from tests.stream.cli.test_offline import records, run

LISTS = [
    "topics",
    "stories",
    "storylines",
    "names",
    "airtime",
    "mentions ferry",
    "search ferry",
    "watch ask ferry",
]


@pytest.fixture(scope="module")
def state(tmp_path_factory):
    run("discover", NEWSCASTS, "--state", folder := tmp_path_factory.mktemp("lists"))
    run("watch", "add", "ferry", "a fire on a ferry", "--by", "meaning", "--state", folder)
    run("watch", "add", "bank", "bank", "--state", folder)
    return folder


@pytest.mark.parametrize("command", [*LISTS, "watch list", "edits"])
def test_every_list_takes_a_limit_and_gives_json_and_csv(state, command):
    given = [*command.split(), "--state", state]
    whole, [first] = records(*given), records(*given, "--limit", 1)
    assert len(whole) > 1 and first in whole
    [row] = csv.DictReader(run(*given, "--limit", 1, "--csv").stdout.removeprefix("\ufeff").splitlines())
    key = next(name for name in row if first.get(name) is not None)
    assert row[key] == str(first[key])
    with pytest.raises(PerchcastError, match="either --json or --csv"):
        run(*given, "--json", "--csv")


@pytest.mark.parametrize("command", [*LISTS, "alerts", "compare"])
def test_every_list_of_what_aired_takes_the_same_filters(state, command):
    for name in ("source", "category", "watch", "language"):
        with pytest.raises(PerchcastError, match="nowhere"):
            run(*command.split(), "--state", state, f"--{name}", "nowhere")


@pytest.mark.parametrize("command", ["stories", "storylines", "mentions ferry"])
def test_the_default_order_may_be_named(state, command):
    given = [*command.split(), "--state", state]
    assert records(*given) == records(*given, "--sort", "oldest") == records(*given, "--sort", "newest")[::-1]


def test_a_list_that_is_cut_says_so(state):
    total = len(records("stories", "--state", state))
    assert run("stories", "--state", state, "--limit", 1).stderr == f"The first 1 of {total}.\n"


def test_show_prints_each_segment_of_a_transcript(state):
    name = json.loads(NEWSCASTS.read_text("utf-8").splitlines()[0])["id"]
    [found], printed = records("show", name, "--state", state), run("show", name, "--state", state).stdout
    assert printed.startswith(name) and len(found["segments"]) > 1
    for each in found["segments"]:
        assert f"segment {each['segment']} " in printed and each["text"].split()[0] in printed
    with pytest.raises(PerchcastError, match="no transcript has the id"):
        run("show", "nowhere", "--state", state)


def test_pythons_methods_give_what_the_commands_print(state):
    model = Perchcast.load(state)
    for command, found in {
        "storylines --sort airtime": model.storylines(sort="airtime", limit=1),
        "stories": model.stories(limit=1),
        "topics": model.list_topics(limit=1),
        "airtime --watch ferry": model.airtime(watch="ferry", limit=1),
        "mentions --watch bank --sort newest": model.mentions(watch="bank", sort="newest", limit=1),
        "compare": [model.compare(limit=1)],
    }.items():
        assert records(*command.split(), "--state", state, "--limit", 1) == json.loads(
            msgspec.json.encode(found)
        )


def test_the_help_puts_every_command_in_a_group_and_the_version_is_told():
    assert all(each.rich_help_panel for each in typer.main.get_command(app).commands.values())
    assert run("--version").stdout.startswith("perchcast 0.")
