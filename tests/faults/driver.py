"""Break a running deployment in every way listed here, then check that nothing was lost or doubled.

The seed fixes the input and the order of faults; where each lands also depends on the machine. Linux only.
"""

import contextlib
import os
import random
import resource
import shutil
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from harness.cluster import Cluster, frozen, kill
from harness.deployment import Deployment, Process, wait_for
from perchcast.state.store import FILE
from perchcast_stream.broker.node import Broker
from tests.faults import checker, warehouse
from tests.faults.launcher import KEEP_TOPICS, launcher, wire
from tests.faults.traffic import Traffic

PROCESS_FAULTS = (
    "kill_writer",
    "kill_writer_in:commit",
    "kill_writer_in:store",
    "kill_writer_in:snapshot",
    "kill_writer_in:reclustering",
    "kill_writer_in:checkpoint",
    "kill_writer_in:cut",
    "pause_writer",
    "full_disk",
    "lose_state",
    "damage_state",
    "kill_worker",
    "kill_worker_in:chunks",
    "kill_worker_in:delivered",
    "pause_worker",
    "worker_joins",
    "worker_leaves",
)
FAULTS = (*PROCESS_FAULTS, "restart_broker")
CLUSTER_FAULTS = ("kill_broker", "stop_broker", "pause_broker")  # one of three, while the others serve
_ROUND_SECONDS = 1
_LONG_EVERY = 6
WRITER = ("--topics", 4, "--sample", 300, "--recluster-every", 1000, "--checkpoint-mb", 1)


