"""`notify` under kills, with a writer that is killed too, and with `resend`, corrections and deletes."""

import contextlib
import os
import random
import re
import time
from collections import Counter

from harness.deployment import wait_for
from harness.receivers import webhook
from perchcast_stream.broker.node import free_port
from perchcast_stream.notify.receivers import read_receivers
from tests.faults.driver import shuffled_faults
from tests.stream.notify.test_delivery import command, notify

FAULTS = "kill", "kill_while_sending", "stop", "receiver_down", "kill_writer", "resend", "correct"


class Delivery:
    """Each mention has a number, by which the receiver counts its copies."""

    def __init__(self, deployment, seed):
        self._deployment, self._random, self._port = deployment, random.Random(seed), free_port()
        self._got, self._receiver, self._is_armed = [], contextlib.ExitStack(), False
        self.live, self.erased, self.at_a_kill = set(), set(), Counter()
        self._writer = deployment.serve().ready()
        command(deployment, command="add_watch", name="client", query="maddle")
        self._open_receiver()
        self._start()

    def copies(self):
        return Counter(int(each) for each in re.findall(r"pump (\d+)", " ".join(self._got)))

    def strike(self, fault):
        before = set(self.live)
        getattr(self, fault)()
        self._report()
        wait_for(lambda: self.live <= self.copies().keys(), "each live mention")
        if fault in ("kill", "kill_while_sending"):
            self.at_a_kill.update(self.live - before)
        group = f"notify.{read_receivers(self._line)[0].keys[0]}"
        topic = f"{self._deployment.name}.mentions"
        wait_for(lambda: self._deployment.lag(group, topic) <= 1, "its commit")  # but for a marker

    def close(self):
        self._receiver.close()

    def kill(self):
        self._report()
        time.sleep(self._random.uniform(0, 4))
        self._notify.kill()
        self._report_and_erase()
        self._start()

    def kill_while_sending(self):
        self._is_armed = True
        self._report()
        self._notify.ended()
        self._start()

    def stop(self):
        self._report()
        time.sleep(self._random.uniform(2, 4))
        assert self._notify.stop() == 0
        self._report_and_erase()
        self._start()

    def receiver_down(self):
        self._receiver.close()
        failures = self._failures()
        self._report_and_erase(lambda: wait_for(lambda: self._failures() > failures, "a failure"))
        failures = self._failures()  # an attempt that began before the delete may still quote it
        wait_for(lambda: self._failures() > failures, "another failure")
        self._open_receiver()

    def kill_writer(self):
        self._send(self._new_number(self.live))
        time.sleep(self._random.uniform(0, 0.3))
        self._writer.kill()
        self._writer = self._deployment.serve().ready()

    def resend(self):
        command(self._deployment, command="resend")

    def correct(self):
        for number in sorted(self.live)[-3:]:
            self._send(number, title=f"Edition {self._random.random()}")

    def _report(self):
        for _ in range(3):
            self._send(self._new_number(self.live))
        self._deployment.drain()

    def _report_and_erase(self, meanwhile=lambda: None):
        self._send(number := self._new_number(self.erased))
        self._report()
        meanwhile()
        command(self._deployment, command="delete", ids=[f"r{number}"])

    def _new_number(self, kind):
        kind.add(number := len(self.live) + len(self.erased))
        return number

    def _send(self, number, **more):
        text = f"Maddle pump {number} has failed, the regulator told the minister."
        self._deployment.send({"id": f"r{number}", "text": text, **more})

    def _failures(self):
        return self._notify.log.count("did not take")

    def _start(self):
        self._line = f"json://127.0.0.1:{self._port}/ watch=client"
        self._notify = notify(self._deployment, self._line)

    def _open_receiver(self):
        def kill_if_armed(_):
            if self._is_armed:
                self._is_armed = False
                self._notify.kill()

        self._receiver.enter_context(webhook(self._port, self._got, kill_if_armed))


def test_each_live_mention_arrives_none_that_was_erased_and_a_second_copy_only_after_a_kill(deployment):
    faults, seed = (
        int(os.environ.get(name, default)) for name, default in (("FAULTS", len(FAULTS)), ("SEED", 0))
    )
    with contextlib.closing(Delivery(deployment, seed)) as run:
        for fault in shuffled_faults(faults, seed, FAULTS):
            run.strike(fault)
    copies = run.copies()
    assert run.erased and copies.keys() == run.live
    assert max(copies.values()) == 2 and not copies - Counter(run.live) - run.at_a_kill
