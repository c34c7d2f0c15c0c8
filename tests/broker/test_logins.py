"""Generated logins and TLS, on a real Mosquitto."""

import asyncio
import shutil
import ssl
import stat
import subprocess

import aiomqtt
import pytest

from nashwire_broker.address import Address
from nashwire_broker.link import Link
from support import Mosquitto, nashwire, nashwire_json


@pytest.fixture
def guarded(tmp_path, processes):
    nashwire("login", "platform", "main/pursuer-1", "main/evader", "--folder", tmp_path)
    processes.append(Mosquitto(tmp_path, f"password_file {tmp_path}/passwords\nacl_file {tmp_path}/acl"))
    return processes[-1]


def client(broker, file):
    username, password = file.read_text().strip().split(":")
    return aiomqtt.Client("127.0.0.1", broker.port, username=username, password=password)


def test_a_login_is_made_once_and_is_private(tmp_path):
    file = tmp_path / "main.evader.login"
    assert nashwire("login", "main/evader", "--folder", tmp_path).stdout.strip() == str(file)
    first = file.read_text()
    nashwire("login", "main/evader", "platform", "--folder", tmp_path)
    assert file.read_text() == first
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert "use up to 64 letters" in nashwire("login", "main/#", "--folder", tmp_path, status=2).stderr


async def test_an_agent_publishes_only_as_itself(guarded, tmp_path):
    async with client(guarded, tmp_path / "platform.login") as platform:
        await platform.subscribe("nashwire/#")
        async with client(guarded, tmp_path / "main.pursuer-1.login") as agent:
            for topic in "main/agents/evader/report", "main/frame", "other/agents/pursuer-1/report":
                await agent.publish(f"nashwire/{topic}", b"forged", qos=1)
            await agent.publish("nashwire/main/agents/pursuer-1/report", b"own", qos=1)
        assert (await asyncio.wait_for(anext(platform.messages), 10)).payload == b"own"


@pytest.mark.slow
def test_a_run_needs_its_login_and_never_shows_it(guarded, tmp_path, home):
    game = "run", "pursuit", "--set=duration=0.2"
    assert "refused the login" in nashwire(*game, "--broker", guarded.url, status=2).stderr
    login = (tmp_path / "platform.login").read_text().strip()
    done = nashwire(*game, "--broker", guarded.url.replace("//", f"//{login}@"))
    stored = b"".join(file.read_bytes() for file in home.glob("nashwire.db*"))
    assert login.split(":")[1] not in done.stdout + done.stderr + stored.decode("latin-1")


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("openssl"), reason="OpenSSL makes the certificate")
def test_tls_works_and_checks_the_certificate(tmp_path, processes):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=broker -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    processes.append(Mosquitto(tmp_path, f"allow_anonymous true\ncertfile {certificate}\nkeyfile {key}"))
    game = "run", "pursuit", "--broker", processes[-1].url.replace("mqtt:", "mqtts:")
    assert "is not trusted" in nashwire(*game, status=2).stderr
    assert (
        nashwire_json(*game, "--ca-file", certificate)["digest"] == nashwire_json(*game[:2], "--mode=local")["digest"]
    )


@pytest.mark.slow
def test_an_agent_with_anothers_login_says_so(guarded, tmp_path, serve):
    api = serve("platform", "pursuit", "--broker", guarded.url, "--login", tmp_path / "platform.login")
    api.newest()
    flags = "--broker", guarded.url, "--login", tmp_path / "main.evader.login", "--wait=3"
    assert "Check that --login is for this name" in nashwire("agent", "pursuer-1", *flags, status=1).stderr


def test_a_user_that_cannot_be_is_refused_and_leaves_no_file(tmp_path):
    assert "too large" in nashwire("login", f"platform={2**70}", "--folder", tmp_path / "logins", status=2).stderr
    assert not list((tmp_path / "logins").iterdir())


def test_the_brokers_settings_are_copied_for_it_to_read(tmp_path):
    (tmp_path / "mine.conf").write_text("listener 1883\n")
    nashwire("login", "platform", "--folder", tmp_path / "logins", "--settings", tmp_path / "mine.conf")
    assert (tmp_path / "logins/mosquitto.conf").read_text() == "listener 1883\n"


@pytest.mark.skipif(not shutil.which("openssl"), reason="OpenSSL makes the certificates")
async def test_a_home_made_ca_and_a_client_certificate_work_under_strict_checks(tmp_path, processes, monkeypatch):
    def openssl(command):
        subprocess.run(["openssl", *command.split()], cwd=tmp_path, check=True, capture_output=True)

    def strict_context(default=ssl.create_default_context, **options):
        context = default(**options)
        context.verify_flags |= ssl.VERIFY_X509_STRICT  # the default from Python 3.13 on
        return context

    async def connect(**files):
        address = Address.parse(f"mqtts://localhost:{processes[0].port}", ca_file=tmp_path / "ca.crt", **files)
        task = asyncio.create_task(Link(address, "tested", [("in", 0)], lambda: task.cancel(), print).maintain(0, 0))
        await asyncio.wait([task], timeout=30)
        return "connected" if task.cancelled() else str(task.exception())

    openssl("req -x509 -newkey rsa:2048 -nodes -subj /CN=ca -extensions v3_ca -keyout ca.key -out ca.crt")
    for name in "localhost", "client":
        openssl(f"req -newkey rsa:2048 -nodes -subj /CN={name} -keyout {name}.key -out {name}.csr")
        openssl(f"x509 -req -in {name}.csr -CA ca.crt -CAkey ca.key -CAcreateserial -out {name}.crt")
    files = f"cafile {tmp_path}/ca.crt\ncertfile {tmp_path}/localhost.crt\nkeyfile {tmp_path}/localhost.key"
    processes.append(Mosquitto(tmp_path, f"allow_anonymous true\nrequire_certificate true\n{files}"))
    monkeypatch.setattr(ssl, "create_default_context", strict_context)
    assert await connect(cert_file=tmp_path / "client.crt", key_file=tmp_path / "client.key") == "connected"
    assert "check --cert-file" in await connect()
    assert "in the same file or in --key-file" in await connect(cert_file=tmp_path / "client.crt")
