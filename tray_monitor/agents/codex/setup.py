"""Codex's hooks.json. It trusts a hook by its position and text, and only the user may give that trust."""

import os
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tray_monitor.agents.quoting import HookProgram
from tray_monitor.agents.setup import (
    TIMEOUT_S,
    HookSetup,
    JsonObject,
    Objection,
    Obstacle,
    grouped_handlers,
)
from tray_monitor.core.messages import UserError

# Codex allows these two no more.
_TIMEOUTS_S = {"SessionEnd": 3, "Interrupt": 3}


class CodexSetup(HookSetup):
    events = (
        "SessionStart",
        "SessionEnd",
        "UserPromptSubmit",
        "PreToolUse",
        "PermissionRequest",
        "PostToolUse",
        "SubagentStart",
        "SubagentStop",
        "Stop",
        "Interrupt",
    )
    folder_name = ".codex"
    folder_variable = "CODEX_HOME"
    folder_marks = ("hooks.json", "sessions", "config.toml", "auth.json")
    file_name = "hooks.json"
    transcripts = "sessions/*/*/*/rollout-*.jsonl"
    matchers = {"PreToolUse": "^request_user_input$"}  # noqa: RUF012 - a Mapping
    approval = "approve in /hooks"

    def handler(self, hook: HookProgram, event: str) -> JsonObject:
        timeout_s = _TIMEOUTS_S.get(event, TIMEOUT_S)
        return {"type": "command", "command": hook.for_usual_shell("codex"), "timeout": timeout_s}

    def objections(self, text: str, config: JsonObject) -> Iterator[Objection]:
        for key in config:
            if key not in ("hooks", "description"):
                yield Objection((key,), f'"{key}" is not allowed at the top level', "Remove it.")
        for path, handler in grouped_handlers(config):
            if not isinstance(handler, dict) or handler.get("type") in (None, "http"):
                yield Objection(
                    path, 'a hook\'s "type" is missing or "http"', 'Make it a "command" hook, or remove it.'
                )

    def obstacles(self, windows: bool) -> Iterator[Obstacle]:
        program_data = Path(os.environ.get("PROGRAMDATA", "C:/ProgramData"))
        policy = (program_data / "OpenAI/Codex" if windows else self.root() / "etc/codex") / "requirements.toml"
        file = self.folder() / "config.toml"
        try:
            config, requirements = _read_toml(file), _read_toml(policy)
        except UserError as error:
            yield Obstacle(str(error), "Correct that file.", certain=False)
            return
        if (
            requirements.get("allow_managed_hooks_only") is True
            or _table(requirements, "features").get("hooks") is False
        ):
            yield Obstacle(f"A policy in {policy} turns user hooks off.", "Ask your administrator to allow them.")
        if _table(config, "features").get("hooks") is False:
            yield Obstacle(f"`hooks = false` is set under [features] in {file}.", "Remove that line.")
        states = _table(_table(config, "hooks"), "state")
        if any(key.startswith(f"{self.file()}:") and _table(states, key).get("enabled") is False for key in states):
            message = f"Some of the hooks in {self.file()} are switched off."
            yield Obstacle(message, "If they are Tray Monitor's, switch them on in /hooks.", certain=False)


def _read_toml(file: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        return {}
    except (OSError, ValueError, RecursionError) as error:
        raise UserError(f"{file} cannot be read: {error}.") from error


def _table(parent: dict[str, Any], key: str) -> dict[str, Any]:
    child = parent.get(key)
    return child if isinstance(child, dict) else {}


SETUP: HookSetup = CodexSetup()
