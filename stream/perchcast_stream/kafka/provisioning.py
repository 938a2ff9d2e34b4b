"""Get a cluster ready for a deployment, and say what its operator should know."""

import contextlib
import logging

from aiokafka.admin import AIOKafkaAdminClient
from aiokafka.coordinator.protocol import ConsumerProtocolMemberMetadata
from aiokafka.errors import KafkaError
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

log = logging.getLogger(__name__)

_EMBED_GROUP = ".embed"


async def provision(admin: AIOKafkaAdminClient, layout: Layout, partitions: int) -> Metadata:
    """Gives the deployment's topics as they then are. Those that follow the state are left to its writer."""
    inputs, own = layout.input_topics(), layout.own_topics()
    await create_topics(admin, inputs, partitions)
    await create_topics(admin, own, 1)
    metadata = await _describe_all(admin, list(inputs | own))
    await enforce_settings(admin, {name: own[name] for name in own.keys() - layout.mirrors(None).keys()})
    await require_two_copies(admin, [name for name in own if metadata.topics[name].replicas >= REPLICAS])
    await warn_of_weak_replicas(admin, metadata)
    await _report_shared_input(admin, layout)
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


async def _report_shared_input(admin: AIOKafkaAdminClient, layout: Layout) -> None:
    others = []
    with contextlib.suppress(KafkaError):  # other groups may not be ours to see
        brokers = [broker.nodeId for broker in admin._client.cluster.brokers()]
        for group, *_ in await admin.list_consumer_groups(brokers):
            is_other = group.endswith(_EMBED_GROUP) and group != layout["embed"]
            if is_other and layout.transcripts in await _topics_read_by(admin, group):
                others.append(repr(group.removesuffix(_EMBED_GROUP)))
    advice = "give --input-topic and --captions-topic if it should have its own"
    if others:
        log.warning(
            "The deployment %r reads the same input, %s, as %s; %s",
            layout.name,
            layout.transcripts,
            ", ".join(sorted(others)),
            advice,
        )
    elif layout.name != Layout.name and layout.transcripts == Layout.transcripts:
        log.info(
            "The deployment %r reads the same input, %s, as any other does by default; %s",
            layout.name,
            layout.transcripts,
            advice,
        )


async def _topics_read_by(admin: AIOKafkaAdminClient, group: str) -> set[str]:
    """Those that it has committed offsets for, and those that its members now subscribe to."""
    coordinator = await admin.find_coordinator(group)
    topics = {each.topic for each in await admin.list_consumer_group_offsets(group, coordinator)}
    (response,) = await admin.describe_consumer_groups([group], coordinator)
    for described in response.to_object()["groups"]:
        for member in described["members"] if described["protocol_type"] == "consumer" else ():
            if member["member_metadata"]:
                topics.update(ConsumerProtocolMemberMetadata.decode(member["member_metadata"]).subscription)
    return topics
