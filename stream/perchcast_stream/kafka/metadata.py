"""What the cluster says of some named topics, with their ids.

A topic that is deleted and created anew gets another id. Ids came with version 10 of the Metadata request
(Kafka 2.8), and aiokafka stops at version 5, so that one is spelled out here.
"""

import asyncio
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from aiokafka.errors import KafkaError, TopicAuthorizationFailedError, UnknownTopicOrPartitionError
from aiokafka.protocol.api import Request, RequestStruct, Response
from aiokafka.protocol.metadata import MetadataRequest_v4
from aiokafka.protocol.types import (
    Boolean,
    CompactArray,
    CompactString,
    Int16,
    Int32,
    Int64,
    Schema,
    TaggedFields,
)

from perchcast.errors import PerchcastError
from perchcast_stream.kafka.client import Client

_ABSENT = UnknownTopicOrPartitionError.errno, TopicAuthorizationFailedError.errno
_RETRY_SECONDS = 0.5
_TEXT, _NODES, _TAGS = CompactString("utf-8"), CompactArray(Int32), ("tags", TaggedFields)
_UUID = Schema(("high", Int64), ("low", Int64))


@dataclass(frozen=True)
class TopicInfo:
    """`id` is empty where the broker is too old to have one. `replicas` is of the weakest partition."""

    id: str
    partitions: int
    replicas: int


@dataclass(frozen=True)
class Metadata:
    """How many brokers are up, and those of the named topics that exist and may be seen."""

    brokers: int
    topics: dict[str, TopicInfo]


class TopicGone(PerchcastError):
    """A topic in use was deleted, and perhaps created anew."""

    def __init__(self, topic: str) -> None:
        super().__init__(
            f"the topic {topic} was deleted while in use; start again, "
            "which creates it anew or says what is lost"
        )


async def describe(client: Client, topics: Iterable[str]) -> Metadata:
    """As of now. It creates no topic, and fetches no other."""
    while True:
        answer = (await client.ask_any(_Request(sorted(topics)))).to_object()
        if all(each["error_code"] in (0, *_ABSENT) for each in answer["topics"]):
            found = {each["topic"]: _info(each) for each in answer["topics"] if not each["error_code"]}
            return Metadata(len(answer["brokers"]), found)
        await asyncio.sleep(_RETRY_SECONDS)  # a new topic has no leader yet


async def require_same_topics(client: Client, ids: Mapping[str, str]) -> None:
    """Call it after a fetch: that goes by name, so it may have read from the middle of a new topic."""
    while ids:
        try:
            found = (await describe(client, ids)).topics
        except (KafkaError, OSError):
            await asyncio.sleep(_RETRY_SECONDS)
            continue
        for name, topic in found.items():
            if is_anew(ids[name], topic.id):
                raise TopicGone(name)
        return


def is_anew(before: str, now: str) -> bool:
    """Whether two ids are both known, and differ."""
    return bool(before and now) and before != now


def _info(topic: dict[str, Any]) -> TopicInfo:
    halves = topic.get("topic_id", {}).values()
    return TopicInfo(
        "".join(f"{half % 2**64:016x}" for half in halves) if any(halves) else "",
        len(topic["partitions"]),
        min((len(partition["replicas"]) for partition in topic["partitions"]), default=0),
    )


class _ResponseV10(Response):
    API_KEY, API_VERSION = 3, 10
    SCHEMA = Schema(
        ("throttle_time_ms", Int32),
        (
            "brokers",
            CompactArray(("node_id", Int32), ("host", _TEXT), ("port", Int32), ("rack", _TEXT), _TAGS),
        ),
        ("cluster_id", _TEXT),
        ("controller_id", Int32),
        (
            "topics",
            CompactArray(
                ("error_code", Int16),
                ("topic", _TEXT),
                ("topic_id", _UUID),
                ("is_internal", Boolean),
                (
                    "partitions",
                    CompactArray(
                        ("error_code", Int16),
                        ("partition", Int32),
                        ("leader", Int32),
                        ("leader_epoch", Int32),
                        ("replicas", _NODES),
                        ("isr", _NODES),
                        ("offline_replicas", _NODES),
                        _TAGS,
                    ),
                ),
                ("topic_authorized_operations", Int32),
                _TAGS,
            ),
        ),
        ("cluster_authorized_operations", Int32),
        _TAGS,
    )


class _RequestV10(RequestStruct):
    API_KEY, API_VERSION, FLEXIBLE_VERSION, RESPONSE_TYPE = 3, 10, True, _ResponseV10
    SCHEMA = Schema(
        ("topics", CompactArray(("topic_id", _UUID), ("topic", _TEXT), _TAGS)),
        ("allow_auto_topic_creation", Boolean),
        ("include_cluster_authorized_operations", Boolean),
        ("include_topic_authorized_operations", Boolean),
        _TAGS,
    )


class _Request(Request[MetadataRequest_v4 | _RequestV10]):
    API_KEY = 3

    def __init__(self, topics: list[str]) -> None:
        self._topics = topics

    def build(self, request_struct_class: type) -> Any:
        if request_struct_class is MetadataRequest_v4:
            return MetadataRequest_v4(self._topics, False)
        return _RequestV10([((0, 0), topic, {}) for topic in self._topics], False, False, False, {})
