"""Run one Kafka node on loopback."""

import contextlib
import ctypes
import os
import random
import re
import shutil
import signal
import socket
import subprocess
import sys
import time
import uuid
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Self

from filelock import FileLock, Timeout

from perchcast.errors import PerchcastError
from perchcast.state.permissions import private_folder
from perchcast_stream.broker.jars import CannotRun, kafka_jars
from perchcast_stream.kafka.layout import MAX_RECORD_BYTES, PARTITIONS

HOST = "127.0.0.1"
_JAVA = 17  # the oldest that Kafka 4 runs on
_START_SECONDS, _STOP_SECONDS = 180, 30  # several times what a busy two-core machine takes
_PORTS = range(20_000, 32_000, 2)  # outgoing connections take higher ones, also while a broker restarts
_PR_SET_PDEATHSIG = 1  # from linux/prctl.h
# The broker shares its cores with the model, so it gets one collector thread and only the quick compiler.
_JVM = [
    "-Xmx512m",
    "-XX:+UseSerialGC",
    "-XX:TieredStopAtLevel=1",
    "-Djava.net.preferIPv4Stack=true",
    "-Dlog4j2.level=WARN",
]
_PROPERTIES = {
    "process.roles": "broker,controller",
    "node.id": 1,
    "controller.listener.names": "CONTROLLER",
    "offsets.topic.replication.factor": 1,
    "offsets.topic.num.partitions": 1,
    "transaction.state.log.replication.factor": 1,
    "transaction.state.log.min.isr": 1,
    "transaction.state.log.num.partitions": 1,
    "group.initial.rebalance.delay.ms": 0,
    "num.partitions": PARTITIONS,
    "message.max.bytes": MAX_RECORD_BYTES,
    "log.cleaner.dedupe.buffer.size": 2**23,  # the default would take a quarter of the heap
    "log.segment.bytes": 2**27,  # disk is freed a segment at a time
    "broker.heartbeat.interval.ms": 500,  # a start waits for two heartbeats,
    "broker.session.timeout.ms": 5000,  # and after a crash, for the old session to end
}


class Broker:
    """Clients connect to `port`, and the controller takes the next. A folder's data outlives a restart."""

    def __init__(
        self, folder: Path, port: int, properties: Mapping[str, object] | None = None, cluster: str = ""
    ) -> None:
        self._cluster = cluster or new_cluster_id()
        self.folder, self.port, self.address = folder.resolve(), port, f"{HOST}:{port}"
        self.log = self.folder / "broker.log"
        self._properties = {
            **_PROPERTIES,
            "log.dirs": (self.folder / "data").as_posix(),
            "listeners": f"PLAINTEXT://{self.address},CONTROLLER://{HOST}:{port + 1}",
            "controller.quorum.voters": f"1@{HOST}:{port + 1}",
            **(properties or {}),
        }
        self._exit = contextlib.ExitStack()

    def start(self) -> None:
        """Return once the broker takes connections."""
        try:
            self.launch()
            self.wait_until_open()
        except BaseException:
            self.stop()
            raise

    def launch(self) -> None:
        """Do not wait: the nodes of a cluster open only once most of them run."""
        java = [_java(), *_JVM, "-cp", str(kafka_jars() / "*")]
        for port in (self.port, self.port + 1):
            if not _is_free(port):
                raise PerchcastError(f"port {port} is in use; give a --port that is free, as is the next")
        private_folder(self.folder)
        private_folder(self.folder / "data")  # it holds the journal, also in a folder that others can read
        try:
            self._exit.enter_context(FileLock(self.folder / "lock", timeout=0, thread_local=False))
        except Timeout:
            raise PerchcastError(f"a broker already runs in {self.folder}; give another --dir") from None
        config = self.folder / "server.properties"
        config.write_text("".join(f"{key}={_escaped(value)}\n" for key, value in self._properties.items()))
        if not (self.folder / "data" / "meta.properties").exists():
            self._run([*java, "kafka.tools.StorageTool", "format", "-t", self._cluster, "-c", str(config)])
            if self.process.wait():
                raise PerchcastError(f"Kafka could not format {self.folder}; see {self.log}")
        self._run([*java, "kafka.Kafka", str(config)])

    def wait_until_open(self) -> None:
        deadline = time.monotonic() + _START_SECONDS
        while self.process.poll() is None and time.monotonic() < deadline:
            with contextlib.suppress(OSError), socket.create_connection((HOST, self.port), timeout=1):
                return
            time.sleep(0.1)
        raise PerchcastError(f"Kafka did not start; see {self.log}")

    def _run(self, command: list[str]) -> None:
        with self.log.open("ab") as output:
            self.process = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,  # so that Ctrl-C reaches the broker's clients first
                preexec_fn=_death_with_parent(),
            )
        self._exit.callback(_end, self.process)

    def stop(self) -> None:
        """Shut down in good order if Kafka will, and by force if not."""
        self._exit.close()

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()


def new_cluster_id() -> str:
    """Sixteen bytes in base64, never starting with a dash."""
    return uuid.uuid4().hex[:21] + "A"


def free_port() -> int:
    """A port that is free just now, as is the next."""
    while True:
        port = random.SystemRandom().choice(_PORTS)
        if _is_free(port) and _is_free(port + 1):
            return port


def _is_free(port: int) -> bool:
    try:
        socket.create_server((HOST, port)).close()
    except OSError:
        return False
    return True


def _java() -> str:
    home = os.environ.get("JAVA_HOME")
    for java in filter(None, [home and shutil.which("java", path=Path(home, "bin")), shutil.which("java")]):
        said = subprocess.run([java, "-version"], capture_output=True, text=True, errors="replace").stderr
        if (version := re.search(r'version "(\d+)', said)) and int(version[1]) >= _JAVA:
            return java
    raise CannotRun(
        f"the local broker needs Java {_JAVA} or later; install it (on Debian: default-jre-headless)"
    )


def _escaped(value: object) -> str:
    """Java reads a properties file as Latin-1, with escapes."""
    units = memoryview(str(value).encode("utf-16")[2:]).cast("H")
    return "".join(
        chr(unit) if 32 <= unit < 127 and chr(unit) != "\\" else f"\\u{unit:04x}" for unit in units
    )


def _death_with_parent() -> Callable[[], object] | None:
    """On Linux, even `kill -9` of this process leaves no JVM behind."""
    if sys.platform != "linux":
        return None
    prctl = ctypes.CDLL(None).prctl
    return lambda: prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)


def _end(process: subprocess.Popen[bytes]) -> None:
    process.terminate()
    try:
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(_STOP_SECONDS)
    finally:
        process.kill()
        process.wait()
