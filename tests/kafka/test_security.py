"""TLS, mutual TLS, SASL and ACLs, on a broker that demands them."""

import json
import os
import socket
import threading
import time
from base64 import urlsafe_b64encode
from contextlib import suppress
from dataclasses import replace
from types import SimpleNamespace

import pytest
import trustme
from cryptography.hazmat.primitives import serialization
from kafka.admin import (
    ACL,
    ACLOperation,
    ACLPermissionType,
    ResourcePattern,
    ResourceType,
    ScramMechanism,
    UserScramCredentialUpsertion,
)

from rumorwatch.errors import BrokerError, BrokerUnreachableError
from rumorwatch.kafka import connection
from rumorwatch.kafka.topics import create_missing
from rumorwatch.local.broker import running_broker
from rumorwatch.local.ports import LOOPBACK, free_port
from rumorwatch.settings import Broker
from tests.kafka_harness import admin_client, create_topics, eventually, metric, worker
from tests.made_up import run

PASSWORD = "made-up-s3cret"
SERVER = """
listeners={listeners}
advertised.listeners={advertised}
listener.security.protocol.map=PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,TLS:SSL,MUTUAL:SSL,SASL:SASL_SSL
ssl.keystore.type=PEM
ssl.keystore.location={folder}/server.pem
ssl.truststore.type=PEM
ssl.truststore.location={folder}/ca.pem
listener.name.mutual.ssl.client.auth=required
sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-256,SCRAM-SHA-512,OAUTHBEARER
listener.name.sasl.oauthbearer.sasl.jaas.config={module}.oauthbearer.OAuthBearerLoginModule \
  required unsecuredLoginStringClaim_sub="broker";
listener.name.sasl.plain.sasl.jaas.config={module}.plain.PlainLoginModule required \
  user_ann="{password}" user_guest="{password}";
listener.name.sasl.scram-sha-256.sasl.jaas.config={module}.scram.ScramLoginModule required;
listener.name.sasl.scram-sha-512.sasl.jaas.config={module}.scram.ScramLoginModule required;
authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer
ssl.principal.mapping.rules=RULE:^.*$/ann/
super.users=User:ANONYMOUS;User:ann
controller.quorum.voters=1@{host}:{controller}
"""


def key_of(certificate, encryption):
    key = serialization.load_pem_private_key(certificate.private_key_pem.bytes(), None)
    return key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, encryption
    )


def unsigned_token(valid_for_s):
    """As Kafka's own validator for tests takes it."""
    parts = [{"alg": "none"}, {"sub": "ann", "exp": time.time() + valid_for_s}]
    encoded = (urlsafe_b64encode(json.dumps(part).encode()).decode().rstrip("=") for part in parts)
    return ".".join([*encoded, ""])


@pytest.fixture(scope="module")
def secured(kafka_tools, tmp_path_factory):
    folder, authority = tmp_path_factory.mktemp("secured"), trustme.CA()
    server, client = authority.issue_cert(LOOPBACK), authority.issue_cert("ann.invalid")
    authority.cert_pem.write_to_path(folder / "ca.pem")
    trustme.CA().cert_pem.write_to_path(folder / "other.pem")
    client.cert_chain_pems[0].write_to_path(folder / "client.pem")
    plain_key = key_of(server, serialization.NoEncryption())
    (folder / "server.pem").write_bytes(plain_key + server.cert_chain_pems[0].bytes())
    locked_key = key_of(client, serialization.BestAvailableEncryption(PASSWORD.encode()))
    (folder / "client.key").write_bytes(locked_key)
    (folder / "password").write_text(PASSWORD + "\r\n")
    for name, seconds in (("token", 3600), ("expired", -60)):
        (folder / name).write_text(unsigned_token(seconds) + "\n")
    ports = {name: free_port() for name in ("PLAINTEXT", "TLS", "MUTUAL", "SASL", "CONTROLLER")}
    listeners = [f"{name}://{LOOPBACK}:{port}" for name, port in ports.items()]
    extra = SERVER.format(
        listeners=",".join(listeners),
        advertised=",".join(listeners[:-1]),
        folder=folder,
        module="org.apache.kafka.common.security",
        password=PASSWORD,
        host=LOOPBACK,
        controller=ports["CONTROLLER"],
    )
    brokers = {name: Broker(f"{LOOPBACK}:{port}") for name, port in ports.items()}
    with running_broker(ports["PLAINTEXT"], folder, extra):
        with admin_client(brokers["PLAINTEXT"]) as admin:
            for mechanism in (ScramMechanism.SCRAM_SHA_256, ScramMechanism.SCRAM_SHA_512):
                upsertion = UserScramCredentialUpsertion(
                    "ann", mechanism, iterations=4096, password=PASSWORD
                )
                admin.alter_user_scram_credentials([upsertion])
        yield SimpleNamespace(folder=folder, **brokers)


def sasl(mechanism, user="ann"):
    return f"--sasl-username {user} --sasl-mechanism {mechanism} --sasl-password-file password"


