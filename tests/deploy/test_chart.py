import json
import tomllib
from pathlib import Path

import pytest
import yaml

from tests.deploy import image
from tests.deploy.programs import DEPLOY, ROOT, attempt, run

CHART = DEPLOY / "helm" / "perchcast"
FEWEST = ("--set", "image.repository=perchcast,kafka.brokers=kafka:9092")
EVERY = ("--values", Path(__file__).with_name("every_value.yaml"))
both = pytest.mark.parametrize("values", [FEWEST, EVERY], ids=["fewest values", "every value"])


def render(*values):
    return {
        each["kind"]: each for each in yaml.safe_load_all(run("helm", "template", "news", CHART, *values))
    }


def pod(workload):
    return workload["spec"]["template"]["spec"]


def container(workload):
    return pod(workload)["containers"][0]


def options(workload, tmp_path):
    """What `perchcast serve` makes of a container, with empty files in place of its mounted secrets."""
    variables = {each["name"]: each.get("value", "a secret") for each in container(workload)["env"]}
    mounts = {mount["mountPath"] for mount in container(workload)["volumeMounts"]}
    for name, value in variables.items():
        if str(Path(value).parent) in mounts:
            (file := tmp_path / name).touch()
            variables[name] = str(file)
    return image.parse(container(workload)["args"], variables)


@both
def test_helm_finds_no_fault(values):
    run("helm", "lint", "--strict", CHART, *values)


@both
@pytest.mark.parametrize(("kind", "role"), [("Deployment", "embed"), ("StatefulSet", "tree")])
def test_each_role_accepts_its_settings(values, kind, role, tmp_path):
    workload = render(*values)[kind]
    chosen = options(workload, tmp_path)
    assert chosen["role"] == role
    assert container(workload)["ports"][0]["containerPort"] in chosen.values()


def test_settings_arrive_as_they_were_written(tmp_path):
    chosen = options(render(*EVERY)["StatefulSet"], tmp_path)
    assert (chosen["language"], chosen["recluster_every"], chosen["retention_days"]) == ("de", 10**6, 0.5)
    assert list(chosen["stop_word"]) == ["tagesschau", "guten"]


@both
def test_every_mount_has_a_volume(values):
    objects = render(*values)
    for workload in objects["Deployment"], objects["StatefulSet"]:
        claims = [claim["metadata"] for claim in workload["spec"].get("volumeClaimTemplates", [])]
        volumes = sorted(volume["name"] for volume in pod(workload)["volumes"] + claims)
        assert sorted(mount["name"] for mount in container(workload)["volumeMounts"]) == volumes


def test_one_writer_keeps_its_state_on_a_claim_and_alone_serves_the_page():
    objects = render(*FEWEST, "--set", "embed.replicas=5")
    writer, embedders = objects["StatefulSet"], objects["Deployment"]
    assert (writer["spec"]["replicas"], embedders["spec"]["replicas"]) == (1, 5)
    mounts = {mount["name"]: mount["mountPath"] for mount in container(writer)["volumeMounts"]}
    claim = writer["spec"]["volumeClaimTemplates"][0]["metadata"]["name"]
    assert Path(image.environment()["PERCHCAST_STATE"]).is_relative_to(mounts[claim])
    selector = objects["Service"]["spec"]["selector"].items()
    assert selector <= writer["spec"]["template"]["metadata"]["labels"].items()
    assert not selector <= embedders["spec"]["template"]["metadata"]["labels"].items()


def test_two_writers_are_standbys():
    one, two = (render(*EVERY, "--set", f"tree.replicas={count}")["StatefulSet"] for count in (1, 2))
    assert "--standby" not in container(one)["args"]
    assert (two["spec"]["replicas"], container(two)["args"][-1]) == (2, "--standby")


@pytest.mark.parametrize(("written", "read"), [("[de, en]", "de,en"), ("no", "no"), ("[no, sv]", "no,sv")])
def test_languages_are_read_as_they_were_meant_and_the_probes_follow_the_port(tmp_path, written, read):
    (values := tmp_path / "values.yaml").write_text(f"settings: {{language: {written}, http-port: 9000}}")
    writer = container(render(*FEWEST, "--values", str(values))["StatefulSet"])
    assert {"name": "PERCHCAST_LANGUAGE", "value": read} in writer["env"]
    assert writer["ports"] == [{"name": writer["readinessProbe"]["httpGet"]["port"], "containerPort": 9000}]


def test_a_writer_that_is_not_ready_can_be_upgraded_and_still_serves_the_page():
    objects = render(*FEWEST)
    assert objects["StatefulSet"]["spec"]["podManagementPolicy"] == "Parallel"
    assert objects["Service"]["spec"]["publishNotReadyAddresses"] is True


