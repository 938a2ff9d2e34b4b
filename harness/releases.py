"""The source of an earlier release, from the history."""

import io
import os
import subprocess
import sys
import tarfile
from pathlib import Path


def release_environment(commit: str, folder: Path) -> dict[str, str]:
    """Unpack a commit into the folder, unless it is there. Gives the variable that makes Python import it."""
    if not (folder / "benchmarks").exists():
        archive = subprocess.run(
            ["git", "archive", commit], cwd=Path(__file__).parents[1], capture_output=True
        )
        assert archive.stdout, f"this needs the history, as `git fetch --unshallow` gives: {archive.stderr}"
        with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
            files.extractall(folder, filter="data")
    path = {"PYTHONPATH": os.pathsep.join(str(folder / part) for part in ("core", "stream"))}
    locate = [sys.executable, "-c", "import perchcast_stream; print(perchcast_stream.__file__)"]
    assert subprocess.check_output(locate, env=os.environ | path, text=True).startswith(str(folder))
    return path
