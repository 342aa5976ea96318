"""The demo's conversations. They are composed, and each title says that it is a sample."""

from functools import partial
from typing import Any

Step = tuple[str, dict[str, Any]]  # An agent, and its hook's payload.


def _cursor(id: str, project: str, event: str, **fields: Any) -> Step:
    common = {"conversation_id": id, "generation_id": f"{id}-1", "cursor_version": "3.25.6", "model": "gpt-5"}
    return "cursor", {**common, "workspace_roots": [f"/sample/{project}"], "hook_event_name": event, **fields}


def _nested(agent: str, model: str, id: str, project: str, event: str, **fields: Any) -> Step:
    return agent, {"session_id": id, "cwd": f"/sample/{project}", "model": model, "hook_event_name": event, **fields}


_claude = partial(_nested, "claude", "claude-sonnet-4-5")
_codex = partial(_nested, "codex", "gpt-5-codex")
_MIGRATE = {"tool_name": "Bash", "tool_input": {"command": "npm run migrate"}}
_TOKENS = {"input_tokens": 52_000, "cache_read_tokens": 40_000, "cache_write_tokens": 2000, "output_tokens": 900}

STEPS: tuple[Step, ...] = (
    _cursor("sample-1", "shop-web", "beforeSubmitPrompt", prompt="[Sample] Fix the login test"),
    _claude("sample-2", "shop-api", "UserPromptSubmit", prompt="[Sample] 注文テーブルに索引を追加して"),
    _codex("sample-3", "billing", "UserPromptSubmit", prompt="[Sample] 청구서 합계 오류를 고쳐 줘"),
    _claude("sample-4", "docs", "UserPromptSubmit", prompt="[Sample] Check the links in the manual"),
    _cursor("sample-1", "shop-web", "postToolUse", tool_name="Shell"),
    _cursor("sample-1", "shop-web", "afterAgentResponse", text="The login test passes again."),
    _cursor("sample-1", "shop-web", "stop", status="completed", **_TOKENS),
    _codex("sample-3", "billing", "PostToolUse", tool_name="Bash"),
    _claude("sample-4", "docs", "StopFailure", error="rate_limit"),
    _claude("sample-2", "shop-api", "PostToolUse", tool_name="Edit"),
    _claude("sample-2", "shop-api", "PermissionRequest", **_MIGRATE),
)
