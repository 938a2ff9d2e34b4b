"""A real Prometheus scrapes the service while transcripts flow through a real broker."""

import json
import os
import re
import subprocess
import sys
import time
from dataclasses import dataclass
from urllib.parse import urlsplit

import pytest

from harness.deployment import Deployment, Process, wait_for
from perchcast.samples import FLASHES, NEWSCASTS
from perchcast_stream.broker.node import free_port
from tests.deploy import image
from tests.deploy.programs import DEPLOY, ROOT, find, run
from tests.deploy.prometheus import Prometheus, scraping

BULLETINS = [
    json.loads(line) for file in (NEWSCASTS, FLASHES) for line in file.read_text("utf-8").splitlines()
]
FORECAST = "Heavy rain and gale force winds will sweep the coast tonight, with frost and fog by morning."
WATCH = 'Gales {"x"} \\'  # a name with the signs that a label must escape
TOKEN = "the token of the scraper"
FORECASTS = 120  # at two a second, the longest that a query may take to find its data
QUERIES = {
    f"{path.stem}/{panel['title']}/{target['refId']}": target
    for path in sorted((DEPLOY / "grafana" / "dashboards").glob("*.json"))
    for panel in json.loads(path.read_text())["panels"]
    for target in panel.get("targets", [])
}


@dataclass
class Watched:
    service: Process
    prometheus: Prometheus
    answers: dict
    forecast_topic: int
    first_airtime_shown: float
    mentions: int


@pytest.fixture(scope="module")
def watched(brokers, tmp_path_factory):
    """The invented newscasts and one broken message, then nothing but weather forecasts."""
    find("prometheus")
    folder = tmp_path_factory.mktemp("scraping")
    with Deployment(brokers, folder, partitions=1) as deployment:
        (categories := folder / "categories.txt").write_text("Weather\nSport\nBusiness\nHealth\n")
        options = "--topics", 5, "--recluster-seconds", 3, "--checkpoint-mb", 0.01, "--categories", categories
        deployment.environment["PERCHCAST_HTTP_TOKEN"] = TOKEN
        service = deployment.serve(*options).ready()
        deployment.send(
            {"command": "add_watch", "name": WATCH, "query": "gale"}, topic=f"{deployment.name}.commands"
        )
        wait_for(lambda: service.metric("perchcast_watches"), "the watch")
        with scraping(service.url, folder / "prometheus", TOKEN) as prometheus:
            for bulletin in BULLETINS[:6]:
                deployment.send(bulletin)
            deployment.assigned(6)
            first = _share_of_airtime_shown(prometheus)

            for message in [*BULLETINS[6:], "{broken"]:
                deployment.send(message)
            deployment.assigned(len(BULLETINS))
            wait_for(lambda: service.metric("perchcast_generation") > 1, "a second generation")
            answers, topic = _ask_during_forecasts(deployment, prometheus)
            yield Watched(service, prometheus, answers, topic, first, len(deployment.records("mentions")))


def _share_of_airtime_shown(prometheus):
    """One query, so that no scrape can come between its two sides."""
    shown = QUERIES["newsroom/Airtime in the last $window/A"]["expr"]
    share = {"expr": f"{shown} / sum(last_over_time(perchcast_topic_airtime_seconds_total[1h]))"}
    return wait_for(lambda: prometheus.ask(share, window="1h"), "the first topics")[0][1]


def _ask_during_forecasts(deployment, prometheus):
    answers = {}
    for number in range(FORECASTS):
        deployment.send({"id": f"forecast {number}", "text": FORECAST, "time": BULLETINS[-1]["time"]})
        assigned = deployment.assigned(len(BULLETINS) + number + 1)
        time.sleep(0.5)
        if number >= 16:  # the bulletins have left the window
            answers |= {
                name: prometheus.ask(query) for name, query in QUERIES.items() if not answers.get(name)
            }
            if all(answers.values()):
                break
    return answers, assigned[f"forecast {number}"]["topic"]


def exposed(service):
    return set(re.findall(r"^# TYPE (perchcast_\w+)", service.get("/metrics")[1], re.MULTILINE))


