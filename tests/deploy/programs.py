"""Finding and running the programs that check deploy/."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
DEPLOY = ROOT / "deploy"


def find(name):
    """A program's path. Without it a test is skipped, except in CI, where a skip would hide the gap."""
    folders = [str(Path(sys.executable).parent), *os.get_exec_path()]
    if path := shutil.which(name, path=os.pathsep.join(folders)):
        return path
    give_up = pytest.fail if os.environ.get("CI") else pytest.skip
    give_up(f"{name} is not installed, and scripts/tools has not fetched it; see CONTRIBUTING.md")


def attempt(name, *arguments, cwd=ROOT, **more):
    command = [find(name), *map(str, arguments)]
    return subprocess.run(command, cwd=cwd, capture_output=True, text=True, timeout=300, **more)


def run(name, *arguments, **more):
    """The output of a program that must succeed."""
    done = attempt(name, *arguments, **more)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