class Run:
    """Each fault strikes while a round of traffic flows. Anything that exits unasked ends the run."""

    def __init__(
        self,
        deployment: Deployment,
        cluster: Cluster | None,
        seed: int,
        without: str | None,
        broadcasts: Sequence[str] = (),
    ) -> None:
        self.deployment, self._cluster, self._random = deployment, cluster, random.Random(seed)
        self.traffic = Traffic(deployment, seed, broadcasts)
        self._launcher = launcher(deployment.folder, without)
        self._state, self._spare_state = deployment.state, deployment.folder / "spare"
        self._start_writer()
        self._workers: list[Process] = []
        self._start_worker()
        self._writer.ready()
        self.traffic.desk.add_watches()

    def strike(self, faults: Sequence[str], transcripts: int) -> None:
        for number, fault in enumerate(faults):
            self._round = (
                (transcripts + number) // len(faults),
                number % _LONG_EVERY == 0 or "chunks" in fault,
            )
            for process in (self._writer, *self._workers):
                process.require_alive()
            print(time.strftime("%X"), number + 1, fault, file=sys.stderr, flush=True)
            name, *moment = fault.split(":")
            getattr(self, name)(*moment)

    def check(self) -> list[str]:
        """Let everything settle, and list what went wrong."""
        deployment, traffic = self.deployment, self.traffic
        if self._cluster:
            self._cluster.settled()
        self._writer.ready()
        deployment.drain()
        sent = sum(map(len, traffic.captions.values()))
        with contextlib.suppress(TimeoutError):  # the checker says what is missing
            wait_for(
                lambda: sum(len(each["cues"]) for each in deployment.records("passages")) >= sent, "", 60
            )
            deployment.drain()
        wait_for(traffic.desk.is_answered, "the last answer")
        wait_for(self._is_clustered, "the last re-clustering")
        (deployment.folder / KEEP_TOPICS).touch()  # or the results would change between two looks at them
        wait_for(self._is_clustered, "one that had just begun")
        found = [f"a clean stop gave:\n{each.log}" for each in self._in_order_of_stopping() if each.stop()]
        found += checker.problems(deployment, traffic, self._state)
        if not found:
            rebuilt = deployment.folder / "rebuilt"
            writer = deployment.serve(*WRITER, role="tree", state=rebuilt, start=self._launcher).ready()
            before = warehouse.published(deployment)
            found += warehouse.changes(before, again := warehouse.resent(deployment))
            writer.stop()
            found += warehouse.differences(again, rebuilt)
            if checker.digest(rebuilt) != checker.digest(self._state):
                found.append("the state rebuilt from Kafka differs from the one in the folder")
        return found

    def _in_order_of_stopping(self) -> list[Process]:
        return [*self._workers, self._writer]

    def _is_clustered(self) -> bool:
        metric = self._writer.metric
        return bool(metric("perchcast_generation")) and not metric("perchcast_reclustering_running")

    def kill_writer(self) -> None:
        with self._flowing(self._writer):
            self._some_time()
            self._writer.kill()
        self._replace_writer()

    def kill_writer_in(self, moment: str) -> None:
        self._trip([self._writer], moment, signal.SIGKILL)
        self._replace_writer()

    def pause_writer(self) -> None:
        """Stopped with a transaction open or just committed, and resumed once its successor is at work."""
        old = self._trip([self._writer], self._random.choice(["commit", "store"]), signal.SIGSTOP)
        self._state, self._spare_state = self._spare_state, self._state
        self._start_writer().ready()
        old.send_signal(signal.SIGCONT)
        assert old.ended() == 1 and "fenced" in old.lines[-1], old.log

    def full_disk(self) -> None:
        """A file size limit of nothing fails every write, and needs no privileges."""
        resource.prlimit(self._writer.ready().pid, resource.RLIMIT_FSIZE, (0, 0))
        with self._flowing():
            assert self._writer.ended() == 1 and "make room" in self._writer.lines[-1], self._writer.log
        self._start_writer()

    def lose_state(self) -> None:
        with self._flowing(self._writer):
            self._some_time()
            self._writer.kill()
        self._writer.ended()
        shutil.rmtree(self._state)
        self._start_writer()

    def damage_state(self) -> None:
        """The newest snapshot is torn and, every other time, the database too."""
        with self._flowing(self._writer):
            self._some_time()
            assert self._writer.stop() == 0, self._writer.log
        files = sorted(self._state.glob("tree-*"))[-1:] + [self._state / FILE] * self._random.randrange(2)
        for file in files:
            os.truncate(file, file.stat().st_size // 2)
        self._start_writer()

    def kill_worker(self) -> None:
        with self._flowing(worker := self._random.choice(self._workers)):
            self._some_time()
            worker.kill()
        self._replace_worker(worker)

    def kill_worker_in(self, moment: str) -> None:
        self._replace_worker(self._trip(self._workers, moment, signal.SIGKILL))

    def pause_worker(self) -> None:
        """Stopped between two chunks, and resumed once another has taken its partitions."""
        self._round = self._round[0], True
        paused = self._trip(self._workers, "chunks", signal.SIGSTOP)
        if len(self._workers) == 1:
            self._start_worker()
        wait_for(
            lambda: not self.deployment.lag("embed", self.deployment.input), "another worker to take over"
        )
        paused.send_signal(signal.SIGCONT)

    def worker_joins(self) -> None:
        if len(self._workers) > 2:
            assert self._workers.pop(0).ready().stop() == 0
        worker = self._start_worker()
        worker.url  # noqa: B018  # it joins just after it listens
        with self._flowing():
            worker.ready()

    def worker_leaves(self) -> None:
        with self._flowing(worker := self._workers.pop(0)):
            self._some_time()
            assert worker.stop() == 0, worker.log
        if not self._workers:
            self._start_worker()

    def restart_broker(self) -> None:
        """The only one, by `kill -9` or in good order. Every process must carry on by itself."""
        (broker,) = self._cluster.brokers
        with self._flowing(self._writer, *self._workers):
            self._some_time()
            kill(broker) if self._random.randrange(2) else broker.stop()
        broker.start()

    def kill_broker(self) -> None:
        self._take_down(kill)

    def stop_broker(self) -> None:
        self._take_down(Broker.stop)

    def pause_broker(self) -> None:
        broker = self._choose_broker()
        with contextlib.ExitStack() as thawing:
            self._go_on_after(lambda: thawing.enter_context(frozen(broker)))

    def _take_down(self, end: Callable[[Broker], None]) -> None:
        """It comes back while the next faults strike."""
        broker = self._choose_broker()
        self._go_on_after(lambda: end(broker))
        broker.launch()

    def _choose_broker(self) -> Broker:
        """One that leads something the writer cannot do without."""
        self._writer.ready()
        name = self.deployment.name
        topics = [f"{name}.journal", f"{name}.vectors", "__transaction_state", "__consumer_offsets"]
        return self._cluster.leader(self._random.choice(topics))

    def _go_on_after(self, outage: Callable[[], object]) -> None:
        """The writer must commit input again while the broker is still away."""
        self._round = self._round[0] // 2 + 1, False
        with self._flowing(self._writer, *self._workers):
            self._some_time()
            outage()
        before = self._writer.metric("perchcast_transcripts_total")
        with self._flowing():
            wait_for(
                lambda: (
                    self._writer.require_alive()
                    or self._writer.metric("perchcast_transcripts_total") > before
                ),
                "the writer to go on without the broker",
            )

    @contextlib.contextmanager
    def _flowing(self, *ready: Process) -> Iterator[None]:
        for process in ready:
            process.ready()
        count, long = self._round
        sender = threading.Thread(
            target=self.traffic.send, args=(count, _ROUND_SECONDS), kwargs={"long": long}
        )
        sender.start()
        try:
            yield
        finally:
            sender.join()

    def _trip(self, processes: Sequence[Process], moment: str, number: int) -> Process:
        """Arm a wire in each, and give the one that tripped first."""
        wires = {process: wire(self.deployment.folder, process.ready().pid, moment) for process in processes}
        for file in wires.values():
            file.write_text(str(int(number)))
        with self._flowing():
            first = wait_for(
                lambda: next((each for each, file in wires.items() if not file.exists()), None), moment
            )
            for process, file in wires.items():
                if process is not first:
                    self._disarm(process, file, number)
        return first

    def _disarm(self, process: Process, file: Path, number: int) -> None:
        try:
            file.unlink()
        except FileNotFoundError:  # it tripped as well
            time.sleep(1)
            self._replace_worker(process) if number == signal.SIGKILL else process.send_signal(signal.SIGCONT)

    def _some_time(self) -> None:
        time.sleep(self._random.uniform(0.2, _ROUND_SECONDS))

    def _start_writer(self) -> Process:
        self._writer = self.deployment.serve(*WRITER, role="tree", state=self._state, start=self._launcher)
        return self._writer

    def _replace_writer(self) -> None:
        assert self._writer.ended() == -signal.SIGKILL, self._writer.log
        self._start_writer()

    def _start_worker(self) -> Process:
        self._workers.append(self.deployment.serve("--threads", 1, role="embed", start=self._launcher))
        return self._workers[-1]

    def _replace_worker(self, worker: Process) -> None:
        assert worker.ended() == -signal.SIGKILL, worker.log
        self._workers.remove(worker)
        if not self._workers:
            self._start_worker()


def shuffled_faults(count: int, seed: int, kinds: Sequence[str] = FAULTS) -> list[str]:
    """Every kind in turn, in a new order each time round."""
    shuffler = random.Random(seed)
    return [fault for _ in range(0, count, len(kinds)) for fault in shuffler.sample(kinds, len(kinds))][
        :count
    ]
