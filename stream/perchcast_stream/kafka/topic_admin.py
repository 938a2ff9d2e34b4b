"""Create topics, and make sure that the deployment's own have the settings it relies on."""

import asyncio
import logging
from collections.abc import Mapping

from aiokafka.admin import AIOKafkaAdminClient, NewTopic
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType
from aiokafka.errors import TopicAlreadyExistsError, for_code

from perchcast.errors import PerchcastError

log = logging.getLogger(__name__)

Wanted = Mapping[str, dict[str, str]]
_REPLICAS = 3
_SET_ON_THE_TOPIC = 1  # a config source in Kafka's DescribeConfigs


async def create_topics(admin: AIOKafkaAdminClient, wanted: Wanted, partitions: int) -> None:
    """Create those that are missing, and return once they can be used."""
    if not (missing := wanted.keys() - set(await admin.list_topics())):
        return
    replicas = min(_REPLICAS, len((await admin.describe_cluster())["brokers"]))
    response = await admin.create_topics(
        [NewTopic(name, partitions, replicas, topic_configs=wanted[name]) for name in missing]
    )
    for name, code, *said in response.topic_errors:  # aiokafka returns errors rather than raising them
        if code not in (0, TopicAlreadyExistsError.errno):
            raise PerchcastError(
                f"Kafka would not create the topic {name} ({for_code(code).__name__}: {said[0]}); "
                "allow it, or create the topics listed in docs/operations.md"
            )
    while missing - set(await admin.list_topics()):
        await asyncio.sleep(0.1)


async def enforce_settings(admin: AIOKafkaAdminClient, wanted: Wanted) -> None:
    """A topic may have been created with the broker's defaults, by a client that merely asked for it."""
    responses = await admin.describe_configs(
        [ConfigResource(ConfigResourceType.TOPIC, name) for name in wanted]
    )
    for *_, name, entries in (resource for response in responses for resource in response.resources):
        found = {key: value for key, value, *_ in entries}
        wrong = {key: value for key, value in wanted[name].items() if not _serves(key, found.get(key), value)}
        if not wrong:
            continue
        kept = {key: value for key, value, _, source, *_ in entries if source == _SET_ON_THE_TOPIC}
        (response,) = await admin.alter_configs(
            [ConfigResource(ConfigResourceType.TOPIC, name, kept | wrong)]
        )
        listed = ", ".join(map("=".join, wrong.items()))
        if response.resources[0][0]:
            raise PerchcastError(f"Kafka would not change the topic {name}; have {listed} set on it")
        log.info("Set %s on the topic %s", listed, name)


def _serves(key: str, found: str | None, wanted: str) -> bool:
    if found is None:  # not ours to see
        return True
    return int(found) >= int(wanted) if key == "max.message.bytes" else found == wanted
