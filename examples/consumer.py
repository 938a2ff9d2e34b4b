"""Print each transcript's topic as Perchcast finds it. Needs `pip install confluent-kafka`.

python examples/consumer.py 127.0.0.1:9092 [NAME]
"""

import json
import sys

from confluent_kafka import Consumer

brokers, name = sys.argv[1], sys.argv[2] if len(sys.argv) > 2 else "perchcast"
consumer = Consumer(
    {
        "bootstrap.servers": brokers,
        "group.id": f"{name}-example",
        "auto.offset.reset": "earliest",
        "isolation.level": "read_committed",  # or you would also see work that a fault undid
    }
)
consumer.subscribe([f"{name}.assignments"])
try:
    while True:
        if (message := consumer.poll(1)) is None:
            continue
        if message.error():
            print(message.error(), file=sys.stderr)
        elif (assignment := json.loads(message.value()))["status"] == "assigned":
            print(assignment["id"], assignment["revision"], assignment["label"], flush=True)
except KeyboardInterrupt:
    consumer.close()
