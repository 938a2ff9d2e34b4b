import contextlib
import json
import sqlite3
import subprocess
import sys
from pathlib import Path

from examples import codes
from harness.deployment import wait_for
from perchcast.samples import NEWSCASTS
from tests.stream.cli.test_offline import records, run
from tests.stream.traffic import EAGER, send_some

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_the_warehouse_fills_from_kafka(deployment, tmp_path):
    deployment.serve(*EAGER).ready()
    send_some(deployment, 5)
    airtime = sum(
        segment["airtime"] for each in deployment.assigned(5).values() for segment in each["segments"]
    )
    command = [
        sys.executable,
        EXAMPLES / "warehouse.py",
        tmp_path / "db",
        deployment.brokers,
        deployment.name,
    ]

    def is_filled():
        with (
            contextlib.closing(sqlite3.connect(tmp_path / "db")) as db,
            contextlib.suppress(sqlite3.OperationalError),
        ):
            return db.execute("SELECT count(label), round(sum(airtime)) FROM segments").fetchone() == (
                5,
                round(airtime),
            )

    with subprocess.Popen(command) as warehouse:
        try:
            wait_for(is_filled, "the warehouse")
        finally:
            warehouse.kill()


def test_exported_codes_train_a_classifier_and_find_a_word(tmp_path, capsys):
    subjects = {"weather": ("rain", "wind", "degrees"), "sport": ("goal", "league", "coach")}
    cues = [
        cue["text"] for line in NEWSCASTS.read_text("utf-8").splitlines() for cue in json.loads(line)["cues"]
    ]
    labels = {
        text: label
        for text in cues
        for label, words in subjects.items()
        if any(f" {word}" in text for word in words)
    }
    lines = "\n".join(json.dumps({"id": f"t{n}", "text": text}) for n, text in enumerate(labels))
    run("discover", "-", "--state", state := tmp_path / "state", input=lines)
    run("export", "codes", tmp_path / "codes.csv", "--state", state)
    (tmp_path / "labels.csv").write_text(
        "id,label\n" + "".join(f"t{n},{label}\n" for n, label in enumerate(labels.values()))
    )
    [leaf] = records("explain", "coach", "--state", state)
    codes.main(tmp_path / "codes.csv", tmp_path / "labels.csv", leaf["node"])
    accuracy, *found = capsys.readouterr().out.splitlines()
    assert float(accuracy.split()[1]) >= 0.8
    assert set(found) >= {f"t{n}" for n, text in enumerate(labels) if " coach" in text} != set()
