"""From an agent to the tray, with nothing but what the installer put there."""

import json
import re
import shlex
import subprocess

import pytest

from tests.desktop.on_screen import HANG_S, shown_state, wait_until
from tests.installer.computer import PATIENCE_S, WINDOWS_SCRIPTS, cursor_event
from tests.rigs.agents.run_agent import run_agent
from tests.support import wine
from tests.support.app import eventually

pytestmark = [pytest.mark.wine, pytest.mark.timeout(300)]

PROMPT = "한글 요청"


def test_cursors_prompt_arrives_unchanged_through_powershell_and_cmd(running, tmp_path):
    command = running.cursor_command()
    payload = tmp_path / "payload.json"
    payload.write_bytes(cursor_event("beforeSubmitPrompt", "powershell", prompt=PROMPT))
    script = f"Get-Content -Raw -Encoding UTF8 '{wine.to_windows(payload)}' | & {{ $input | {command} }}"
    assert wine.powershell(script).stdout.strip() == b"{}"

    # The registered command is PowerShell source, so cmd.exe gets the same program and arguments in its own quotes.
    program, arguments = re.fullmatch(r"(?:& )?'(.*)' (.*)", command).groups()
    batch = tmp_path / "hook.cmd"
    batch.write_text(f'@"%HOOK%" {arguments}\r\n')
    event = cursor_event("beforeSubmitPrompt", "cmd", prompt=PROMPT)
    assert wine.run("cmd", "/c", batch, stdin=event, env={"HOOK": program.replace("''", "'")}).stdout == b"{}"

    def shown():
        return {key: (each["state"], each["model"], each["title"]) for key, each in running.conversations().items()}

    eventually(shown, dict.fromkeys(("powershell", "cmd"), ("working", "example-high", PROMPT)), PATIENCE_S)


def test_real_claude_code_goes_from_working_to_done(running, user_home):
    # The events that Setup registered, with Wine put in front of the hook.
    events = json.loads((running.profile / ".claude/settings.json").read_bytes())["hooks"]
    command = shlex.join([*wine.from_linux(running.hook), "--forward-hook", "claude"])
    hooks = {event: [{"hooks": [{"type": "command", "command": command}]}] for event in events}
    (user_home / ".claude").mkdir()
    (user_home / ".claude/settings.json").write_text(json.dumps({"hooks": hooks}))

    result = run_agent("claude", user_home, "Run the check mock:tool", timeout=PATIENCE_S)

    assert result.returncode == 0, result.stderr
    eventually(lambda: [state for _, state in running.changes()], ["idle", "working", "done"], PATIENCE_S)
    [conversation] = running.conversations().values()
    assert (conversation["agent"], conversation["title"]) == ("claude", "Run the check mock:tool")


@pytest.mark.timeout(2 * HANG_S)
def test_a_menu_row_raises_its_own_window_of_three(running):
    command = [wine.PYTHON, WINDOWS_SCRIPTS / "editor.py", running.hook, "blog", "shop-api", "shop-api-docs"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with wine.start_on_desktop(*command, env=wine.python_environment(), **pipes) as editor:

        def look(payload=b""):
            editor.stdin.write(payload + b"\n")
            editor.stdin.flush()
            return json.loads(editor.stdout.readline())

        look(cursor_event("beforeSubmitPrompt", "c-1", prompt=PROMPT))
        wait_until(lambda: list(running.conversations()), ["c-1"])
        wait_until(lambda: look()["windows"], ["shop-api-docs", "shop-api", "blog"])
        wait_until(shown_state, "working")

        wine.click(*wine.TRAY_ICON, button=3)
        wait_until(lambda: look()["menu"] is not None)
        left, top = look()["menu"]
        wine.click(left + 60, top + 12)

        wait_until(lambda: look()["windows"], ["shop-api", "shop-api-docs", "blog"])
