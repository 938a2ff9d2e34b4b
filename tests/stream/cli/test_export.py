import io
import json
import re
import sys

import pandas as pd
import pytest

from perchcast.errors import PerchcastError
from perchcast.state.store import State
from tests.stream.cli.test_offline import records, run

FERRY = (
    "The ferry Marisol has caught fire in the harbour of Valdora, and firefighters rescued its passengers."
)
AGAIN = "Firefighters have rescued the passengers of the burning ferry Marisol in Valdora harbour."
FORMULA = '=HYPERLINK("x"), the bank said,\nas "rates" fell;@SUM(1) in Zürich'
MESSAGES = [
    {"id": "a", "cues": [{"text": FERRY, "start": 1.25, "end": 9}], "time": "2026-03-01T21:00+01:00"},
    {"id": "b", "text": AGAIN, "time": "2026-03-02", "source": "south", "meta": {"desk": 4}},
    {"id": "-c", "text": FORMULA, "time": "2026-03-03T10:00", "source": "+plus"},
]
TIMES = {"segments": ["time"], "stories": ["first_seen", "detected", "last_seen"], "mentions": ["time"]}


@pytest.fixture(scope="module")
def state(tmp_path_factory):
    folder = tmp_path_factory.mktemp("state")
    run("discover", "-", "--state", folder, "--topics", 2, input="\n".join(map(json.dumps, MESSAGES)))
    return folder


def exported(table, state, *options):
    return pd.read_csv(io.BytesIO(run("export", table, "--state", state, *options).stdout_bytes))


def test_a_segment_is_one_line_whose_text_stays_text(state):
    assert run("export", "segments", "--state", state).stdout.count("\n") == 4
    first, second, third = exported("segments", state).to_dict("records")
    assert (first["time"], first["start"], first["airtime"]) == ("2026-03-01T20:00:01.250Z", 1.25, 7.75)
    assert (second["text"], second["meta"], second["repeat"]) == (AGAIN, '{"desk": 4}', False)
    assert (third["id"], third["source"]) == ("'-c", "'+plus")
    assert third["text"] == "'" + FORMULA.replace("\n", " ").replace("@", "'@")
    assert exported("segments", state, "--source", "south")["id"].tolist() == ["b"]


def test_the_tables_join_by_story(state):
    (story,) = exported("stories", state).to_dict("records")
    assert story["headline"] == records("stories", "--state", state)[0]["headline"]
    mentions = exported("mentions", state, "--query", "marisol")
    joined = exported("segments", state).merge(mentions, on=["id", "story"])
    assert joined[["id", "story"]].to_numpy().tolist() == [["a", story["story"]], ["b", story["story"]]]


@pytest.mark.parametrize("table", TIMES)
def test_parquet_and_csv_hold_the_same_rows_with_one_time_format(state, tmp_path, table):
    options = ["--state", state, "--until", "2026-03-02", *(["--query", "ferry"] * (table == "mentions"))]
    for name in ("a.csv", "a.parquet"):
        run("export", table, tmp_path / name, *options)
    text, typed = pd.read_csv(tmp_path / "a.csv"), pd.read_parquet(tmp_path / "a.parquet")
    assert len(typed) and list(typed) == list(text)
    for name in TIMES[table]:
        assert all(re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z", each) for each in text[name])
        text[name] = pd.to_datetime(text[name])
    for name in typed:
        assert [each for each in typed[name].dropna() if each != ""] == text[name].dropna().tolist(), name


def test_parquet_keeps_text_as_it_is_and_its_columns_when_empty(state, tmp_path):
    run("export", "segments", tmp_path / "all.parquet", "--state", state)
    run("export", "segments", tmp_path / "none.parquet", "--state", state, "--since", "2030-01-01")
    full, empty = (pd.read_parquet(tmp_path / name) for name in ("all.parquet", "none.parquet"))
    assert full["text"].iloc[-1] == FORMULA and empty.empty and list(empty) == list(full)


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["segments", "a.xlsx"], "must end in .csv or .parquet"),
        (["segments", "nowhere/a.csv"], "no folder"),
        (["segments", "--watch", "ferry"], "no watch 'ferry'"),
        (["mentions"], "no watches; give --query"),
        (["mentions", "a.csv", "--watch", "ferries"], "ferries"),
    ],
)
def test_a_mistake_is_named_and_writes_nothing(state, tmp_path, monkeypatch, arguments, said):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(PerchcastError, match=said):
        run("export", *arguments, "--state", state)
    assert not list(tmp_path.iterdir())


def test_nothing_is_printed_while_the_state_is_open(state, monkeypatch):
    close, printed_by_then = State.close, []
    monkeypatch.setattr(State, "close", lambda self: printed_by_then.append(sys.stdout.name) or close(self))
    assert run("export", "segments", "--state", state).stdout_bytes.startswith("segment,".encode("utf-8-sig"))
    assert printed_by_then and "<stdout>" not in printed_by_then
