import os

import pytest

from tray_monitor.connect.doctor.diagnosis import diagnose, repair
from tray_monitor.connect.wsl import connections
from tray_monitor.hook.deploy import hook_path
from tray_monitor.text import say

pytestmark = pytest.mark.skipif(os.name == "nt", reason="the stand-in needs a POSIX shell")


def findings(home):
    """By distribution, agent and check."""
    return {(each.wsl, each.agent, each.check): each for each in diagnose(home)}


def test_a_running_distribution_is_checked_and_no_other_is_started(home, ubuntu, add_distribution):
    stopped, other = add_distribution("Stopped"), add_distribution("Other")
    connections.install(home, "Ubuntu")
    connections.install(home, "Stopped")
    stopped.running = False
    other.start()
    found = findings(home)
    assert repair(home).lines == []
    assert [found["Ubuntu", agent, "delivery"].status for agent in ("claude", "codex")] == ["ok", "ok"]
    assert found["Ubuntu", None, "interop"].status == "ok"
    assert "not running" in say(found["Stopped", None, "wsl"].message)
    assert [key for key in found if key[0] == "Other"] == [("Other", None, "wsl")]
    assert (None, None, "agents") not in found
    assert not stopped.running


@pytest.mark.slow
def test_interop_that_was_turned_off_is_explained(home, ubuntu):
    (ubuntu.share / "etc/wsl.conf").write_text("[boot]\nsystemd=true\n\n[interop]\nenabled = false # for safety\n")
    ubuntu.lose_interop()
    assert "Interop is turned off in Ubuntu" in say(connections.install(home, "Ubuntu")[0].message)
    found = findings(home)
    interop = found["Ubuntu", None, "interop"]
    assert interop.status == "failure"
    assert "`enabled = true` under [interop]" in say(interop.fix)
    assert ("Ubuntu", "claude", "delivery") not in found  # It would blame the antivirus.


@pytest.mark.slow
def test_interop_that_was_lost_is_explained(home, ubuntu):
    connections.install(home, "Ubuntu")
    ubuntu.lose_interop()
    interop = findings(home)["Ubuntu", None, "interop"]
    assert (interop.status, "WSLInterop" in say(interop.fix)) == ("failure", True)


@pytest.mark.slow
def test_a_changed_automount_root_is_repaired(home, ubuntu):
    connections.install(home, "Ubuntu", ["claude"])
    ubuntu.hook.unlink()
    ubuntu.mount("win", str(ubuntu.share), hook_path(home).name, [str(hook_path(home))])
    assert findings(home)["Ubuntu", "claude", "registered"].repairable
    assert say(repair(home).lines[0]).startswith("Claude Code in Ubuntu: connected")
    assert findings(home)["Ubuntu", "claude", "delivery"].status == "ok"


def test_a_broken_wsl_is_reported_in_its_own_words(home, wsl, ubuntu):
    connections.install(home, "Ubuntu")
    wsl.broken = True
    finding = findings(home)[None, None, "wsl"]
    assert (finding.status, "E_UNEXPECTED" in say(finding.message)) == ("failure", True)
