"""A real Prometheus names the channel that breaks. Only the times differ from the shipped alerts."""

import itertools
import time

from harness.deployment import Deployment, wait_for
from tests.deploy.prometheus import scraping
from tests.stream import sabotage
from tests.stream.traffic import EAGER, sentence

TOKEN = "the token of the scraper"
FASTER = [("[30m]", "[6s]"), ("for: 2m", "for: 1s"), ("for: 5m", "for: 1s"), ("> 1800", "> 4")]
GERMAN = (
    "Der Bundestag hat am Abend über den Haushalt für das kommende Jahr beraten und die Abstimmung vertagt."
)


def _with_a_day_of_ten_seconds():
    from perchcast_stream.metrics import sources
    from perchcast_stream.writer import tally

    sources.DAY, sources._SLOT_SECONDS, tally._SOURCES_SECONDS = 10, 0.1, 1


def test_a_channel_that_garbles_changes_language_is_rejected_or_falls_silent_is_named(brokers, tmp_path):
    def message(source, number, is_broken):
        text = " ".join(sentence(3 * number + each) for each in range(3))
        broken = {
            "garbles": {"text": " ".join(word[::-1] for word in text.split() if len(word) > 3)},
            "translates": {"text": GERMAN},
            "misdates": {"time": "soon"},
        }
        return {"source": source, "text": text} | (broken.get(source, {}) if is_broken else {})

    def firing():
        alerts = prometheus.ask({"expr": 'ALERTS{alertstate="firing", alertname=~"PerchcastSource.*"}'})
        return {
            (labels["alertname"].removeprefix("PerchcastSource"), labels["source"]) for labels, _ in alerts
        }

    def air(is_broken):
        for source in ["well", "garbles", "translates", "misdates"] + ["stops"] * (not is_broken):
            deployment.send(message(source, next(numbers), is_broken))
        time.sleep(0.5)

    numbers = itertools.count()
    expected = {
        ("Garbled", "garbles"),
        ("Foreign", "translates"),
        ("Rejected", "misdates"),
        ("Silent", "stops"),
    }
    with Deployment(brokers, tmp_path, partitions=1) as deployment:
        service = deployment.serve(*EAGER, start=sabotage.with_(_with_a_day_of_ten_seconds)).ready()
        with scraping(service.url, tmp_path / "prometheus", TOKEN, FASTER) as prometheus:
            wait_for(
                lambda: air(False) or service.metric("perchcast_source_usual_pause_seconds", source="stops"),
                "habits",
            )
            assert {kind for kind, _ in firing()} <= {"Silent"}  # which a busy machine can cause at this pace
            wait_for(lambda: air(True) or firing() - {("Silent", "misdates")} == expected, "the alerts", 120)
