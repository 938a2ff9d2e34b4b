"""A real Prometheus with the shipped configuration, asked as Grafana would ask it."""

import contextlib
import json
import math
import re
import shutil
import subprocess
import time
import urllib.error
import urllib.parse
import urllib.request

import yaml

from harness.deployment import wait_for
from perchcast_stream.broker.node import free_port
from tests.deploy.programs import DEPLOY, find

_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))
# As a dashboard would set them, but in seconds where it has hours.
_VARIABLES = {"job": "perchcast", "window": "6s", "baseline": "1h", "__rate_interval": "30s"}


class Prometheus:
    def __init__(self, address):
        self._address, self._started = address, time.time()

    def get(self, path, **parameters):
        url = f"http://{self._address}/api/v1/{path}?{urllib.parse.urlencode(parameters)}"
        try:
            with _DIRECT.open(url, timeout=60) as response:
                return json.load(response)["data"]
        except urllib.error.HTTPError as error:
            assert error.code == 503, f"{parameters}: {error.read().decode()}"  # 503 while it starts
            raise

    def ask(self, target, **variables):
        """The labels and last value of each series that a panel's query gives. NaN is no data."""
        query = re.sub(r"\$(\w+)", lambda name: (_VARIABLES | variables)[name[1]], target["expr"])
        if target.get("range"):
            found = self.get("query_range", query=query, start=self._started, end=time.time(), step=1)
        else:
            found = self.get("query", query=query)
        answer = []
        for series in found["result"]:
            values = [float(value) for _, value in series.get("values") or [series["value"]]]
            answer += [(series["metric"], value) for value in filter(math.isfinite, values)][-1:]
        return answer


@contextlib.contextmanager
def scraping(url, folder, token, faster=()):
    """Only the target, the token's place and the pace differ from what Compose runs.

    `faster` has pairs of a time in the alerts, and what to put in its place.
    """
    shutil.copytree(DEPLOY / "prometheus", folder)
    for old, new in faster:
        (folder / "alerts.yml").write_text((folder / "alerts.yml").read_text().replace(old, new))
    config = yaml.safe_load((folder / "prometheus.yml").read_text())
    config["global"] = {"scrape_interval": "1s", "evaluation_interval": "1s"}
    config["scrape_configs"][0]["static_configs"][0]["targets"] = [urllib.parse.urlsplit(url).netloc]
    del config["scrape_configs"][0]["dns_sd_configs"]
    (secret := folder / "token").write_text(token)
    config["scrape_configs"][0]["authorization"]["credentials_file"] = str(secret)
    (folder / "prometheus.yml").write_text(yaml.safe_dump(config))

    address = f"127.0.0.1:{free_port()}"
    command = [find("prometheus"), f"--web.listen-address={address}", "--config.file=prometheus.yml"]
    with subprocess.Popen([*command, "--storage.tsdb.path=data", "--log.level=warn"], cwd=folder) as process:
        prometheus = Prometheus(address)

        def scraped():
            assert process.poll() is None, "Prometheus has stopped"
            with contextlib.suppress(OSError):
                return prometheus.ask({"expr": "up == 1"})

        try:
            wait_for(scraped, "the first scrape")
            yield prometheus
        finally:
            process.kill()
