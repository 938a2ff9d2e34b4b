import re
import shlex
from pathlib import Path

from harness.deployment import Process, wait_for
from tests.stream.cli.test_offline import run

ROOT = Path(__file__).parents[2]


def test_the_guides_commands_do_what_it_says(deployment, tmp_path, monkeypatch):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/guide.md").read_text("utf-8"), re.DOTALL)
    printed = {}
    for _, name, *rest in map(shlex.split, "".join(blocks).splitlines()):
        if name == "serve":
            arguments = [str(tmp_path / each) if each == "news" else each for each in rest[:-1]]
            deployment.processes.append(Process([name, *arguments], deployment.environment, deployment.start))
            wait_for(lambda: "Writing tree" in deployment.processes[0].log, "the service")
        elif name == "tail":
            wait_for(lambda: deployment.records("mentions"), "the mention")
            printed[name] = run(name, *rest, "--to-end", env=deployment.environment).stdout
        elif name == "publish":  # it sets a signal's handler, so it gets a process of its own
            assert deployment.run(name, *rest).returncode == 0
        elif name != "broker":  # the tests share one
            printed[name] = run(name, *rest, env=deployment.environment).stdout
    flood, strike = printed["storylines"].splitlines()[2:]
    assert "Pellworth" in flood and "strike" in strike
    assert printed["brief"].count("### ") == 2
    assert printed["mentions"].count("Maddle Water") == 2
    assert "strike" in printed["search"] and "Weak matches" not in printed["search"]
    assert printed["tail"].startswith("client  2026-03-03T08:00:00Z  north") and "resigned" in printed["tail"]