def options(secured, spelled):
    words = f"--tls-ca-file ca.pem {spelled}".split()
    return [str(secured.folder / w) if (secured.folder / w).is_file() else w for w in words]


def publish(secured, listener, topics, spelled, **env):
    place = ("--broker", getattr(secured, listener).servers, "--raw-topic", topics.raw)
    return run(
        "publish", "-", *place, *options(secured, spelled), stdin='{"id": 1}', env=os.environ | env
    )


@pytest.mark.parametrize(
    ("listener", "spelled"),
    [
        (
            "MUTUAL",
            "--tls-cert-file client.pem --tls-key-file client.key --tls-key-password-file password",
        ),
        ("SASL", sasl("SCRAM-SHA-512")),
        ("SASL", "--sasl-token-file token"),
    ],
)
def test_the_worker_and_the_commands(secured, topics, tmp_path, listener, spelled):
    assert publish(secured, listener, topics, spelled).returncode == 0
    broker, own = getattr(secured, listener), options(secured, spelled)
    with worker(broker, topics, tmp_path, "--role", "graph", *own) as running:
        running.wait_until_ready(90)
        eventually(lambda: metric(running, "rumorwatch_posts_total") == 1, running)
    assert PASSWORD not in running.log_path.read_text()
    exported = run("export", "events", "--broker", broker.servers, "--raw-topic", topics.raw, *own)
    assert '"id":"1"' in exported.stdout


@pytest.mark.parametrize(
    ("listener", "spelled"),
    [("TLS", ""), ("SASL", "--sasl-username ann --sasl-mechanism scram-sha-256")],
)
def test_plain_tls_and_a_password_from_the_environment(secured, topics, listener, spelled):
    result = publish(secured, listener, topics, spelled, RUMORWATCH_SASL_PASSWORD=PASSWORD)
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize(
    ("listener", "spelled", "cause"),
    [
        ("SASL", "--sasl-username ann", "cannot log in"),
        ("SASL", "--sasl-token-file expired", "cannot log in"),
        ("TLS", "--tls-ca-file other.pem", "CERTIFICATE_VERIFY_FAILED"),
        ("MUTUAL", "--tls-cert-file client.pem --tls-key-file client.key", "key's password"),
    ],
)
def test_a_refusal_names_its_cause_and_no_secret(secured, topics, listener, spelled, cause):
    result = publish(secured, listener, topics, spelled, RUMORWATCH_SASL_PASSWORD=f"not-{PASSWORD}")
    assert cause in result.stderr.splitlines()[-1]
    assert PASSWORD not in result.stderr


def test_without_the_right_to_create_topics(secured, topics, tmp_path):
    def grant(kind, *operations):
        everything = ResourcePattern(kind, "*")
        with admin_client(secured.PLAINTEXT) as admin:
            allow = ACLPermissionType.ALLOW
            admin.create_acls([ACL("User:guest", "*", op, allow, everything) for op in operations])

    def guest():
        own = options(secured, sasl("PLAIN", "guest"))
        return worker(secured.SASL, topics, tmp_path, "--role", "graph", *own)

    grant(ResourceType.GROUP, ACLOperation.READ)
    grant(ResourceType.TOPIC, ACLOperation.READ, ACLOperation.WRITE, ACLOperation.DESCRIBE_CONFIGS)
    with guest() as running:
        assert running.process.wait(60) == 1
    advice = running.log_path.read_text().splitlines()[-1]
    assert "Authorization failed" in advice
    assert "Have them created" in advice
    assert f"{topics.state} (message.timestamp.type=LogAppendTime" in advice
    assert (
        f"{topics.stories} (message.timestamp.type=LogAppendTime, cleanup.policy=compact)" in advice
    )

    create_topics(secured.PLAINTEXT, replace(topics, partitions=3))
    with guest() as running:
        assert running.process.wait(60) == 1
    assert "without the right Delete" in running.log_path.read_text().splitlines()[-1]

    grant(ResourceType.TOPIC, ACLOperation.DELETE)
    assert publish(secured, "SASL", topics, sasl("PLAIN", "guest")).returncode == 0
    with guest() as running:
        running.wait_until_ready(90)
        eventually(lambda: metric(running, "rumorwatch_posts_total") == 1, running)


def test_a_setting_that_the_broker_refuses_is_reported_in_its_words(secured, topics):
    with admin_client(secured.PLAINTEXT) as admin, pytest.raises(BrokerError, match="at least 1"):
        create_missing(admin, replace(topics, erase_within=1e-9), [topics.mail])


def test_a_connection_that_breaks_within_tls_may_be_tried_again(monkeypatch):
    def hang_up():
        with suppress(OSError):
            while True:
                with server.accept()[0] as client:
                    client.recv(4096)

    monkeypatch.setattr(connection, "_CONNECT_TIMEOUT_MS", 500)
    with socket.create_server((LOOPBACK, 0)) as server:
        threading.Thread(target=hang_up, daemon=True).start()
        broker = Broker(f"{LOOPBACK}:{server.getsockname()[1]}", "SSL")
        with pytest.raises(BrokerUnreachableError, match="EOF"), admin_client(broker):
            pass
