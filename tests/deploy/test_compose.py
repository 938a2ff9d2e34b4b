import json
import os
import shutil
from pathlib import Path
from urllib.parse import urlsplit

import pytest
import yaml

from tests.deploy import image
from tests.deploy.programs import DEPLOY, attempt, run

SECRETS = {"GRAFANA_PASSWORD": "a password", "PERCHCAST_HTTP_TOKEN": "a token, and long enough"}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A copy without the developer's own secrets and settings."""
    copy = tmp_path_factory.mktemp("compose") / "deploy"
    return shutil.copytree(DEPLOY, copy, ignore=shutil.ignore_patterns("*.env"))


@pytest.fixture(scope="module")
def services(folder):
    text = run("docker-compose", "config", "--format", "json", cwd=folder, env=os.environ | SECRETS)
    return json.loads(text)["services"]


def mounted(service, inside):
    """The file that a container sees at this path."""
    (volume,) = [each for each in service["volumes"] if Path(inside).is_relative_to(each["target"])]
    return Path(volume["source"], Path(inside).relative_to(volume["target"]))


def test_every_port_is_on_loopback(services):
    assert {port.get("host_ip") for each in services.values() for port in each["ports"]} == {"127.0.0.1"}


@pytest.mark.parametrize("secret", SECRETS)
def test_nothing_starts_without_a_secret(folder, secret):
    done = attempt("docker-compose", "config", cwd=folder, env=os.environ | SECRETS | {secret: ""})
    assert done.returncode and secret in done.stderr


def test_the_service_accepts_its_settings_and_finds_kafka(services):
    options = image.parse(json.loads(image.instructions("CMD")[0]), services["perchcast"]["environment"])
    assert f"INSIDE://{options['brokers']}," in services["kafka"]["environment"]["KAFKA_ADVERTISED_LISTENERS"]
    assert mounted(services["perchcast"], options["state"]) == Path("perchcast/state")


def test_prometheus_scrapes_the_port_that_the_service_opens(services):
    config = yaml.safe_load(mounted(services["prometheus"], "/etc/prometheus/prometheus.yml").read_text())
    port = image.environment()["PERCHCAST_HTTP_PORT"]
    assert config["scrape_configs"][0]["static_configs"] == [{"targets": [f"perchcast.invalid.:{port}"]}]
    assert services["perchcast"]["ports"][0]["target"] == int(port)
    (secret,) = services["prometheus"]["secrets"]
    assert (
        config["scrape_configs"][0]["authorization"]["credentials_file"] == f"/run/secrets/{secret['source']}"
    )


def test_the_standby_has_its_own_image_and_only_compose_knows_the_scraped_names(folder):
    arguments = "--profile", "standby", "config", "--format", "json"
    services = json.loads(run("docker-compose", *arguments, cwd=folder, env=os.environ | SECRETS))["services"]
    assert services["standby"]["image"] != services["perchcast"]["image"]
    (job,) = yaml.safe_load((folder / "prometheus/prometheus.yml").read_text())["scrape_configs"]
    scraped = [job["static_configs"][0]["targets"][0].partition(":")[0], *job["dns_sd_configs"][0]["names"]]
    aliases = [services[name]["networks"]["default"]["aliases"][0] for name in ("perchcast", "standby")]
    assert scraped == [f"{each}." for each in aliases] and all(each.endswith(".invalid") for each in aliases)


def test_grafana_is_given_prometheus_and_both_dashboards(services):
    grafana = services["grafana"]

    def provisioned(kind):
        (file,) = mounted(grafana, f"/etc/grafana/provisioning/{kind}").iterdir()
        return yaml.safe_load(file.read_text())

    source = urlsplit(provisioned("datasources")["datasources"][0]["url"])
    assert services[source.hostname]["ports"][0]["target"] == source.port
    dashboards = mounted(grafana, provisioned("dashboards")["providers"][0]["options"]["path"])
    assert {file.stem for file in dashboards.iterdir()} == {"newsroom", "operations"}
    assert mounted(grafana, grafana["environment"]["GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH"]).is_file()
