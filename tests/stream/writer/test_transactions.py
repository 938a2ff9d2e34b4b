import asyncio

import pytest
from aiokafka import TopicPartition
from aiokafka.errors import KafkaError

from perchcast_stream.kafka.connection import Connection
from perchcast_stream.kafka.layout import Layout
from perchcast_stream.metrics.series import ServiceMetrics, TreeMetrics
from perchcast_stream.tasks import Interrupted
from perchcast_stream.writer.transactions import Transactions


def test_every_failure_of_a_fenced_producer_is_a_kafka_error(deployment):
    """The service starts a stage again after those, and only then learns that it was fenced."""
    connection, layout = Connection(deployment.brokers), Layout(deployment.name)
    deployment.create_topic(layout["codes"], 1, {})
    offsets = {TopicPartition(layout["codes"], 0): 0}

    async def fenced():
        async with connection.producer(transactional_id=layout["tree"]) as old:
            transactions = Transactions(old, layout, TreeMetrics(ServiceMetrics()))
            await transactions.commit_offsets(offsets)
            async with connection.producer(transactional_id=layout["tree"]):
                with pytest.raises(KafkaError, match="already failed"):
                    async with transactions._transaction():
                        await asyncio.gather(
                            old.send_offsets_to_transaction(offsets, layout["tree"]), return_exceptions=True
                        )
                        await old.send(layout["codes"], b"late")
                with pytest.raises(KafkaError):
                    await transactions.commit_offsets(offsets)

    asyncio.run(fenced())


def test_a_transaction_that_kafka_never_takes_is_given_up(deployment, monkeypatch):
    monkeypatch.setattr("perchcast_stream.writer.transactions._COMMIT_SECONDS", 0.5)
    layout = Layout(deployment.name)

    async def commit_for_a_missing_topic():
        async with Connection(deployment.brokers).producer(transactional_id=layout["tree"]) as producer:
            transactions = Transactions(producer, layout, TreeMetrics(ServiceMetrics()))
            await transactions.commit_offsets({TopicPartition(layout["vectors"], 0): 0})

    with pytest.raises(Interrupted, match="did not take a transaction"):
        asyncio.run(commit_for_a_missing_topic())
