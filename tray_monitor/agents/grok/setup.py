"""Grok loads every JSON file in its hooks folder, so ours is a file of its own."""

from tray_monitor.agents.quoting import HookProgram
from tray_monitor.agents.setup import TIMEOUT_S, HookSetup, JsonObject, Obstacle
from tray_monitor.core.messages import Message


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
    folder_marks = ("hooks", "sessions", "config.toml", "auth.json")
    file_name = "hooks/tray-monitor.json"
    transcripts = "sessions/*/*/updates.jsonl"
    file_is_ours = True
    reload = Message("grok_reload")

    def handler(self, hook: HookProgram, event: str) -> JsonObject:
        return {"type": "command", "command": hook.for_usual_shell("grok"), "timeout": TIMEOUT_S}

    def obstacle_to(self, hook: HookProgram) -> Obstacle | None:
        # It expands $NAME before any shell sees the quotes, and runs nothing if NAME is not set.
        return Obstacle(Message("grok_dollar", hook=hook.path)) if "$" in hook.for_usual_shell("grok") else None


SETUP: HookSetup = GrokSetup()
