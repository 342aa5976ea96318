"""Grok loads every JSON file in its hooks folder, so ours is a file of its own."""

from pathlib import Path

from tray_monitor.agents.quoting import HookProgram
from tray_monitor.agents.setup import TIMEOUT_S, HookSetup, JsonObject, agent_folder


def folder() -> Path:
    return agent_folder(".grok", "GROK_HOME")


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
    file_name = "hooks/tray-monitor.json"
    transcripts = "sessions/*/*/updates.jsonl"
    file_is_ours = True
    reload = "restart it, or reload in /hooks"

    def folder(self) -> Path:
        return folder()

    def handler(self, hook: HookProgram, event: str) -> JsonObject:
        return {"type": "command", "command": hook.for_usual_shell("grok"), "timeout": TIMEOUT_S}


SETUP: HookSetup = GrokSetup()
