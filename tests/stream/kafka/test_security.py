import json
import subprocess

import pytest
from confluent_kafka.admin import (
    AdminClient,
    ScramCredentialInfo,
    ScramMechanism,
    UserScramCredentialUpsertion,
)

from perchcast_stream.broker.node import HOST, Broker, free_port
from tests.harness.deployment import Deployment
from tests.harness.forking import Forked
from tests.stream.traffic import EAGER, last_line, sentence

PASSWORD = "correct horse battery"


@pytest.fixture(scope="module")
def secure(tmp_path_factory):
    """A second cluster, with a SASL_SSL listener beside the plain one that the test itself uses."""
    folder, port = tmp_path_factory.mktemp("secure"), free_port()
    while abs((tls_port := free_port()) - port) < 2:
        pass
    request = f"req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:{HOST}"
    subprocess.run(["openssl", *request.split(), "-keyout", "key", "-out", "ca"], cwd=folder, check=True)
    (folder / "store").write_text((folder / "key").read_text() + (folder / "ca").read_text())
    modules = "org.apache.kafka.common.security"
    properties = {
        "listeners": f"PLAINTEXT://{HOST}:{port},CONTROLLER://{HOST}:{port + 1},SASL_SSL://{HOST}:{tls_port}",
        "listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SASL_SSL:SASL_SSL",
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": folder / "store",
        "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-512",
        "listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config": (
            f"{modules}.scram.ScramLoginModule required;"
        ),
        "listener.name.sasl_ssl.plain.sasl.jaas.config": (
            f'{modules}.plain.PlainLoginModule required user_news="{PASSWORD}";'
        ),
    }
    with Broker(folder / "kafka", port, properties) as broker:
        admin = AdminClient({"bootstrap.servers": broker.address})
        user = UserScramCredentialUpsertion(
            "news", ScramCredentialInfo(ScramMechanism.SCRAM_SHA_512, 4096), PASSWORD.encode()
        )
        admin.alter_user_scram_credentials([user])["news"].result()
        del admin
        yield (
            broker.address,
            {
                "PERCHCAST_BROKERS": f"{HOST}:{tls_port}",
                "PERCHCAST_SECURITY_PROTOCOL": "SASL_SSL",
                "PERCHCAST_SSL_CA": str(folder / "ca"),
                "PERCHCAST_SASL_USERNAME": "news",
                "PERCHCAST_SASL_PASSWORD": PASSWORD,
            },
        )
        broker.process.kill()


@pytest.fixture
def guarded(secure, tmp_path):
    with Deployment(secure[0], tmp_path, partitions=1, start=Forked) as guarded:
        guarded.environment |= secure[1]
        yield guarded


def test_a_round_trip_over_sasl_ssl_with_scram_never_logs_the_password(guarded, tmp_path):
    guarded.environment["PERCHCAST_KAFKA_LOG"] = "1"
    service = guarded.serve(*EAGER)
    published = guarded.run("publish", "-", input=json.dumps({"id": "a", "text": sentence(0)}))
    assert published.returncode == 0, published.stderr
    guarded.assigned(1)

    (tmp_path / "password").write_text(guarded.environment.pop("PERCHCAST_SASL_PASSWORD") + "\n")
    plain = ("--sasl-mechanism", "PLAIN", "--sasl-password-file", tmp_path / "password")
    tailed = guarded.run("tail", "--to-end", "--json", *plain)
    assert json.loads(tailed.stdout.splitlines()[-1])["status"] == "assigned"
    assert service.stop() == 0 and "Authenticated as news via SCRAM-SHA-512" in service.log
    assert PASSWORD not in service.log + published.stderr + tailed.stderr


@pytest.mark.parametrize(
    ("mistake", "said"),
    [
        ({"PERCHCAST_SASL_PASSWORD": "wrong horse"}, "refused the password of 'news'"),
        ({"PERCHCAST_SASL_MECHANISM": "SCRAM-SHA-256"}, "check --sasl-mechanism"),
        ({"PERCHCAST_SSL_CA": ""}, "check --ssl-ca"),
        ({"PERCHCAST_SASL_PASSWORD": ""}, "needs --sasl-username, and PERCHCAST_SASL_PASSWORD"),
    ],
)
def test_wrong_credentials_fail_at_once_in_one_line(guarded, mistake, said):
    guarded.environment |= mistake
    service = guarded.serve("--connect-seconds", 10**6)  # so, not by running out of patience
    assert said in last_line(service)
    assert len(service.lines) == 1 and "horse" not in service.log


def test_a_state_from_another_cluster_is_refused(deployment, guarded):
    assert deployment.serve(role="tree").ready().stop() == 0
    said = last_line(guarded.serve(role="tree", state=deployment.state))
    assert "belongs to the Kafka cluster" in said and "backup --detach" in said
