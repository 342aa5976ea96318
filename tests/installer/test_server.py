from http.client import HTTPConnection
from pathlib import Path

import pytest

from tests.installer.computer import PATIENCE_S, cursor_event
from tests.support import wine
from tests.support.app import eventually

pytestmark = [pytest.mark.wine, pytest.mark.timeout(300)]

OUR_CREDENTIALS = """
import ctypes
from ctypes import POINTER, byref, c_uint32, c_wchar_p

class Credential(ctypes.Structure):
    _fields_ = [("flags", c_uint32), ("type", c_uint32), ("target", c_wchar_p)]

count, found = c_uint32(), POINTER(POINTER(Credential))()
ctypes.windll.advapi32.CredEnumerateW(None, 0, byref(count), byref(found))
print(sum(found[index].contents.target.startswith("server-") for index in range(count.value)))
"""


def test_the_installed_app_serves_the_dashboard(running):
    pc = running.dashboard()
    static = wine.PROJECT / "tray_monitor/web/static"
    for path in filter(Path.is_file, static.rglob("*")):
        connection = HTTPConnection(pc.url.removeprefix("http://"))
        connection.request("GET", f"/static/{path.relative_to(static).as_posix()}")
        served = path.with_name("host.desktop.js") if path.name == "host.js" else path
        assert connection.getresponse().read() == served.read_bytes(), path
        connection.close()
    assert pc.call("GET", "usage")[1]["rows"] == []


def test_the_installed_app_pairs_keeps_its_token_in_credential_manager_and_forwards(computer, server, monkeypatch):
    def tokens_kept():
        return int(wine.python("-c", OUR_CREDENTIALS).stdout)

    monkeypatch.delenv("PYTHON_KEYRING_BACKEND")
    computer.install()
    computer.start_app()

    assert b"keyring." in computer.cli("connect", server.url, server.invite()).stdout
    computer.send(cursor_event("beforeSubmitPrompt", "c-1", prompt="한글 요청"))

    eventually(lambda: [each["title"] for each in server.conversations()], ["한글 요청"], PATIENCE_S)
    assert (tokens_kept(), list(computer.data.glob("*.token"))) == (1, [])
    computer.uninstall()
    assert tokens_kept() == 0
