"""Servers whose certificate comes from a company's own authority."""

import shutil
import ssl
import subprocess

import pytest

from arc_crm import Client, EpisodeError, InputError
from tests.providers import PROVIDERS
from tests.scripted import ScriptedEndpoint
from tests.support import require

TASK = "arc-crm-001"


@pytest.fixture(scope="module")
def authority(tmp_path_factory):
    """A folder with a certificate for 127.0.0.1 that nobody trusts, and its key."""
    folder, openssl = tmp_path_factory.mktemp("authority"), require(shutil.which("openssl"), "openssl")
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    for command in (f"{request} -keyout private.key -out public.pem", "rehash ."):
        subprocess.run([openssl, *command.split()], cwd=folder, check=True, capture_output=True)
    return folder


@pytest.fixture(autouse=True)
def only_the_systems_authorities(monkeypatch):
    for variable in ("SSL_CERT_FILE", "SSL_CERT_DIR"):
        monkeypatch.delenv(variable, raising=False)
    for variable in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GEMINI_API_KEY"):
        monkeypatch.setenv(variable, "not-a-real-key")


def secured(server, authority):
    """Makes a running mock speak HTTPS, and gives its new address."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(authority / "public.pem", authority / "private.key")

    def accept():
        connection, address = server.socket.accept()
        return context.wrap_socket(connection, server_side=True), address

    server.get_request = accept
    return server.url.replace("http:", "https:")


@pytest.mark.parametrize("api", PROVIDERS)
@pytest.mark.parametrize(("variable", "name"), [("SSL_CERT_FILE", "public.pem"), ("SSL_CERT_DIR", "")])
def test_a_model_is_reached_only_once_its_authority_is_trusted(arc, authority, monkeypatch, api, variable, name):
    with PROVIDERS[api]() as server:
        server.script = ["text"]
        options = (TASK, "--model", "m", "--api", api, "--base-url", secured(server, authority), "--retries", 0)
        assert "no connection" in arc(*options).result["error"]
        monkeypatch.setenv(variable, str(authority / name))
        assert arc(*options).result["end"] == "stopped"


def test_a_trainers_client_trusts_the_same_authorities(authority, monkeypatch):
    with ScriptedEndpoint() as server:
        server.script = [(401, {"error": {"message": "Wrong token."}}, {})]
        url = secured(server, authority)
        with Client(url, "token") as client, pytest.raises(EpisodeError, match="CERTIFICATE_VERIFY_FAILED"):
            client.start(TASK)
        monkeypatch.setenv("SSL_CERT_FILE", str(authority / "public.pem"))
        with Client(url, "token") as client, pytest.raises(InputError, match="Wrong token"):
            client.start(TASK)


@pytest.mark.parametrize("name", ["missing.pem", "private.key"])
def test_a_file_without_certificates_is_named_and_does_not_hinder_plain_http(arc, authority, monkeypatch, name):
    monkeypatch.setenv("SSL_CERT_FILE", str(authority / name))
    with ScriptedEndpoint() as server:
        server.script = [{"role": "assistant", "content": "Done."}]
        assert arc(TASK, "--model", "m", "--base-url", server.url).result["end"] == "stopped"
        run = arc(TASK, "--model", "m", "--base-url", secured(server, authority))
    assert (run.status, len(run.stderr.splitlines())) == (2, 1)
    assert f"SSL_CERT_FILE, {authority / name}" in run.stderr
