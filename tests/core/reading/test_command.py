import json

import typer
from typer.testing import CliRunner

from perchcast_stream.cli.inputs import FileOptions, Inputs, read

app = typer.Typer()
app.command()(read)


def test_read_prints_the_good_names_the_bad_and_exits_with_one(save):
    path = save("a.jsonl", '{"id": "a", "text": "fine"}\n{"id": "b"}\n')
    result = CliRunner().invoke(app, [path, "--json"])
    assert (result.exit_code, result.stdout) == (1, '{"id":"a","text":"fine"}\n')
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
    inputs = Inputs([save("a.txt", "fine")], FileOptions())
    assert (len(list(inputs)), inputs.exit_status) == (1, 0)
    inputs.report("a", "wrong language")
    assert (inputs.exit_status, capsys.readouterr().err) == (1, "a: wrong language\n")
