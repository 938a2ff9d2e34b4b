import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from tests.deploy.programs import ROOT, attempt, find, run

# Builds a project that only needs torch.
BACKEND = """
import zipfile

def build_editable(folder, *_, **__):
    with zipfile.ZipFile(f"{folder}/a-1-py3-none-any.whl", "w") as wheel:
        metadata = "Metadata-Version: 2.1\\nName: a\\nVersion: 1\\nRequires-Dist: torch"
        wheel.writestr("a-1.dist-info/METADATA", metadata)
        wheel.writestr("a-1.dist-info/WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true")
        wheel.writestr("a-1.dist-info/RECORD", "")
    return "a-1-py3-none-any.whl"
"""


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


def index_with_torch(folder, version):
    """A package index in a folder, with an empty wheel."""
    (project := folder / "torch").mkdir(parents=True)
    name, info = f"torch-{version}-py3-none-any.whl", f"torch-{version}.dist-info"
    with zipfile.ZipFile(project / name, "w") as wheel:
        wheel.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: torch\nVersion: {version}\n")
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr(f"{info}/RECORD", "")
    (project / "index.html").write_text(f'<a href="{name}">{name}</a>')
    return folder.as_uri()


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere, torch has one build")
@pytest.mark.parametrize(
    ("gpus", "cpu_index", "build"), [("", "cpu", "2.0+cpu"), ("GPU 0", "cpu", "2.0"), ("", "absent", "2.0")]
)
def test_setup_takes_torchs_cpu_build_where_there_is_no_gpu(checkout, tmp_path, gpus, cpu_index, build):
    (checkout / "constraints.txt").write_text("torch==2.0\n")
    (checkout / "pyproject.toml").write_text(
        '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]'
    )
    (checkout / "backend.py").write_text(BACKEND)
    (programs := tmp_path / "bin").mkdir()
    (programs / "nvidia-smi").write_text(f"#!/bin/sh\necho {gpus}\n")
    (programs / "nvidia-smi").chmod(0o755)
    index_with_torch(tmp_path / "cpu", "2.0+cpu")
    environment = {
        "PATH": os.pathsep.join([str(programs), str(Path(sys.executable).parent), os.defpath]),
        "PYTHON": sys.executable,
        "UV_NO_CONFIG": "1",
        "UV_CACHE_DIR": str(tmp_path / "cache"),
        "UV_DEFAULT_INDEX": index_with_torch(tmp_path / "default", "2.0"),
        "TORCH_CPU_INDEX": (tmp_path / cpu_index).as_uri(),
    }
    done = subprocess.run(
        ["bash", checkout / "scripts" / "setup"], env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert [each.name for each in checkout.glob(".venv/lib/*/*/torch-*")] == [f"torch-{build}.dist-info"]
    assert ("no CPU build" in done.stderr) == (cpu_index == "absent")
