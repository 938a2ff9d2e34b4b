"""A real Apache Kafka node for trying things out, with no installation but Java and Maven."""
