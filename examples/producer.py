"""Send one transcript to Perchcast. Needs `pip install confluent-kafka`.

python examples/producer.py 127.0.0.1:9092 [TOPIC]
"""

import json
import sys

from confluent_kafka import Producer

brokers, topic = sys.argv[1], sys.argv[2] if len(sys.argv) > 2 else "transcripts"
transcript = {
    "id": "evening-news-2026-03-01",  # send this id again with other text to correct it
    "source": "Channel 1",
    "time": "2026-03-01T20:00:00Z",
    "cues": [
        {"start": 0, "end": 4, "text": "Storms and heavy rain reach the coast tonight,"},
        {"start": 4, "end": 8, "text": "and forecasters warn of floods along the river."},
    ],
    "meta": {"edition": 17},  # comes back untouched
}

failures = []
producer = Producer({"bootstrap.servers": brokers, "enable.idempotence": True, "message.timeout.ms": 30_000})
producer.produce(
    topic, json.dumps(transcript), transcript["id"], on_delivery=lambda error, _: failures.append(error)
)
producer.flush()
sys.exit(failures[0])
