import itertools
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.installer.computer import PATIENCE_S, RUN_KEY, USER_FILES, cursor_event, registry
from tests.support import wine
from tests.support.app import eventually

pytestmark = [pytest.mark.wine, pytest.mark.timeout(300)]


def test_upgrade_while_events_arrive_loses_nothing(running):
    running.cli("hooks", "uninstall", "--agent", "claude")
    running.cli("autostart", "off")
    (running.data / "settings.toml").write_text('machine_name = "desk"\n')
    stale = running.programs / "_internal/from-an-older-version.pyd"
    stale.touch()
    current_hook = running.hook.read_bytes()
    running.hook.write_bytes(current_hook + b"from an older version")
    registered = running.agent_files()
    first_endpoint = (running.data / "endpoint").read_bytes()
    upgraded, sent, spooled = threading.Event(), [], set()

    def send_events():
        for number in itertools.count():
            running.send(cursor_event("beforeSubmitPrompt", f"c-{number}", prompt="Go on"))
            sent.append(f"c-{number}")
            spooled.update(running.data.glob("spool/*.event"))
            if upgraded.wait(0.1):
                return

    with ThreadPoolExecutor() as pool:
        sender = pool.submit(send_events)
        try:
            eventually(lambda: bool(sent), timeout_s=PATIENCE_S)
            running.install()
            running.wait_for_app()
        finally:
            upgraded.set()
        sender.result()

    assert spooled, "no event came while the app was down"
    eventually(lambda: sorted(running.changes()), sorted((key, "working") for key in sent), PATIENCE_S)
    assert "did not quit" not in running.log_text()
    assert (running.data / "endpoint").read_bytes() != first_endpoint
    assert not stale.exists()
    assert running.hook.read_bytes() == current_hook
    assert 'machine_name = "desk"' in (running.data / "settings.toml").read_text()
    assert running.agent_files() == registered
    assert registry(RUN_KEY, "/v", "TrayMonitor") is None

    running.uninstall()
    assert running.agent_files() == USER_FILES


def test_an_app_that_does_not_quit_is_ended(computer, tmp_path):
    computer.install()
    # `quit` cannot reach an app that has another data folder.
    elsewhere = tmp_path / "data"
    app = wine.start(computer.programs / "tray-monitor.exe", "run", "--headless", env={"TRAY_MONITOR_HOME": elsewhere})
    eventually((elsewhere / "endpoint").exists, timeout_s=PATIENCE_S)

    computer.install()

    app.wait(PATIENCE_S)
    assert "The app did not quit" in computer.log_text()
    computer.wait_for_app()
