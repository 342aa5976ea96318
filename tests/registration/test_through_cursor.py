"""Our files in Cursor's own loader and runner, and the Windows commands in a real PowerShell."""

import subprocess

import pytest

from tests.registration.files import delivered, ours, read, write
from tests.registration.rejected import REJECTED_BY_CURSOR
from tests.rigs.cursor import rig
from tests.support.app import eventually
from tray_monitor.agents import AGENTS
from tray_monitor.agents.cursor.loader import KNOWN_EVENTS
from tray_monitor.agents.quoting import through_powershell
from tray_monitor.connect.registration.connections import install
from tray_monitor.connect.registration.site import Site

pytestmark = [pytest.mark.cursor, pytest.mark.usefixtures("powershell")]

LAUNCHERS = {
    "bash": ("linux", []),
    "sdk": ("win32", ["--windows"]),
    "editor": ("win32", ["--launcher", "editor"]),
}
# A group with a matcher is what makes Cursor import Claude Code's file.
IMPORTED = {"hooks": {"PreCompact": [{"matcher": "", "hooks": [{"type": "command", "command": "true"}]}]}}


@pytest.fixture
def fire(tmp_path):
    """Fires an event, and checks that each hook ran and left the decision to the user."""
    workspace = tmp_path / "shop-api"
    workspace.mkdir()
    common = {"conversation_id": "c1", "generation_id": "g1", "cursor_version": "3.25.6", "model": "default"}

    def fire(event, options, hooks=1, **fields):
        report = rig.fire(event, {**common, "workspace_roots": [str(workspace)], **fields}, *options)
        assert (report["errors"], report["blocks"]) == ([], False)
        assert [(run["exitCode"], run["stdout"].strip()) for run in report["runs"]] == [(0, "{}")] * hooks

    return fire


@pytest.mark.parametrize("platform", ["linux", "win32"])
def test_the_loader_accepts_our_entries_among_the_users(awkward_home, platform):
    write("cursor", '{\r\n\t"hooks": {"stop": [{"command": "curl http:\\/\\/localhost"} // mine\r\n]}}')
    install(
        Site(awkward_home, platform),
    )
    report = rig.load()
    assert (report["errors"], report["cursor"]) == ([], read("cursor")["hooks"])
    assert set(report["cursor"]) == set(AGENTS["cursor"].setup.events)
    assert set(report["events"]) == KNOWN_EVENTS


@pytest.mark.parametrize("case", REJECTED_BY_CURSOR)
def test_the_loader_rejects_what_we_say_it_does(case):
    write("cursor", REJECTED_BY_CURSOR[case][0])
    assert rig.load()["errors"]


def test_our_claude_entries_alone_are_not_imported(home):
    install(home, ["claude"])
    assert rig.load()["claude"] is None


@pytest.mark.parametrize(("platform", "options"), LAUNCHERS.values(), ids=LAUNCHERS)
def test_a_turn_through_both_registrations_is_one_row_and_one_alert(awkward_home, app, fire, platform, options):
    write("claude", IMPORTED)
    install(Site(awkward_home, platform), ["cursor", "claude"])
    fire("beforeSubmitPrompt", options, hooks=2, prompt="한글 요청")
    fire("stop", options, hooks=2, status="completed", loop_count=7)
    eventually(app.states, ["working", "done"])
    conversation = app.only()
    assert (conversation["agent"], conversation["title"], conversation["project"]) == (
        "cursor",
        "한글 요청",
        "shop-api",
    )
    assert app.alerts() == ["done"]


@pytest.mark.parametrize(("platform", "options"), LAUNCHERS.values(), ids=LAUNCHERS)
def test_claudes_command_delivers_through_the_import(awkward_home, fire, platform, options):
    write("claude", IMPORTED)
    install(Site(awkward_home, platform), ["claude"])
    fire("beforeSubmitPrompt", options, prompt="Hi")
    assert [each.agent for each in delivered(awkward_home)] == ["claude"]


@pytest.mark.parametrize(("platform", "options"), LAUNCHERS.values(), ids=LAUNCHERS)
def test_claudes_exec_form_delivers_although_the_import_drops_its_arguments(home, app, fire, platform, options):
    write("claude", IMPORTED)
    install(Site(home, platform), ["claude"])
    assert "args" in ours("claude", "UserPromptSubmit")
    fire("beforeSubmitPrompt", options, prompt="Hi")
    eventually(lambda: [(each["agent"], each["state"]) for each in app.conversations()], [("cursor", "working")])


@pytest.mark.parametrize("prompt", ["テストです", "内容教えて"], ids=["broken json", "valid json"])
def test_code_page_932_changes_neither_status_nor_title(awkward_home, app, fire, prompt):
    install(Site(awkward_home, "win32"), ["cursor"])
    fire("beforeSubmitPrompt", ["--codepage", "932"], prompt=prompt)
    eventually(app.states, ["working"])
    fire("stop", ["--codepage", "932"], status="completed", loop_count=0)
    eventually(app.states, ["working", "done"])
    assert app.only()["title"] == prompt


@pytest.mark.parametrize("folder", ["home", "awkward_home"])
def test_powershell_runs_the_commands_of_the_other_agents(request, folder):
    """Grok runs Claude Code's entry too: its command alone, with nothing added."""
    home = request.getfixturevalue(folder)
    agents = ["claude", "codex", *(["grok"] if folder == "home" else [])]  # Grok's own is refused a path with a $.
    install(Site(home, "win32"), agents)
    for agent in agents:
        arguments = through_powershell(ours(agent, "Stop")["command"])
        result = subprocess.run(arguments, input='{"prompt":"한글"}'.encode(), capture_output=True)
        assert (result.returncode, result.stdout.strip()) == (0, b"{}")
    assert [each.head for each in delivered(home)] == ['{"prompt":"한글"}'.encode()] * len(agents)
