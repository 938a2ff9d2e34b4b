"""Create topics, and make sure that the deployment's own have the settings it relies on."""

import asyncio
import logging
from collections.abc import Collection, Mapping

from aiokafka.admin import AIOKafkaAdminClient, NewTopic
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType
from aiokafka.errors import (
    InvalidConfigurationError,
    InvalidReplicationFactorError,
    PolicyViolationError,
    TopicAlreadyExistsError,
    for_code,
)

from perchcast.errors import PerchcastError
from perchcast_stream.kafka.metadata import Metadata, describe

log = logging.getLogger(__name__)

Wanted = Mapping[str, dict[str, str]]
REPLICAS = 3
_TWO_COPIES = {"min.insync.replicas": "2"}  # with fewer than three replicas, one broker's loss would stop all
_BOUNDS_ON_TIME = "segment.ms", "max.compaction.lag.ms"
_SET_ON_THE_TOPIC = 1  # a config source in Kafka's DescribeConfigs
_LISTED_SECONDS = 30
_REFUSED_SETTINGS = PolicyViolationError.errno, InvalidConfigurationError.errno


async def create_topics(admin: AIOKafkaAdminClient, wanted: Wanted, partitions: int) -> None:
    """Create those that are missing, and return once they can be used."""
    missing = wanted.keys() - (await describe(admin._client, wanted)).topics.keys()
    refused = await _create(admin, {name: wanted[name] for name in sorted(missing)}, partitions, REPLICAS)
    for name in sorted(refused):
        raise PerchcastError(
            f"Kafka would not create the topic {name} ({refused[name]}); "
            "allow it, or create the topics listed in docs/deployment.md"
        )
    try:
        async with asyncio.timeout(_LISTED_SECONDS):
            while missing:
                missing -= (await describe(admin._client, missing)).topics.keys()
                await asyncio.sleep(0.1 if missing else 0)
    except TimeoutError:
        raise PerchcastError(f"Kafka does not list the topic {min(missing)}; allow Describe on it") from None


async def _create(
    admin: AIOKafkaAdminClient, wanted: Wanted, partitions: int, replicas: int
) -> dict[str, str]:
    """Kafka is asked for all replicas first: it also counts brokers that are down, which no client sees."""
    if not wanted:
        return {}
    safety = _TWO_COPIES if replicas >= REPLICAS else {}
    response = await admin.create_topics(
        [
            NewTopic(name, partitions, replicas, topic_configs=settings | safety)
            for name, settings in wanted.items()
        ]
    )
    refused, fewer, plainer = {}, {}, {}
    for name, code, *said in response.topic_errors:  # aiokafka returns errors rather than raising them
        if code == InvalidReplicationFactorError.errno and replicas > 1:
            fewer[name] = wanted[name]
        elif code in _REFUSED_SETTINGS and _essential(wanted[name]) != wanted[name]:
            plainer[name] = _essential(wanted[name])
        elif code not in (0, TopicAlreadyExistsError.errno):
            refused[name] = f"{for_code(code).__name__}: {said[0]}"
    refused |= await _create(admin, fewer, partitions, replicas - 1)
    return refused | await _create(admin, plainer, partitions, replicas)


async def enforce_settings(admin: AIOKafkaAdminClient, wanted: Wanted) -> None:
    """A topic may have been created with the broker's defaults, by a client that merely asked for it."""
    for name, (found, own) in (await _settings(admin, wanted)).items():
        if unseen := {key: value for key, value in wanted[name].items() if found.get(key) is None}:
            log.warning("Cannot see the settings of %s; make sure that it has %s", name, _listed(unseen))
        wrong = {
            key: value
            for key, value in wanted[name].items()
            if key not in unseen and not _serves(key, found[key], value)
        }
        if not wrong or await _alter(admin, name, own, wrong):
            continue
        vital = {key: value for key, value in _essential(wrong).items() if wrong[key] == value}
        if vital and not await _alter(admin, name, own, vital):
            raise PerchcastError(f"Kafka would not change the topic {name}; have {_listed(wrong)} set on it")
        log.warning(
            "Kafka would not set %s on %s, which has %s; docs/deployment.md says what that risks",
            _listed({key: wrong[key] for key in wrong if key not in vital}),
            name,
            _listed({key: found[key] for key in wrong if key not in vital}),
        )


async def require_two_copies(admin: AIOKafkaAdminClient, names: Collection[str]) -> None:
    """Keep a commit from resting on one disk. A value set on the topic itself is its owner's choice."""
    for name, (found, own) in (await _settings(admin, names)).items():
        if found.get("min.insync.replicas") == "1" and "min.insync.replicas" not in own:
            await _alter(admin, name, own, _TWO_COPIES)


async def warn_of_weak_replicas(admin: AIOKafkaAdminClient, metadata: Metadata) -> None:
    """Name the topics whose committed records the loss of one broker could take, though others are there."""
    topics = metadata.topics
    possible = min(REPLICAS, max([metadata.brokers, *(topic.replicas for topic in topics.values())]))
    if weak := [f"{name} ({topic.replicas})" for name, topic in topics.items() if topic.replicas < possible]:
        log.warning(
            "Fewer replicas than the %d that this cluster allows: %s; add some, as docs/deployment.md shows",
            possible,
            ", ".join(sorted(weak)),
        )
    replicated = [name for name, topic in topics.items() if topic.replicas >= REPLICAS]
    settings = await _settings(admin, replicated)
    if lax := [name for name, (found, _) in settings.items() if found.get("min.insync.replicas") == "1"]:
        log.warning(
            "min.insync.replicas is 1 on %s, so a commit may rest on a single disk; set it to 2",
            ", ".join(sorted(lax)),
        )


async def _settings(
    admin: AIOKafkaAdminClient, names: Collection[str]
) -> dict[str, tuple[dict[str, str], dict[str, str]]]:
    """Each topic's settings, and those of them that are set on it. Both are empty if they may not be seen."""
    responses = await admin.describe_configs(
        [ConfigResource(ConfigResourceType.TOPIC, name) for name in names]
    )
    return {
        name: (
            {key: value for key, value, *_ in entries},
            {key: value for key, value, _, source, *_ in entries if source == _SET_ON_THE_TOPIC},
        )
        for response in responses
        for *_, name, entries in response.resources
    }


async def _alter(admin: AIOKafkaAdminClient, name: str, own: dict[str, str], new: dict[str, str]) -> bool:
    """AlterConfigs replaces all that is set on a topic, so its `own` settings are sent along."""
    (response,) = await admin.alter_configs([ConfigResource(ConfigResourceType.TOPIC, name, own | new)])
    if response.resources[0][0]:
        return False
    log.info("Set %s on the topic %s", _listed(new), name)
    return True


def _serves(key: str, found: str, wanted: str) -> bool:
    if key in _BOUNDS_ON_TIME:
        return int(found) <= int(wanted)
    return int(found) >= int(wanted) if key == "max.message.bytes" else found == wanted


def _essential(settings: dict[str, str]) -> dict[str, str]:
    """Managed clusters often cap these times, and the service can work within that."""
    kept = {
        key: value for key, value in settings.items() if not key.startswith(("retention.", *_BOUNDS_ON_TIME))
    }
    return kept | ({"cleanup.policy": "compact"} if kept.get("cleanup.policy") == "compact,delete" else {})


def _listed(settings: Mapping[str, str]) -> str:
    return ", ".join(map("=".join, settings.items()))
