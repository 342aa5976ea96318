"""Grok loads every JSON file in its hooks folder, so ours is a file of its own."""

from tray_monitor.agents.quoting import HookProgram
from tray_monitor.agents.setup import TIMEOUT_S, HookSetup, JsonObject


class GrokSetup(HookSetup):
    events = (
        "SessionStart",
        "SessionEnd",
        "UserPromptSubmit",
        "Notification",
        "PostToolUse",
        "PostToolUseFailure",
        "PermissionDenied",
        "SubagentStart",
        "SubagentStop",
        "Stop",
        "StopFailure",
        "StopCancelled",
    )
    folder_name = ".grok"
    folder_variable = "GROK_HOME"
    file_name = "hooks/tray-monitor.json"
    transcripts = "sessions/*/*/updates.jsonl"
    file_is_ours = True
    reload = "restart it, or reload in /hooks"

    def handler(self, hook: HookProgram, event: str) -> JsonObject:
        return {"type": "command", "command": hook.for_usual_shell("grok"), "timeout": TIMEOUT_S}


SETUP: HookSetup = GrokSetup()
