import sys

import pytest
import trustme

from tests.support.app import cli
from tests.support.server import Server


@pytest.mark.skipif(sys.platform != "linux", reason="only there does a variable name the system's certificates")
def test_the_servers_certificate_must_be_trusted_by_the_system(tmp_path, monkeypatch):
    authority, server = trustme.CA(), Server(tmp_path / "host")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(tmp_path / "server.pem")
    authority.cert_pem.write_to_path(tmp_path / "authority.pem")
    assert "Both must be PEM" in server.cli("run", "--cert", str(tmp_path / "authority.pem"), check=False).stderr
    server.start("--cert", str(tmp_path / "server.pem"))
    try:
        address, code = f"127.0.0.1:{server.port}", server.invite()
        assert "is not trusted by this system" in cli("connect", address, code, check=False).stderr
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
        assert f"paired with https://{address}" in cli("connect", address, code).stdout
    finally:
        server.close()
