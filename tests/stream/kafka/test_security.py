import base64
import json
import subprocess
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from confluent_kafka.admin import (
    AclBinding,
    AdminClient,
    ScramCredentialInfo,
    ScramMechanism,
    UserScramCredentialUpsertion,
)

from harness.deployment import Deployment
from harness.forking import Forked
from perchcast_stream.broker.node import HOST, Broker, free_port
from perchcast_stream.kafka.layout import Layout
from tests.stream.traffic import EAGER, last_line, send_some, sentence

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
        "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-512,OAUTHBEARER",
        "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
        "super.users": "User:ANONYMOUS;User:news",
        "listener.name.sasl_ssl.oauthbearer.sasl.jaas.config": (  # it takes unsigned tokens
            f'{modules}.oauthbearer.OAuthBearerLoginModule required unsecuredLoginStringClaim_sub="broker";'
        ),
        "listener.name.sasl_ssl.oauthbearer.connections.max.reauth.ms": 4000,
        "listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config": (
            f"{modules}.scram.ScramLoginModule required;"
        ),
        "listener.name.sasl_ssl.plain.sasl.jaas.config": (
            f'{modules}.plain.PlainLoginModule required user_news="{PASSWORD}" user_guest="{PASSWORD}";'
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


def token(seconds):
    claims = {"sub": "news", "iat": time.time() - 7200, "exp": time.time() + seconds}
    parts = [base64.urlsafe_b64encode(json.dumps(part).encode()) for part in ({"alg": "none"}, claims)]
    return b".".join([*parts, b""]).replace(b"=", b"").decode()


@pytest.fixture
def identity_provider(guarded):
    """It gives tokens to one client. The list holds the forms that it granted."""
    login, granted = base64.b64encode(f"news:{PASSWORD}".replace(" ", "+").encode()).decode(), []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            form = self.rfile.read(int(self.headers["Content-Length"])).decode()
            if self.headers["Authorization"] != f"Basic {login}":
                return self.send_error(401)
            granted.append(form)
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps({"access_token": token(3600), "expires_in": 3600}).encode())

    with HTTPServer((HOST, 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        guarded.environment |= {
            "PERCHCAST_SASL_MECHANISM": "OAUTHBEARER",
            "PERCHCAST_SASL_TOKEN_URL": f"http://{HOST}:{server.server_port}/token",
            "no_proxy": HOST,
        }
        yield granted
        server.shutdown()


def test_a_round_trip_with_one_token_from_an_identity_provider(guarded, identity_provider):
    service = guarded.serve(
        *EAGER, "--sasl-scope", "kafka", "--sasl-audience", "brokers", "--sasl-extension", "pool=one"
    )
    send_some(guarded, 1)
    guarded.assigned(1)
    assert service.stop() == 0
    assert identity_provider == ["grant_type=client_credentials&scope=kafka&audience=brokers"]

    guarded.environment["PERCHCAST_SASL_PASSWORD"] = "wrong horse"
    assert "gave 'news' no token (HTTP 401)" in last_line(guarded.serve("--connect-seconds", 10**6))


def test_nothing_is_lost_or_doubled_when_the_broker_ends_each_session_after_seconds(
    guarded, identity_provider
):
    service = guarded.serve(*EAGER).ready()
    for number in range(12):
        guarded.send({"id": f"t{number}", "text": sentence(number)})
        time.sleep(1)
    guarded.assigned(12)
    assert sorted(each["id"] for each in guarded.records("codes")) == sorted(f"t{n}" for n in range(12))
    service.require_alive()


def test_a_token_can_come_from_a_file_and_an_expired_one_is_refused_in_one_line(guarded, tmp_path):
    file = tmp_path / "token"
    guarded.environment |= {"PERCHCAST_SASL_MECHANISM": "OAUTHBEARER", "PERCHCAST_SASL_TOKEN_FILE": str(file)}
    file.write_text(token(3600) + "\n")
    guarded.serve(role="tree").ready()
    file.write_text(token(-3600))
    assert "refused the OAuth token" in last_line(guarded.serve("--connect-seconds", 10**6, role="tree"))


def test_with_only_the_documented_permissions_it_runs_and_names_what_it_cannot_do(guarded):
    layout, name = Layout(guarded.name), guarded.name
    journal, checkpoints = layout["journal"], layout["checkpoints"]
    for topic, settings in layout.own_topics().items():
        guarded.create_topic(topic, 1, settings | ({"retention.ms": "86400000"} if topic == journal else {}))
    allowed = [
        *(("TOPIC", topic, "LITERAL", "READ") for topic in (guarded.input, guarded.captions)),
        *(
            ("TOPIC", f"{name}.", "PREFIXED", each)
            for each in ("READ", "WRITE", "DELETE", "DESCRIBE_CONFIGS")
        ),
        ("GROUP", f"{name}.", "PREFIXED", "READ"),
        ("TRANSACTIONAL_ID", layout["tree"], "LITERAL", "WRITE"),
    ]
    rules = [AclBinding(*what, "User:guest", "*", operation, "ALLOW") for *what, operation in allowed]
    rules.append(AclBinding("TOPIC", checkpoints, "LITERAL", "User:guest", "*", "DESCRIBE_CONFIGS", "DENY"))
    for done in guarded.admin.create_acls(rules).values():
        done.result()
    guarded.environment |= {"PERCHCAST_SASL_MECHANISM": "PLAIN", "PERCHCAST_SASL_USERNAME": "guest"}

    service = guarded.serve(*EAGER)
    send_some(guarded, 2)
    guarded.assigned(2)
    assert service.get("/readyz")[0] == 200
    assert f"would not set retention.ms=-1 on {journal}, which has retention.ms=86400000" in service.log
    assert f"Cannot see the settings of {checkpoints}; make sure that it has retention.ms=-1" in service.log
