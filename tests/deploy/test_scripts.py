import os
import shutil

import pytest

from tests.deploy.programs import ROOT, attempt, find, run


@pytest.fixture
def checkout(tmp_path):
    """A checkout with nothing installed, in a folder with a space in its name."""
    folder = tmp_path / "a checkout"
    shutil.copytree(ROOT / "scripts", folder / "scripts")
    for name in "pyproject.toml", "constraints.txt":
        shutil.copy(ROOT / name, folder)
    return folder


def test_the_scripts_pass_shellcheck():
    run("shellcheck", ROOT / ".ci" / "run", *(ROOT / "scripts").iterdir())


def test_the_workflow_passes_actionlint():
    run("actionlint", "-shellcheck", find("shellcheck"), *ROOT.glob(".github/workflows/*.yml"))


def test_without_a_suitable_python_the_demo_says_so_in_one_line(checkout):
    done = attempt("bash", checkout / "scripts" / "demo", env=os.environ | {"PYTHON": "no-such-python"})
    assert done.returncode and done.stderr.count("\n") == 1 and "Python 3.11" in done.stderr
    assert not (checkout / ".venv").exists()


def test_a_missing_program_fails_a_test_in_ci_and_skips_it_elsewhere(monkeypatch):
    for ci, outcome in ("true", pytest.fail.Exception), ("", pytest.skip.Exception):
        monkeypatch.setenv("CI", ci)
        with pytest.raises((pytest.fail.Exception, pytest.skip.Exception)) as raised:
            find("no-such-program")
        assert raised.type is outcome
