from harness.fixtures import brokers  # noqa: F401