def test_with_two_writers_the_page_goes_only_to_those_that_have_caught_up():
    objects = render(*EVERY, "--set", "tree.replicas=2")
    assert objects["Service"]["spec"]["publishNotReadyAddresses"] is False
    assert container(objects["StatefulSet"])["readinessProbe"]["httpGet"]["path"] == "/readyz?page"


def test_a_token_file_needs_no_login():
    values = (
        "kafka.securityProtocol=SASL_SSL,kafka.sasl.mechanism=OAUTHBEARER,settings.sasl-token-file=/token"
    )
    names = {each["name"] for each in container(render(*FEWEST, "--set", values)["Deployment"])["env"]}
    assert "PERCHCAST_SASL_TOKEN_FILE" in names and "PERCHCAST_SASL_USERNAME" not in names


def test_an_upgrade_does_not_undo_the_autoscaler():
    objects = render(*EVERY)
    assert "replicas" not in objects["Deployment"]["spec"]
    scaled = objects["HorizontalPodAutoscaler"]["spec"]["scaleTargetRef"]
    assert scaled["name"] == objects["Deployment"]["metadata"]["name"]


def test_secrets_come_by_reference_and_the_token_goes_only_to_the_writer():
    def secrets(workload):
        variables = container(workload)["env"]
        return {each["valueFrom"]["secretKeyRef"]["key"] for each in variables if "valueFrom" in each}

    objects = render(*EVERY)
    assert secrets(objects["Deployment"]) == {"username", "password"}
    assert secrets(objects["StatefulSet"]) == {"username", "password", "token"}


@both
def test_each_render_is_the_same(values):
    """Argo CD renders again and again, and cannot look up what an earlier render made."""
    assert render(*values) == render(*values)


def test_the_writer_and_its_scraper_share_the_token():
    objects = render(*EVERY)
    variables = {each["name"]: each for each in container(objects["StatefulSet"])["env"]}
    secret = {"name": "page-token", "key": "token"}
    assert variables["PERCHCAST_HTTP_TOKEN"]["valueFrom"]["secretKeyRef"] == secret
    assert objects["PodMonitor"]["spec"]["podMetricsEndpoints"][0]["authorization"]["credentials"] == secret


@pytest.mark.parametrize("value", ["tree.replicas=2", "monitoring.podMonitor=true"])
def test_what_shares_the_token_needs_a_secret(value):
    done = attempt("helm", "template", "news", CHART, *FEWEST, "--set", value)
    assert done.returncode and "page.existingSecret" in done.stderr


def test_edits_are_off_unless_the_writer_is_given_their_token():
    def has_token(workload):
        return "PERCHCAST_HTTP_EDIT_TOKEN" in {each["name"] for each in container(workload)["env"]}

    every, without = render(*EVERY), render(*EVERY, "--set", "page.editSecret=")
    assert has_token(every["StatefulSet"])
    assert not has_token(every["Deployment"]) and not has_token(without["StatefulSet"])


def test_the_packaged_chart_carries_the_alerts_and_dashboards(tmp_path):
    run("helm", "package", CHART, "--destination", tmp_path)
    text = run("helm", "template", "news", *tmp_path.glob("*.tgz"), *EVERY)
    objects = {each["kind"]: each for each in yaml.safe_load_all(text)}
    rules = (DEPLOY / "prometheus" / "alerts.yml").read_text()
    linked = rules.replace("docs/monitoring.md", "https://wiki.example/monitoring")
    assert objects["PrometheusRule"]["spec"] == yaml.safe_load(linked)
    assert objects["PodMonitor"]["metadata"]["labels"]["release"] == "prometheus"
    boards = [json.loads(board)["uid"] for board in objects["ConfigMap"]["data"].values()]
    assert boards == ["perchcast-newsroom", "perchcast-operations"]


@pytest.mark.parametrize(
    ("mistake", "advice"),
    [
        ("kafka.brokers=", "set kafka.brokers"),
        ("image.repository=", "set image.repository"),
        ("kafka.securityProtocol=SASL_SSL", "needs kafka.sasl.existingSecret"),
        ("kafka.sasl.existingSecret=login", "needs kafka.securityProtocol"),
    ],
)
def test_a_mistake_in_the_values_is_refused_with_advice(mistake, advice):
    done = attempt("helm", "template", CHART, *FEWEST, "--set", mistake)
    assert done.returncode and advice in done.stderr


def test_the_chart_names_the_version_of_the_package():
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert yaml.safe_load((CHART / "Chart.yaml").read_text())["appVersion"] == version


def test_the_values_in_the_manual_work(tmp_path):
    manual = (ROOT / "docs" / "deployment.md").read_text("utf-8")
    (values := tmp_path / "values.yaml").write_text(manual.partition("```yaml\n")[2].partition("```")[0])
    assert options(render("--values", values)["StatefulSet"], tmp_path)["tree_mb"] == 2048
