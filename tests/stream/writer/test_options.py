"""Only a changed option changes a deployment, and a standby's never does."""

import json

from harness.deployment import wait_for
from perchcast.state.identity import remembered_settings
from perchcast.state.store import State
from tests.stream.traffic import EAGER, last_line, send_some


def settings_of(folder):
    with State(folder) as state:
        return remembered_settings(state)


def answers(deployment, command):
    before = sum("applied" in each for each in deployment.records("commands"))
    deployment.send(command, "desk", f"{deployment.name}.commands")
    found = wait_for(
        lambda: [a for a in deployment.records("commands") if "applied" in a][before:], "an answer"
    )
    return [each["applied"] for each in found]


def test_standbys_agree_take_over_without_a_change_and_change_an_option_by_configure(deployment, tmp_path):
    (file := tmp_path / "categories.txt").write_text("Weather\nSport\n")

    def standby(name, days=90, *more):
        options = "--categories", file, "--retention-days", days, "--timezone", "UTC", *more
        return deployment.serve("--standby", *EAGER, *options, state=tmp_path / name)

    leader = standby("first").ready()
    send_some(deployment, 5)
    deployment.assigned(5)
    assert answers(deployment, {"command": "set_categories", "categories": ["Health", "Money"]}) == [True]
    refusal = last_line(standby("wrong", 0.001, "--timezone", "Asia/Tokyo"))
    assert "--retention-days, --timezone differ" in refusal and "perchcast configure" in refusal

    second = standby("second").ready()
    changed = deployment.run("configure", "--retention-days", 30, "--json")
    assert json.loads(changed.stdout)["message"] == "changed --retention-days"
    send_some(deployment, 5, 5)
    deployment.assigned(10)
    assert leader.stop() == 0
    wait_for(lambda: second.metric("perchcast_writer_leading"), "the takeover")
    standby("first", 30).ready()
    for name in ("first", "second"):
        settings = settings_of(tmp_path / name)
        assert (settings.retention_days, settings.timezone) == (30, "UTC")
        assert [each for each, _ in settings.categories] == ["Health", "Money"]