def test_every_query_of_every_panel_returns_data(watched):
    assert [name for name in QUERIES if not watched.answers[name]] == []


def test_only_a_scraper_with_the_token_gets_headlines_labels_and_watches(watched):
    headlines = [labels["headline"] for labels, _ in watched.prometheus.ask({"expr": "perchcast_story_info"})]
    assert any(len(headline.split()) > 4 for headline in headlines)
    for series, stand_in in (
        ("topic_info{label", r"Topic \d+"),
        ("watch_mentions_total{watch", r"Watch \w{8}"),
    ):
        public, private = (
            re.findall(re.escape(series) + '="([^"]*)"', watched.service.get("/metrics", token)[1])
            for token in (None, TOKEN)
        )
        assert len(public) == len(private) > 0 and not set(public) & set(private)
        assert all(re.fullmatch(stand_in, each) for each in public)
    without_token = re.findall(r'headline="([^"]*)"', watched.service.get("/metrics")[1])
    assert without_token and all(re.fullmatch(r"Story \d+", headline) for headline in without_token)


def test_no_query_returns_data_for_another_deployment(watched):
    assert [name for name, query in QUERIES.items() if watched.prometheus.ask(query, job="another")] == []


def test_the_newsroom_sees_the_weather_take_over(watched):
    shares, gains = watched.answers["newsroom/On the air now/A"], watched.answers["newsroom/Rising/A"]
    assert sum(share for _, share in shares) == pytest.approx(1)
    for answer in shares, gains:
        labels, _ = max(answer, key=lambda series: series[1])
        assert labels["topic"] == str(watched.forecast_topic) and labels["label"]


def test_the_newsroom_names_stories_categories_watches_and_sources(watched):
    def named(panel, label, target="A"):
        return {labels[label]: value for labels, value in watched.answers[f"newsroom/{panel}/{target}"]}

    headlines = {
        story["headline"][:160]
        for story in json.loads(watched.service.get("/api/ranking", TOKEN)[1])["stories"]
    }
    for panel in ("Top stories", "Latest stories"):
        assert set(named(panel, "headline")) <= headlines
    shares = named("Categories", "category")
    assert max(shares, key=shares.get) == "Weather"
    assert named("Watches", "watch", "B")[WATCH] > 10
    assert set(named("Sources", "source")) == {bulletin["source"] for bulletin in BULLETINS}


def test_a_watch_counts_the_mentions_that_were_published(watched):
    assert (
        watched.service.metric("perchcast_watch_mentions_total", TOKEN, watch=WATCH) == watched.mentions > 0
    )


def test_the_newsroom_counts_what_came_before_the_first_topics(watched):
    assert watched.first_airtime_shown == pytest.approx(1)


def test_promtool_accepts_the_metrics(watched):
    run("promtool", "check", "metrics", input=watched.service.get("/metrics")[1])


def test_the_alerts_read_real_metrics_and_stay_quiet(watched):
    rules = watched.prometheus.get("rules")["groups"][0]["rules"]
    assert {(rule["health"], rule["state"]) for rule in rules} == {("ok", "inactive")}
    assert {name for rule in rules for name in re.findall(r"perchcast_\w+", rule["query"])} <= exposed(
        watched.service
    )


def test_the_manual_lists_exactly_the_metrics_that_exist(watched):
    section = (ROOT / "docs" / "reference.md").read_text("utf-8").partition("\n## Metrics\n")[2]
    names = re.findall(r"^- `(\w+)", section, re.MULTILINE)
    assert {f"perchcast_{name}" for name in names} == exposed(watched.service)


def test_the_health_check_of_the_image_tells_a_running_service_from_none(watched):
    def passes(port):
        command, env = (
            [sys.executable, *image.health_check()[1:]],
            os.environ | {"PERCHCAST_HTTP_PORT": str(port)},
        )
        return subprocess.run(command, env=env, capture_output=True).returncode == 0

    assert passes(urlsplit(watched.service.url).port)
    assert not passes(free_port())
