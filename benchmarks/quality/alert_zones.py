"""Whether alerts depend on the zone: `python -m benchmarks.quality.alert_zones DATA --month january`."""

import tempfile
from dataclasses import replace
from pathlib import Path

import msgspec

from benchmarks import television
from perchcast.engine import offline
from perchcast.vectors.embedder import Embedder

ZONES = "UTC", "America/Los_Angeles", "Pacific/Auckland"


def main() -> None:
    """Each transcript airs at the same time on each zone's clocks."""
    given, embedder, found = television.arguments(__doc__), Embedder(), {}
    transcripts = [day.transcript for day in television.days(given.data, given.month)]
    items = [
        replace(item, transcript=msgspec.structs.replace(item.transcript, time=item.transcript.time[:19]))
        for item in offline.embed_ahead(embedder, transcripts)
    ]
    for zone in ZONES:
        with tempfile.TemporaryDirectory() as folder:
            found[zone] = [each.text for each in television.follow(Path(folder), embedder, items, zone)]
        print(f"{zone}: {len(found[zone])} alerts; the same as in UTC: {found[zone] == found['UTC']}")
    print(*found["UTC"], sep="\n")


if __name__ == "__main__":
    main()
