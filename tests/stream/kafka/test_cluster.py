"""Three brokers."""

import pytest
from confluent_kafka.admin import ConfigResource, ConfigSource

from harness.cluster import frozen, kill, local_cluster
from harness.deployment import Deployment, wait_for
from harness.forking import Forked
from tests.faults.driver import CLUSTER_FAULTS, Run
from tests.stream import sabotage
from tests.stream.traffic import EAGER, code_ids, ids, send_some


@pytest.fixture(scope="module")
def cluster():
    with local_cluster(3) as cluster:
        yield cluster


@pytest.fixture
def replicated(cluster, tmp_path):
    cluster.settled()
    with Deployment(cluster.address, tmp_path, partitions=2, start=Forked) as deployment:
        yield deployment
        for process in deployment.processes:
            print(f"--- {process.args}\n{process.log}")


def _without_timeouts():
    from perchcast_stream.embed import stage
    from perchcast_stream.kafka import connection
    from perchcast_stream.writer import transactions

    connection._REQUEST_MS = 3_600_000
    stage._SEND_SECONDS = transactions._COMMIT_SECONDS = 3600


def test_output_goes_on_past_a_frozen_leader_without_waiting_for_a_timeout(cluster, replicated):
    service = replicated.serve(*EAGER, start=sabotage.with_(_without_timeouts)).ready()
    assert "replicas" not in service.log
    journal, others = f"{replicated.name}.journal", cluster.brokers.copy()
    others.remove(leader := cluster.leader(journal))
    with frozen(leader):
        # The test's own client would wait for the frozen broker, so the service's `publish` sends.
        replicated.environment["PERCHCAST_BROKERS"] = ",".join(each.address for each in (leader, *others))
        sent = replicated.run("publish", "-", input='{"id": "t0", "text": "The ferry is on fire"}')
        assert sent.returncode == 0, sent.stderr
        wait_for(lambda: service.require_alive() or service.metric("perchcast_transcripts_total"), "output")
    cluster.settled()
    send_some(replicated, 4, 1)
    replicated.assigned(5)
    assert code_ids(replicated) == ids(5)


def test_topics_get_three_replicas_though_a_broker_is_down_and_weak_ones_are_named(cluster, replicated):
    name = replicated.name
    replicated.create_topic(f"{name}.codes", 1, replicas=[1])
    replicated.create_topic(f"{name}.control", 1, {"min.insync.replicas": "1"})
    kill(down := cluster.brokers[2])
    try:
        wait_for(lambda: len(replicated.admin.list_topics().brokers) == 2, "the broker to be missed")
        writer = replicated.serve(role="tree").ready()
    finally:
        down.launch()
    assert len(replicated.admin.list_topics().topics[f"{name}.journal"].partitions[0].replicas) == 3
    journal = ConfigResource("TOPIC", f"{name}.journal")
    settings = replicated.admin.describe_configs([journal])[journal].result()
    assert (settings["min.insync.replicas"].value, settings["min.insync.replicas"].is_default) == ("2", False)
    assert settings["min.insync.replicas"].source == ConfigSource.DYNAMIC_TOPIC_CONFIG.value
    assert f"Fewer replicas than the 3 that this cluster allows: {name}.codes (1);" in writer.log
    assert f"min.insync.replicas is 1 on {name}.control," in writer.log
    wait_for(lambda: writer.log.count("Fewer replicas") == 2, "another look, as the cluster has grown")


def test_nothing_is_lost_or_doubled_when_one_broker_fails(cluster, replicated):
    run = Run(replicated, cluster, seed=3, without=None)
    run.strike(CLUSTER_FAULTS, transcripts=300)
    assert run.check() == []
