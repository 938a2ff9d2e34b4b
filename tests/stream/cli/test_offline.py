import json
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from perchcast.errors import PerchcastError
from perchcast.samples import NEWSCASTS
from perchcast.state.identity import remembered_settings
from perchcast.state.store import State
from perchcast_stream.cli import app
from perchcast_stream.cli.inputs import FileOptions, Inputs

SUBJECTS = {
    "Weather": ["Heavy rain and storms", "Snow and frost", "Wind and thunder", "Sunshine after the rain"],
    "Sport": ["The striker's goal", "A penalty kick", "The football coach", "The league match"],
}


def run(*arguments, status=0, **options):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False, **options)
    assert result.exit_code == status, result.output
    return result


def records(*arguments, **options):
    return [json.loads(line) for line in run(*arguments, "--json", **options).stdout.splitlines()]


@pytest.fixture
def table(tmp_path):
    rows = [f"{a} and {b};{label}" for label, texts in SUBJECTS.items() for a in texts for b in texts]
    (tmp_path / "news.csv").write_text("\n".join(["Text;Label", *rows]))
    return tmp_path / "news.csv"


def test_discover_keeps_a_state_that_the_other_commands_read(tmp_path, table):
    state = tmp_path / "state"
    found = records("discover", table, "--state", state, env={"PERCHCAST_TOPICS": "2"})
    assert len({(each["meta"]["Label"], each["topic"]) for each in found}) == 2
    topics = records("topics", "--state", state)
    assert {(each["topic"], each["label"]) for each in found} == {(t["topic"], t["label"]) for t in topics}
    before = (state / "state.sqlite").read_bytes()
    assert len(records("encode", NEWSCASTS, "--state", state)) == 12
    assert (state / "state.sqlite").read_bytes() == before


def test_a_topic_can_be_named_and_a_word_kept_out_of_labels(tmp_path, table):
    common = ["discover", table, "--state", tmp_path / "state", "--topics", 2]
    weather, *_, sport = records(*common)
    word = weather["label"].split(", ")[0]
    run("rename", "topic", sport["topic"], "Match day", "--state", tmp_path / "state")
    renamed = records(*common, "--stop-word", word.upper())
    assert (renamed[-1]["topic"], renamed[-1]["label"]) == (sport["topic"], "Match day")
    assert word not in renamed[0]["label"].split(", ")


def test_a_state_remembers_its_settings_until_they_are_reset(tmp_path, table):
    def after(*options):
        run("discover", table, "--state", tmp_path / "state", *options)
        with State(tmp_path / "state") as state:
            settings = remembered_settings(state)
        return settings.retention_days, settings.topics

    assert after("--retention-days", 3650, "--topics", 2) == after() == (3650, 2)
    assert after("--reset", "topics") == (3650, None)
    assert after("--reset", "all") == (None, None)
    with pytest.raises(PerchcastError, match="not 'topiks'"):
        after("--reset", "topiks")


def test_a_new_state_takes_the_language_of_its_input(tmp_path):
    (file := tmp_path / "a.txt").write_text(
        "Der Bundestag hat am Abend über den Haushalt für das kommende Jahr beraten."
    )
    inputs = Inputs([str(file)], FileOptions())
    assert inputs.languages() == "de" and [each.text for each in inputs] == [file.read_text()]


def test_a_label_keeps_its_accents():
    [found] = records("discover", "-", input="L'élection présidentielle")
    assert "élection" in found["label"]


def test_a_bad_line_is_named_and_the_rest_go_through(tmp_path):
    lines = ['{"text": "Heavy rain"}', "{broken", '{"id": "x", "text": "Regen", "language": "qz"}']
    (tmp_path / "mixed.jsonl").write_text("\n".join(lines))
    result = run("discover", tmp_path / "mixed.jsonl", "--json", status=1)
    assert len(result.stdout.splitlines()) == 1
    assert "mixed.jsonl" in result.stderr
    assert "no language tag" in result.stderr


def test_evaluate_scores_the_grid_draws_it_and_recommends(tmp_path, table):
    grid = ["--sources", "joint, LSA", "--resolutions", "3,5", "--topic-counts", "2-4"]
    result = run("evaluate", table, *grid, "--plots", tmp_path / "plots", "--json")
    cells = [json.loads(line) for line in result.stdout.splitlines()]
    assert len({(cell["concepts"], cell["resolution"], cell["topics"]) for cell in cells}) == 12
    assert all({"silhouette", "calinski_harabasz", "davies_bouldin", "ami"} <= set(cell) for cell in cells)
    assert cells[0]["accuracy"] == 1 > cells[2]["accuracy"]
    assert "--topics 2 (the best AMI)" in result.stderr
    for name in ("heat-maps.png", "scatter.png"):
        assert (tmp_path / "plots" / name).read_bytes().startswith(b"\x89PNG")


def test_evaluate_needs_no_labels(tmp_path, table):
    grid = ["--sources", "lsa", "--resolutions", "4", "--topic-counts", "2,3", "--label-field", "absent"]
    result = run("evaluate", table, *grid, "--plots", tmp_path / "plots")
    assert "accuracy" not in result.stdout
    assert "Recommended: --concepts lsa --resolution 4" in result.stdout


@pytest.mark.parametrize(
    ("option", "value", "message"),
    [
        ("--sources", "glove", "takes any of"),
        ("--topic-counts", "9-2", "list of numbers"),
        ("--topic-counts", "2-99999999999", "from 1 to 500"),
        ("--resolutions", "", "list of numbers"),
    ],
)
def test_evaluate_refuses_a_bad_grid(table, option, value, message):
    with pytest.raises(PerchcastError, match=message):
        run("evaluate", table, option, value)


@pytest.mark.parametrize("arguments", [["--help"], ["discover", "--help"], ["read", str(NEWSCASTS)]])
def test_help_and_read_import_neither_torch_nor_numba(arguments):
    command = [sys.executable, "-X", "importtime", "-m", "perchcast_stream", *arguments]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    imported = {line.split("|")[-1].strip() for line in lines}
    assert "typer" in imported
    assert not imported & {"torch", "numba"}


def test_a_mistake_gets_one_line(tmp_path):
    command = [sys.executable, "-m", "perchcast_stream", "topics", "--state", tmp_path]
    result = subprocess.run(command, capture_output=True, text=True)
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert "holds no state" in result.stderr
