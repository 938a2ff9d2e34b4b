"""What the Dockerfile says, and whether the command line would take it."""

import json
import os
import re
import shlex
from unittest import mock

import typer

from perchcast_stream.cli import app
from tests.deploy.programs import ROOT


def instructions(kind):
    """The arguments of every instruction of one kind, in order."""
    text = (ROOT / "Dockerfile").read_text().replace("\\\n", "")
    return re.findall(rf"^{kind} (.*)$", text, re.MULTILINE)


def environment():
    return dict(pair.split("=", 1) for pair in shlex.split(instructions("ENV")[-1]))


def health_check():
    return json.loads(instructions("HEALTHCHECK")[0].partition(" CMD ")[2])


def parse(arguments, variables):
    """The options that a container would run with. A variable that nothing reads is an error."""
    variables = {name: value for name, value in (environment() | variables).items() if "PERCHCAST" in name}
    command = typer.main.get_command(app).commands[arguments[0]]
    assert not set(variables) - {option.envvar for option in command.params} - _read_directly()
    with mock.patch.dict(os.environ, variables, clear=True):
        return command.make_context(arguments[0], arguments[1:]).params


def _read_directly():
    """Secrets and the cache have a variable, and no option."""
    source = "".join(path.read_text() for top in ("core", "stream") for path in (ROOT / top).rglob("*.py"))
    return set(re.findall(r'(?:= |environ\.get\()"(PERCHCAST_\w+)"', source))
