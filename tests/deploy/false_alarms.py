"""False alarms on a week of healthy TV: `python -m tests.deploy.false_alarms DATA`.

A real Prometheus watches the service. Each clip is sent whole, and under a second source in pieces of three
cues, since short texts are easier to mistake. An alert needs one evaluation, and its window is 10 seconds.
"""

import sys
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.quality.service import corpus, messages
from harness.deployment import Deployment, local_broker, wait_for
from tests.deploy.prometheus import scraping

_FASTER = [("[30m]", "[10s]"), ("for: 2m", "for: 0s")]
_CUES = 3
_FIRED = 'max_over_time(ALERTS{alertname=~"PerchcastSource(Garbled|Foreign|Rejected)"}[1h])'


def pieces(clip: dict) -> Iterator[dict]:
    for first in range(0, len(clip["cues"]), _CUES):
        cues = clip["cues"][first : first + _CUES]
        yield clip | {"id": f"{clip['id']}/{first}", "source": f"{clip['source']} in pieces", "cues": cues}


def main(data: Path) -> None:
    clips, sent = messages(corpus(data, "tv_week")), 0
    with local_broker() as broker, Deployment(broker.address, broker.folder.parent) as deployment:
        service = deployment.serve().ready()
        with scraping(service.url, deployment.folder / "prometheus", "unused", _FASTER) as prometheus:
            for clip in clips:
                for message in [clip, *pieces(clip)]:
                    deployment.send(message)
                    sent += 1
                wait_for(lambda n=sent: service.metric("perchcast_source_messages_total") >= n, "the clip")
            time.sleep(3)  # for the last scrape and evaluation
            kinds = prometheus.ask({"expr": "sum by (kind) (perchcast_source_messages_total)"})
            fired = prometheus.ask({"expr": _FIRED})
    print(f"{len(clips)} clips and {sent - len(clips):,} pieces:", end=" ")
    print(", ".join(f"{count:,.0f} {labels['kind']}" for labels, count in kinds))
    print(*(f"{each['alertname']}: {each['source']}" for each, _ in fired), f"{len(fired)} alerts", sep="\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
