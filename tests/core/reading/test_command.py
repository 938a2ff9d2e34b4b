import json

import typer
from typer.testing import CliRunner

from perchcast_stream.cli.inputs import FileOptions, Inputs, read

app = typer.Typer()
app.command()(read)


def test_read_prints_the_good_names_the_bad_and_exits_with_one(save):
    path = save("a.jsonl", '{"id": "a", "text": "fine", "time": "2026-03-01"}\n{"id": "b"}\n')
    result = CliRunner().invoke(app, [path, "--json"])
    assert (result.exit_code, result.stdout) == (1, '{"id":"a","text":"fine","time":"2026-03-01"}\n')
    assert result.stderr.startswith(f"{path}:2: ")


def test_every_option_has_a_variable():
    variables = {
        "PERCHCAST_ENCODING": "cp1252",
        "PERCHCAST_TEXT_COLUMN": "said",
        "PERCHCAST_DATE_ORDER": "DMY",
    }
    table = "id,date,said\na,01/02/2026,café\n".encode("cp1252")
    result = CliRunner().invoke(app, ["-"], input=table, env=variables)
    assert (result.exit_code, json.loads(result.stdout)) == (
        0,
        {"id": "a", "text": "café", "time": "2026-02-01"},
    )


def test_a_later_failure_sets_the_exit_status(save, capsys):
    inputs = Inputs([save("2026-03-01.txt", "fine")], FileOptions())
    assert (len(list(inputs)), inputs.exit_status) == (1, 0)
    inputs.report("a", "wrong language")
    assert (inputs.exit_status, capsys.readouterr().err) == (1, "a: wrong language\n")


def test_an_archive_of_channels_needs_no_script(save, tmp_path):
    for name in ("north/2026/02.03.2026-a.srt", "north/28.02.2026-a.srt", "south/01.03.2026-2015-b.srt"):
        save(name, "1\n00:00:01,000 --> 00:00:02,000\nRain\n")
    result = CliRunner().invoke(app, [str(tmp_path), "--source-from-folder"])
    assert (result.exit_code, result.stderr) == (0, "")
    assert [(m["time"], m["source"]) for m in map(json.loads, result.stdout.splitlines())] == [
        ("2026-02-28", "north"),
        ("2026-03-01T20:15:00", "south"),
        ("2026-03-02", "north"),
    ]


def test_undated_files_get_one_warning_and_each_wordless_one_its_own(save):
    paths = [
        save("a.txt", "Rain"),
        save("b.vtt", "WEBVTT\n\n1.0 --> 2.0\n[Music]"),
        save("c.csv", "id,text\n"),
    ]
    result = CliRunner().invoke(app, paths)
    undated, *wordless = result.stderr.splitlines()
    assert result.exit_code == 0 and undated.startswith(f"{paths[0]}: no date") and "--time" in undated
    assert wordless == [f"{path}: no words were found" for path in paths[1:]]


def test_a_source_from_the_environment_is_announced_as_it_may_be_meant_for_search():
    told = CliRunner().invoke(app, ["-"], input="Rain", env={"PERCHCAST_SOURCE": "North"})
    given = CliRunner().invoke(app, ["-", "--source", "North"], input="Rain")
    assert told.stdout == given.stdout and json.loads(given.stdout)["source"] == "North"
    assert "PERCHCAST_SOURCE" in told.stderr and given.stderr == ""
