from aiokafka import ConsumerRecord


def record(value, *, key=None, topic="topic", offset=0, stamp=1000, headers=()):
    """As a consumer would give it."""
    return ConsumerRecord(topic, 0, offset, stamp, 0, key, value, None, 0, 0, tuple(headers))
