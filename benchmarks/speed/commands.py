"""How long two commands take, here and in another checkout.

`python -m benchmarks.speed.commands CHECKOUT`
"""

import argparse
import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.timing import seconds
from perchcast.samples import NEWSCASTS


def run(root: Path, *arguments: object) -> None:
    paths = os.pathsep.join(str(root.resolve() / part) for part in ("core", "stream"))
    command = [sys.executable, "-m", "perchcast_stream", *map(str, arguments)]
    subprocess.run(command, env=os.environ | {"PYTHONPATH": paths}, check=True, capture_output=True)


def times(root: Path) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        (line := Path(folder, "line.txt")).write_text("A ferry has caught fire off the coast.")
        run(root, "discover", NEWSCASTS, "--state", state := Path(folder, "state"))
        return {
            "search": seconds(partial(run, root, "search", "ship ablaze", "--state", state), 5),
            "discover of one line": seconds(partial(run, root, "discover", line), 5),
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path)
    theirs, ours = times(parser.parse_args().checkout), times(Path(__file__).parents[2])
    for name, own in ours.items():
        print(f"{name}: {own:.2f} s against {theirs[name]:.2f} s, or {own / theirs[name]:.2f}×")


if __name__ == "__main__":
    main()
