"""What a message's headers say of its value."""

import re

from aiokafka import ConsumerRecord

from perchcast.errors import Unusable

# Where Confluent's and Apicurio's serialisers can put a schema's id, in place of before the value.
_SCHEMA_IDS = {"__value_schema_id", "apicurio.value.globalId", "apicurio.value.contentId"}
_OBJECT = re.compile(rb'\s*\{\s*".*\}\s*', re.DOTALL)


def value_of(record: ConsumerRecord) -> bytes | None:
    """Avro and Protobuf can pass for UTF-8, so a value that has a schema must be a JSON object."""
    has_schema = any(name in _SCHEMA_IDS for name, _ in record.headers or ())
    if has_schema and record.value is not None and not _OBJECT.fullmatch(record.value):
        raise Unusable(
            "broken_json",
            "a header names the value's schema, and it is no JSON object; Avro and Protobuf are not read",
        )
    return record.value
