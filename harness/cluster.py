"""Local Kafka nodes that can be killed, restarted and frozen one at a time."""

import contextlib
import signal
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path

from confluent_kafka import KafkaException
from confluent_kafka.admin import AdminClient, ClusterMetadata

from harness.deployment import wait_for
from perchcast_stream.broker.node import HOST, Broker, free_port, new_cluster_id

_REPLICATED = {
    "default.replication.factor": 3,
    "min.insync.replicas": 2,
    "offsets.topic.replication.factor": 3,
    "transaction.state.log.replication.factor": 3,
    "transaction.state.log.min.isr": 2,
    # A broker waits this long for a frozen one, such as to end a transaction there. The default is 30 s.
    "request.timeout.ms": 5000,
    "leader.imbalance.check.interval.seconds": 10,  # or all leaders would end up on one broker
}


class Cluster:
    """Each node is a broker and a controller, and node `n` is `brokers[n - 1]`."""

    def __init__(self, folder: Path, size: int, properties: Mapping[str, object]) -> None:
        ports: set[int] = set()
        while len(ports) < size:
            ports.add(free_port())
        voters = ",".join(f"{node}@{HOST}:{port + 1}" for node, port in enumerate(ports, 1))
        shared = (_REPLICATED if size > 1 else {}) | {"controller.quorum.voters": voters, **properties}
        self.folder, name = folder, new_cluster_id()
        self.brokers = [
            Broker(folder / f"kafka-{node}", port, shared | {"node.id": node}, name)
            for node, port in enumerate(ports, 1)
        ]
        self.address = ",".join(broker.address for broker in self.brokers)

    def leader(self, topic: str) -> Broker:
        """Of its first partition."""
        return self.brokers[self.settled().topics[topic].partitions[0].leader - 1]

    def settled(self) -> ClusterMetadata:
        """Wait until every broker is up and every replica in sync, so that one can be spared."""
        admin = AdminClient({"bootstrap.servers": self.address, "log_level": 0})

        def in_sync() -> ClusterMetadata | None:
            with contextlib.suppress(KafkaException):
                found = admin.list_topics(timeout=5)
                partitions = [each for topic in found.topics.values() for each in topic.partitions.values()]
                whole = all(len(each.isrs) == len(each.replicas) and each.leader > 0 for each in partitions)
                return found if whole and len(found.brokers) == len(self.brokers) else None

        return wait_for(in_sync, "all replicas to be in sync")


@contextlib.contextmanager
def local_cluster(size: int, properties: Mapping[str, object] | None = None) -> Iterator[Cluster]:
    """A cluster that leaves nothing behind."""
    with tempfile.TemporaryDirectory(prefix="perchcast-") as folder, contextlib.ExitStack() as running:
        cluster = Cluster(Path(folder), size, properties or {})
        for broker in cluster.brokers:
            broker.launch()
            running.callback(kill, broker)
        for broker in cluster.brokers:
            broker.wait_until_open()
        cluster.settled()
        yield cluster


def kill(broker: Broker) -> None:
    """As by `kill -9`. It can be launched again."""
    broker.process.kill()
    broker.stop()


@contextlib.contextmanager
def frozen(broker: Broker) -> Iterator[None]:
    """Its sockets stay open, and nothing answers."""
    broker.process.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        broker.process.send_signal(signal.SIGCONT)
