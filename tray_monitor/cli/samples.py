"""The demo's conversations. They are composed, and each title says that it is a sample."""

from functools import partial
from typing import Any

Step = tuple[str, dict[str, Any]]  # An agent, and its hook's payload.
Row = dict[str, Any]  # Of a transcript.


def _cursor(id: str, project: str, event: str, **fields: Any) -> Step:
    common = {"conversation_id": id, "generation_id": f"{id}-1", "cursor_version": "3.25.6", "model": "gpt-5"}
    return "cursor", {**common, "workspace_roots": [f"/sample/{project}"], "hook_event_name": event, **fields}


def _nested(agent: str, model: str, id: str, project: str, event: str, **fields: Any) -> Step:
    return agent, {"session_id": id, "cwd": f"/sample/{project}", "model": model, "hook_event_name": event, **fields}


_claude = partial(_nested, "claude", "claude-sonnet-4-5")
_codex = partial(_nested, "codex", "gpt-5-codex")
_MIGRATE = {"tool_name": "Bash", "tool_input": {"command": "npm run migrate"}}
_QUESTION = {"question": "Which currency should refunds use?", "options": [{"label": "USD"}, {"label": "The order's"}]}
_ASK = {"tool_name": "AskUserQuestion", "tool_input": {"questions": [_QUESTION]}}
_PLAN = {"tool_name": "ExitPlanMode", "tool_input": {"plan": "# Split the orders table\n\n1. Copy the old rows."}}
_REPLY = (
    "I renamed the column, updated the three queries that read it, and ran the migration on staging, where the tests "
    "pass. Should I also migrate the production table?"
)
_TOKENS = {"input_tokens": 52_000, "cache_read_tokens": 40_000, "cache_write_tokens": 2000, "output_tokens": 900}
_WINDOW = {"context_window": {"context_window_size": 200_000}}

STEPS: tuple[Step, ...] = (
    _cursor("sample-1", "shop-web", "beforeSubmitPrompt", prompt="[Sample] Fix the login test"),
    _claude("sample-2", "shop-api", "UserPromptSubmit", prompt="[Sample] 注文テーブルに索引を追加して"),
    _codex("sample-3", "billing", "UserPromptSubmit", prompt="[Sample] 청구서 합계 오류를 고쳐 줘"),
    _claude("sample-4", "docs", "UserPromptSubmit", prompt="[Sample] Check the links in the manual"),
    _claude("sample-5", "refunds", "UserPromptSubmit", prompt="[Sample] Support partial refunds"),
    _claude("sample-6", "warehouse", "UserPromptSubmit", prompt="[Sample] Speed up the reports"),
    _claude("sample-7", "accounts", "UserPromptSubmit", prompt="[Sample] Rename the email column"),
    _claude("sample-8", "catalog", "UserPromptSubmit", prompt="Also cover the empty page", **_WINDOW),
    _cursor("sample-1", "shop-web", "afterAgentResponse", text="The login test passes again."),
    _cursor("sample-1", "shop-web", "stop", status="completed", **_TOKENS),
    _claude("sample-7", "accounts", "Stop", last_assistant_message=_REPLY),
    _claude("sample-4", "docs", "StopFailure", error="rate_limit"),
    _claude("sample-6", "warehouse", "PermissionRequest", **_PLAN),
    _claude("sample-5", "refunds", "PermissionRequest", **_ASK),
    _claude("sample-2", "shop-api", "PermissionRequest", **_MIGRATE),
)


def _claude_calls(id: str, tool: str, **given: Any) -> Row:
    usage = {"input_tokens": 4000, "cache_read_input_tokens": 120_000, "output_tokens": 300}
    content = [{"type": "tool_use", "id": id, "name": tool, "input": given}]
    message = {"id": f"msg-{id}", "model": "claude-sonnet-4-5", "usage": usage, "content": content}
    return {"type": "assistant", "message": message}


_TODOS = [{"status": each} for each in ("completed", "completed", "in_progress", "pending", "pending")]
_CODEX_CONTEXT = {"last_token_usage": {"total_tokens": 235_000}, "model_context_window": 258_400}
_CODEX_CALL = {"type": "function_call", "call_id": "call-1", "name": "exec_command"}

# What no hook tells is in a transcript. By conversation: its path in the agent's folder, and its rows.
TRANSCRIPTS: dict[str, tuple[str, list[Row]]] = {
    "sample-3": (
        "sessions/rollout-sample-3.jsonl",
        [
            {"type": "event_msg", "payload": {"type": "token_count", "info": _CODEX_CONTEXT}},
            {"type": "response_item", "payload": _CODEX_CALL | {"arguments": '{"cmd": "pytest tests/invoices"}'}},
        ],
    ),
    "sample-8": (
        "projects/catalog/sample-8.jsonl",
        [
            {"type": "custom-title", "customTitle": "[Sample] Add pagination", "sessionId": "sample-8"},
            _claude_calls("call-1", "TodoWrite", todos=_TODOS),
            {
                "type": "user",
                "message": {"role": "user", "content": [{"tool_use_id": "call-1", "type": "tool_result"}]},
            },
            _claude_calls("call-2", "Bash", command="npm test"),
        ],
    ),
}
