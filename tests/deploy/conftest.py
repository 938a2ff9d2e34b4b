from tests.harness.fixtures import brokers  # noqa: F401
