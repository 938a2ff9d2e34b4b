"""Fixtures for a real broker. In a conftest.py: `from harness.fixtures import brokers, deployment`."""

import contextlib
import functools

import pytest

from harness.deployment import Deployment, local_broker
from harness.forking import Forked

_IMAGE = "confluentinc/cp-kafka:7.9.0"
_running = contextlib.ExitStack()


@pytest.fixture(scope="session")
def brokers():
    """HOST:PORT of the one broker that all tests share. With no way to run one, they fail."""
    yield _shared_broker()
    _running.close()


@pytest.fixture
def deployment(brokers, tmp_path):
    """A name and input topics of the test's own. Processes that it starts are killed afterwards."""
    with Deployment(brokers, tmp_path, partitions=2, start=Forked) as deployment:
        yield deployment
        for process in deployment.processes:
            print(f"--- {process.args}\n{process.log}")


@functools.cache  # each conftest that imports `brokers` gets a fixture of its own
def _shared_broker():
    if not _has_docker():
        return _running.enter_context(local_broker()).address
    from testcontainers.community.kafka import KafkaContainer

    container = (
        KafkaContainer(_IMAGE)
        .with_kraft()
        .with_env("KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR", "1")
        .with_env("KAFKA_TRANSACTION_STATE_LOG_MIN_ISR", "1")
    )
    _running.callback(container.start(timeout=180).stop)
    return container.get_bootstrap_server()


def _has_docker():
    import docker

    try:
        with contextlib.closing(docker.from_env(timeout=10)) as client:
            return client.ping()
    except (docker.errors.DockerException, OSError):
        return False
