"""An empty, missing, half-written or mistaken settings.toml never loosens anything."""

import os
import struct
import time
from pathlib import Path

import pytest

from tests.support.app import App, eventually, run_hook
from tests.support.payloads import BASH, claude
from tray_monitor.core.messages import UserError
from tray_monitor.core.settings import Settings
from tray_monitor.system.live_settings import SETTLE_S
from tray_monitor.system.settings_file import read_written

STRICT = """# Mine
status_only = true
hide_text = true
muted_projects = ["shop"]
quiet_hours = "22:00-07:00"
phone = "never"
notify_done = false
machine_name = "desk"
keep_days = 365
"""
FAULTS = {
    "empty": lambda path: path.write_text(""),
    "only a BOM": lambda path: path.write_text("\r\n", encoding="utf-8-sig"),
    "zeros": lambda path: path.write_bytes(bytes(200)),
    "missing": Path.unlink,
    "typo": lambda path: path.write_text(STRICT + "sonud = false"),
    "utf-16": lambda path: path.write_text(STRICT, encoding="utf-16"),
}


@pytest.fixture
def strict(simulation, home):
    simulation.edit_settings(STRICT)
    assert simulation.parts.settings() == read_written(home)
    return read_written(home)


@pytest.mark.parametrize("fault", FAULTS)
def test_the_last_good_settings_outlast_a_fault_and_a_restart(simulation, home, strict, fault):
    FAULTS[fault](home.settings)
    for step in (lambda: simulation.wait(3600), simulation.restart):
        step()
        snapshot = simulation.parts.status()
        assert (snapshot.settings, len(snapshot.problems)) == (strict, 1)


def test_no_beginning_of_the_file_loosens_anything_while_it_is_being_written(simulation, home, strict):
    for length in range(len(STRICT) + 1):
        simulation.write(home.settings, STRICT[:length].encode())
        simulation.sleep(SETTLE_S / 2)
        assert simulation.parts.settings() == strict, STRICT[:length]


def test_by_hand_a_tightening_applies_at_once_and_a_loosening_once_the_file_has_settled(simulation, home, strict):
    simulation.write(home.settings, b"send_names = false\nanswer_on_pc = true")
    for step in (lambda: None, simulation.restart):
        step()
        settings = simulation.parts.settings()
        assert (settings.send_names, settings.status_only, settings.answer_on_pc) == (False, True, False)
    simulation.sleep(SETTLE_S)
    assert simulation.parts.settings() == Settings(send_names=False, answer_on_pc=True)


def test_a_change_in_the_app_applies_at_once_and_mends_an_empty_file_with_the_last_good(simulation, home, strict):
    simulation.write(home.settings, b"")
    simulation.configure(hide_text=False)
    settings = simulation.parts.settings()
    assert (settings.hide_text, settings.status_only, simulation.parts.status().problems) == (False, True, ())
    assert read_written(home) == settings


def test_a_start_brings_a_missing_file_back_with_the_last_good_settings(simulation, home, strict):
    simulation.stop()
    home.settings.unlink()
    app = App(home)
    app.start()
    app.kill()
    assert read_written(home) == strict


@pytest.mark.parametrize("line", ["status_only = True", "staus_only = true", "status_only: true", "sound = of"])
def test_a_file_that_was_never_good_is_read_line_by_line_and_strictly(simulation, home, line):
    simulation.stop()
    home.last_good_settings.unlink()
    home.settings.write_text(f'hide_text = true\n{line}\nmuted_projects = ["shop"]')
    simulation.start()
    settings = simulation.parts.settings()
    assert (settings.hide_text, settings.muted_projects, settings.phone) == (True, ("shop",), "never")
    assert settings.status_only == ("only" in line)


@pytest.mark.parametrize("proxy", ["not a proxy", "socks5://h:1080", "http://h:99999", "http://", "http://h/proxy.pac"])
def test_an_impossible_proxy_is_refused(simulation, proxy):
    simulation.configure(proxy="user:パス@proxy.example:8080")
    with pytest.raises(UserError, match="proxy"):
        simulation.configure(proxy=proxy)
    assert simulation.parts.settings().proxy == "user:パス@proxy.example:8080"


def test_a_new_machine_name_reaches_every_row_without_a_restart(app, home):
    run_hook(*claude("UserPromptSubmit", "open"))
    run_hook(*claude("SessionEnd", "ended"))
    app.request("PATCH", "/api/v1/settings", {"machine_name": "書斎"})
    assert [each["machine"] for each in app.conversations()] == ["書斎"] * 2
    home.settings.write_text('machine_name = "서재"', encoding="utf-8")
    run_hook(*claude("Stop", "open"))
    eventually(lambda: len(app.get("/api/v1/search?machine=%EC%84%9C%EC%9E%AC")["conversations"]), 2)


@pytest.mark.skipif(os.name == "nt", reason="changes the zone through a file")
def test_quiet_hours_follow_a_change_of_time_zone(home, tmp_path, monkeypatch):
    def move_to(hour):
        offset = (hour - time.gmtime().tm_hour + 12) % 24 - 12
        (zone := tmp_path / "new").write_bytes(zone_file(offset))
        zone.replace(tmp_path / "localtime")

    def trace_of_a_new_request():
        run_hook(*claude("PermissionRequest", f"by day {time.monotonic_ns()}", **BASH))
        return app.history()["alerts"][-1]["channels"]["toast"]

    move_to(3)
    monkeypatch.setenv("TZ", f":{tmp_path / 'localtime'}")
    home.settings.write_text('quiet_hours = "00:00-07:00"')
    app = App(home)
    app.start()
    try:
        run_hook(*claude("PermissionRequest", "at night", **BASH))
        eventually(app.alerts, ["needs_you"])
        move_to(15)
        eventually(trace_of_a_new_request, "suppressed: no desktop")
        assert app.history()["alerts"][0]["channels"]["toast"] == "suppressed: quiet hours"
    finally:
        app.kill()


def zone_file(offset_hours):
    """RFC 8536, with one fixed offset."""
    return b"TZif" + bytes(16) + struct.pack(">6ll2B4s", 0, 0, 0, 0, 1, 4, offset_hours * 3600, 0, 0, b"XYZ")


def test_a_tightening_that_is_saved_with_a_typo_already_quiets_the_alerts(simulation):
    simulation.edit_settings('hide_text = true\nphone = "never"\nmuted_projects = ["shop"]\nkeep_days = 1\nsond = 1')
    assert simulation.parts.settings() == Settings(hide_text=True, phone="never", muted_projects=("shop",))
