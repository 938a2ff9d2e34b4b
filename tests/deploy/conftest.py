from tests.kafka import brokers  # noqa: F401
