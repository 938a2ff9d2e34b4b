from harness.fixtures import brokers, deployment  # noqa: F401
