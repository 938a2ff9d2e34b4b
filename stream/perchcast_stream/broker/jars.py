"""Fetch Apache Kafka once. Maven does it, so the user's mirrors, proxies and checksums apply."""

import logging
import shutil
import subprocess
import tempfile
from importlib.resources import files
from pathlib import Path

from filelock import FileLock

from perchcast.errors import PerchcastError
from perchcast.vectors.prepared import cache_folder

log = logging.getLogger(__name__)

KAFKA = "4.1.2"
_COPY = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies"


class CannotRun(PerchcastError):
    """This machine lacks a program that the local broker needs."""


def kafka_jars() -> Path:
    """The folder that holds Kafka and its dependencies."""
    folder = cache_folder() / f"kafka-{KAFKA}"
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"):
            if not folder.exists():
                _fetch(folder)
    return folder


def _fetch(folder: Path) -> None:
    if (maven := shutil.which("mvn")) is None:
        raise CannotRun("the local broker is fetched with Maven; install it, as with `apt install maven`")
    log.info("Fetching Apache Kafka %s with Maven; this happens once", KAFKA)
    with tempfile.TemporaryDirectory(dir=folder.parent) as work:
        Path(work, "pom.xml").write_bytes(files(__package__).joinpath("pom.xml").read_bytes())
        options = [f"-Dkafka.version={KAFKA}", "-DincludeScope=runtime", "-DoutputDirectory=jars"]
        done = subprocess.run(
            [maven, "-q", "-B", "--strict-checksums", _COPY, *options],
            cwd=work,
            capture_output=True,
            text=True,
            errors="replace",
        )
        if done.returncode:
            reason = (done.stdout + done.stderr).strip().partition("\n")[0][:300]
            raise PerchcastError(
                f"Maven could not fetch Kafka ({reason}); "
                "check the network, or set a mirror in ~/.m2/settings.xml"
            )
        Path(work, "jars").rename(folder)
