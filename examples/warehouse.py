"""Keep a SQLite warehouse equal to `perchcast export`. Needs `pip install confluent-kafka`.

python examples/warehouse.py warehouse.db 127.0.0.1:9092 [NAME]

Query the views `segments`, `stories` and `mentions`, and the table `storylines`.
 Records may come again, and the topics in any order.
To fill a new warehouse with what Kafka no longer holds, run `perchcast resend`.
"""

import json
import sqlite3
import sys

from confluent_kafka import Consumer

PARTS = "assignments", "topics", "stories", "storylines", "mentions"
SCHEMA = """
CREATE TABLE IF NOT EXISTS transcripts (
    id PRIMARY KEY, revision, code_revision, event_time, source, language);
CREATE TABLE IF NOT EXISTS sent_segments (
    id, char_start, char_end, topic, story, storyline, routine, category, repeat, airtime,
    PRIMARY KEY (id, char_start));
CREATE TABLE IF NOT EXISTS topics (topic PRIMARY KEY, label, merged_into);
CREATE TABLE IF NOT EXISTS sent_stories (
    story PRIMARY KEY, headline, storyline, routine, muted, merged_into, removed);
CREATE TABLE IF NOT EXISTS storylines (storyline PRIMARY KEY, name, muted, merged_into, removed);
CREATE TABLE IF NOT EXISTS sent_mentions (
    watch, id, code_revision, char_start, char_end, time, words, excerpt,
    PRIMARY KEY (id, code_revision, watch, char_start));

-- A topic can be merged into one that is merged in turn.
-- For stories and storylines, `merged_into` is always the last heir.
CREATE VIEW IF NOT EXISTS topic_heirs AS WITH RECURSIVE heirs (topic, heir, label) AS (
    SELECT topic, topic, label FROM topics WHERE merged_into IS NULL
    UNION SELECT topics.topic, heir, heirs.label FROM topics JOIN heirs ON topics.merged_into = heirs.topic
) SELECT * FROM heirs;

-- An assignment says how things stood on its day. A story's record, where there is one, says how they stand.
-- An heir that has had only one report has no record, so that of the merged story speaks for it.
CREATE VIEW IF NOT EXISTS told_segments AS SELECT
    id, char_start, char_end, topic, category, repeat, airtime,
    coalesce(own.merged_into, sent.story) AS story,
    coalesce(heir.routine, own.routine, sent.routine) AS routine,
    CASE WHEN heir.story IS NOT NULL THEN heir.storyline WHEN own.story IS NOT NULL THEN own.storyline
        ELSE sent.storyline END AS storyline
FROM sent_segments AS sent
LEFT JOIN sent_stories AS own ON own.story = sent.story AND own.merged_into IS NOT NULL
LEFT JOIN sent_stories AS heir ON heir.story = coalesce(own.merged_into, sent.story) AND heir.removed IS NULL;

CREATE VIEW IF NOT EXISTS segments AS SELECT
    id, event_time, source, language, char_start, char_end, category, repeat, airtime, heir AS topic, label,
    story, routine, coalesce(storylines.merged_into, storyline) AS storyline
FROM told_segments JOIN transcripts USING (id)
LEFT JOIN topic_heirs USING (topic)
LEFT JOIN storylines USING (storyline);

CREATE VIEW IF NOT EXISTS stories AS SELECT
    story, headline, routine, muted, merged_into, coalesce(airtime, 0) AS airtime
FROM sent_stories LEFT JOIN (SELECT story, sum(airtime) AS airtime FROM segments GROUP BY story) USING (story)
WHERE removed IS NULL;

CREATE VIEW IF NOT EXISTS mentions AS SELECT
    watch, segments.id, time, source, story, sent_mentions.char_start, sent_mentions.char_end, words, excerpt
FROM sent_mentions JOIN segments ON segments.id = sent_mentions.id
    AND sent_mentions.char_start >= segments.char_start AND sent_mentions.char_start < segments.char_end;
"""


def open_warehouse(path: str) -> sqlite3.Connection:
    db = sqlite3.connect(path)
    db.executescript(SCHEMA)
    return db


def take(db: sqlite3.Connection, part: str, record: dict) -> None:
    """Store one record of the topic `NAME.<part>`."""
    if part == "topics":
        _put(db, "topics", record)
    elif part == "stories":
        _put(db, "sent_stories", record)
    elif part == "storylines":
        _put(db, "storylines", record)
    elif part == "assignments":
        _take_assignment(db, record)
    elif record.get("retracted"):
        same = "id = :id AND code_revision = :code_revision AND watch = :watch AND char_start = :char_start"
        db.execute(f"DELETE FROM sent_mentions WHERE {same}", record)
    else:
        _put(db, "sent_mentions", record)


def _take_assignment(db: sqlite3.Connection, record: dict) -> None:
    """An id's highest revision stands. That of a deleted transcript has no segments."""
    if db.execute("SELECT 1 FROM transcripts WHERE id = :id AND revision > :revision", record).fetchone():
        return
    _put(db, "transcripts", record)
    db.execute("DELETE FROM sent_segments WHERE id = :id", record)
    for segment in record["segments"]:
        _put(db, "sent_segments", segment | {"id": record["id"]})


def _put(db: sqlite3.Connection, table: str, record: dict) -> None:
    values = [record.get(name) for _, name, *_ in db.execute(f"PRAGMA table_info({table})")]
    db.execute(f"REPLACE INTO {table} VALUES ({', '.join('?' * len(values))})", values)


def main(path: str, brokers: str, name: str = "perchcast") -> None:
    db = open_warehouse(path)
    consumer = Consumer(
        {
            "bootstrap.servers": brokers,
            "group.id": f"{name}-warehouse-{path}",
            "auto.offset.reset": "earliest",
            "enable.auto.commit": False,  # an offset is committed only after its record is stored
            "isolation.level": "read_committed",
        }
    )
    consumer.subscribe([f"{name}.{part}" for part in PARTS])
    try:
        while True:
            if messages := [each for each in consumer.consume(1000, 1) if not each.error()]:
                with db:
                    for message in messages:
                        take(db, message.topic().rpartition(".")[2], json.loads(message.value()))
                consumer.commit(asynchronous=False)
    except KeyboardInterrupt:
        consumer.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
