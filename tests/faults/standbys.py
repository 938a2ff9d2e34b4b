"""The fault driver with three writers, of which one leads."""

import shutil
import signal
import time
from pathlib import Path

from harness.deployment import Process, wait_for
from perchcast.state.store import State
from perchcast_stream.writer import journal
from tests.faults import checker
from tests.faults.driver import WRITER, Run

STANDBY_FAULTS = (
    "kill_writer",
    "kill_writer_in:commit",
    "kill_writer_in:store",
    "kill_writer_in:checkpoint",
    "stop_writer",
    "pause_writer",
    "kill_standby",
    "lose_copy",
    "cut_behind_a_copy",
    "kill_worker_in:delivered",
)
_MISSED_SECONDS = 7
_NO_SIGNAL = 0  # the wire then only brings its moment about


class StandbyRun(Run):
    """`_writer` is whichever leads."""

    def __init__(self, *arguments: object) -> None:
        self._folders: dict[Process, Path] = {}
        super().__init__(*arguments)

    def check(self) -> list[str]:
        found = super().check()
        if len({checker.digest(folder) for folder in self._folders.values()}) > 1:
            found.append("the copies differ")
        return found

    def stop_writer(self) -> None:
        with self._flowing(old := self._writer):
            self._some_time()
            assert old.stop() == 0, old.log
        self._restart(old)

    def pause_writer(self) -> None:
        """It is resumed once its successor is at work, and must then stand by."""
        old = self._trip([self._writer], self._random.choice(["commit", "store"]), signal.SIGSTOP)
        self._find_leader(but=old)
        before = old.log.count("Standing by")
        old.send_signal(signal.SIGCONT)
        wait_for(lambda: old.require_alive() or old.log.count("Standing by") > before, "it to stand by")
        self._find_leader()

    def kill_standby(self, lose_folder: bool = False) -> None:
        """The leader must stay."""
        with self._flowing(standby := self._standby(), leader := self._writer):
            self._some_time()
            standby.kill()
        standby.ended()
        if lose_folder:
            shutil.rmtree(self._folders[standby])
        self._restart(standby)
        assert self._writer is leader

    def lose_copy(self) -> None:
        self.kill_standby(lose_folder=True)

    def cut_behind_a_copy(self) -> None:
        standby, leader = self._standby().ready(), self._writer.ready()
        cuts = leader.log.count("cut the journal")
        with standby.paused():
            taken = leader.metric("perchcast_transcripts_total")
            with self._flowing():
                wait_for(lambda: leader.metric("perchcast_transcripts_total") > taken, "the leader to go on")
            self._trip([leader], "cut", _NO_SIGNAL)
            wait_for(lambda: leader.log.count("cut the journal") > cuts, "a cut")

    def _standby(self) -> Process:
        return self._random.choice([each for each in self._folders if each is not self._writer])

    def _start_writer(self) -> Process:
        for number in range(3):
            self._start(self.deployment.folder / f"copy {number}")
        return self._find_leader()

    def _replace_writer(self) -> None:
        assert self._writer.ended() == -signal.SIGKILL, self._writer.log
        self._restart(self._writer)

    def _restart(self, ended: Process) -> None:
        self._start(self._folders.pop(ended))
        self._find_leader()

    def _start(self, folder: Path) -> None:
        process = self.deployment.serve(*WRITER, "--standby", role="tree", state=folder, start=self._launcher)
        self._folders[process] = folder

    def _find_leader(self, but: Process | None = None) -> Process:
        def leaders() -> list[Process]:
            return [
                each for each in self._folders if each is not but and each.metric("perchcast_writer_leading")
            ]

        (self._writer,) = wait_for(lambda: len(found := leaders()) == 1 and found, "one leader")
        self._state = self._folders[self._writer]
        return self._writer

    def _go_on_after(self, outage) -> None:
        """The lead may pass while a broker is away."""
        with self._flowing(self._writer, *self._workers):
            self._some_time()
            outage()

        def taken() -> float:
            return sum(each.metric("perchcast_transcripts_total") for each in self._folders)

        before = taken()
        with self._flowing():
            wait_for(lambda: taken() > before, "a writer to go on without the broker")
        time.sleep(_MISSED_SECONDS)  # the group may notice only now that the leader was cut off
        self._find_leader()

    def _in_order_of_stopping(self) -> list[Process]:
        def position(folder: Path) -> journal.Position:
            with State(folder) as state:
                return journal.position(state)

        for each in self._folders:
            each.ready()
        self._find_leader()
        wait_for(lambda: len(set(map(position, self._folders.values()))) == 1, "the copies to be level")
        return [*self._workers, *sorted(self._folders, key=lambda each: each is self._writer)]
