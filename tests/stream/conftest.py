from tests.kafka import brokers, deployment  # noqa: F401
