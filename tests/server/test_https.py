import sys

import pytest
import trustme

from tests.support.app import cli
from tests.support.server import Server
from tray_monitor.core.messages import UserError

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only there does a variable name the certificates")


@pytest.fixture
def server(tmp_path):
    authority, server = trustme.CA(), Server(tmp_path / "host")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(tmp_path / "server.pem")
    authority.cert_pem.write_to_path(tmp_path / "authority.pem")
    server.start("--cert", str(tmp_path / "server.pem"))
    yield server
    server.close()


@pytest.mark.slow
def test_a_certificate_without_its_key_is_refused(server, tmp_path):
    refused = Server(tmp_path / "other").cli("run", "--cert", str(tmp_path / "authority.pem"), check=False)
    assert "Both must be PEM" in refused.stderr


def test_the_servers_certificate_must_be_trusted_by_the_system(server, tmp_path, monkeypatch):
    address, code = f"127.0.0.1:{server.port}", server.invite()
    assert "is not trusted by this system" in cli("connect", address, code, check=False).stderr
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
    assert f"paired with https://{address}" in cli("connect", address, code).stdout


@pytest.mark.slow
def test_the_running_app_which_loads_no_certificates_at_start_trusts_the_same(server, app, tmp_path, monkeypatch):
    address, code = f"127.0.0.1:{server.port}", server.invite()
    with pytest.raises(UserError, match="is not trusted by this system"):
        app.request("POST", "/api/v1/server/connect", {"url": address, "code": code})
    app.kill()
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
    app.start()
    server.connect(app, address)
