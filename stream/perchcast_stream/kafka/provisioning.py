"""Get a cluster ready for a deployment, and say what its operator should know."""

from aiokafka.admin import AIOKafkaAdminClient
from tenacity import retry, retry_if_exception_type, stop_after_delay, wait_fixed

from perchcast_stream.kafka.layout import Layout
from perchcast_stream.kafka.metadata import Metadata, TopicGone, describe
from perchcast_stream.kafka.topic_admin import (
    REPLICAS,
    create_topics,
    enforce_settings,
    require_two_copies,
    warn_of_weak_replicas,
)


async def provision(admin: AIOKafkaAdminClient, layout: Layout, partitions: int) -> Metadata:
    """Gives the deployment's topics as they then are. Those that follow the state are left to its writer."""
    inputs, own = layout.input_topics(), layout.own_topics()
    await create_topics(admin, inputs, partitions)
    await create_topics(admin, own, 1)
    metadata = await _describe_all(admin, list(inputs | own))
    await enforce_settings(admin, {name: own[name] for name in own.keys() - layout.mirrors(None).keys()})
    await require_two_copies(admin, [name for name in own if metadata.topics[name].replicas >= REPLICAS])
    await warn_of_weak_replicas(admin, metadata)
    return metadata


@retry(
    retry=retry_if_exception_type(TopicGone), stop=stop_after_delay(30), wait=wait_fixed(0.1), reraise=True
)
async def _describe_all(admin: AIOKafkaAdminClient, names: list[str]) -> Metadata:
    """Brokers learn of a new topic one after another, and each question may go to another."""
    metadata = await describe(admin._client, names)
    if missing := set(names) - metadata.topics.keys():
        raise TopicGone(min(missing))
    return metadata
