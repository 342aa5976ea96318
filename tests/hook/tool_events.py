"""Composed events of all four agents, with the word PRIVATE wherever a tool's output or a file's content goes."""

import json

from tests.support.payloads import claude, codex, cursor, grok

PRIVATE = b"PRIVATE"
OUTPUT = 'DB=PRIVATE "quoted" \\ {"prompt":"PRIVATE"},"message":"PRIVATE"\n設定です PRIVATE 한글 🙂 テストです'
# Its keys are those that the hook keeps at the top.
NESTED = {"id": OUTPUT, "message": OUTPUT, "PRIVATE": [{"type": "text", "text": OUTPUT}], "session_id": OUTPUT}
PATCH = f"*** Begin Patch\n*** Add File: .env\n+{OUTPUT}\n*** End Patch"
EDIT = {"old_string": OUTPUT, "new_string": OUTPUT}
INPUTS = {
    "Bash": {"command": f"cat > .env <<'EOF'\n{OUTPUT}\nEOF", "description": "Write the settings"},
    "Write": {"file_path": "C:\\코드\\.env", "content": OUTPUT},
    "Edit": {"file_path": "/code/.env", **EDIT},
    "MultiEdit": {"edits": [EDIT], "file_path": "/code/.env"},
    "NotebookEdit": {"notebook_path": "/code/a.ipynb", "new_source": OUTPUT},
    "ExitPlanMode": {"plan": f"\n# Add a column\n{OUTPUT}"},
    "AskUserQuestion": {"questions": [{"question": "Which one?", "options": [{"preview": OUTPUT}]}]},
    "Grep": {"pattern": "TODO", "glob": "PRIVATE", "-n": True, "head_limit": 20},
    "mcp__files__write": {"files": NESTED, "ratio": 0.00001, "mode": None},
}


def events():
    for tool, tool_input in INPUTS.items():
        call = {"tool_name": tool, "tool_input": tool_input}
        yield claude("PermissionRequest", **call, permission_suggestions=[{"rules": [{"ruleContent": OUTPUT}]}])
        yield claude("PostToolUse", **call, tool_response=NESTED, tool_use_id="u-1", duration_ms=12)
    read = {"tool_name": "Bash", "tool_input": {"command": "echo PRIVATE"}, "tool_use_id": "u-2"}
    yield claude("PostToolUseFailure", **read, error=OUTPUT, is_interrupt=False)
    yield claude("PostToolBatch", tool_calls=[read | {"tool_response": OUTPUT}])
    yield claude("PostCompact", trigger="manual", compact_summary=OUTPUT)
    yield claude("UserPromptSubmit", prompt=f"<task-notification>\n<result>{OUTPUT}</result></task-notification>")
    selection = f"<ide_selection>{OUTPUT * 60}</ide_selection>\n<ide_opened_file>{OUTPUT}</ide_opened_file>"
    yield claude("UserPromptSubmit", prompt=f"{selection}\nFix it", session_title="Fixes")
    yield codex(
        "UserPromptSubmit", prompt=f"# Context from my IDE setup:\n{OUTPUT * 60}\n## My request for Codex:\nFix"
    )
    for sentences in (150, 600):
        yield claude("Stop", last_assistant_message="끝났습니다. Fine.\n" * sentences + "Should I go on?")
    yield claude("SubagentStop", agent_id="a-1", agent_type="Explore", last_assistant_message=OUTPUT)
    task = {"id": "b-1", "type": "shell", "status": "running", "command": OUTPUT, "prompt": OUTPUT}
    crons = [{"id": "c-1", "schedule": "*/5 * * * *", "prompt": "Check the build"}]
    yield claude("Stop", last_assistant_message="Done.", background_tasks=[task], session_crons=crons, new=OUTPUT)

    patch = {"tool_name": "apply_patch", "tool_input": {"command": PATCH}}
    yield codex("PermissionRequest", **patch)
    yield codex("PostToolUse", **patch, tool_response=OUTPUT, tool_use_id="u-1")
    yield codex("PostToolUse", tool_name="apply_patch", tool_input=PATCH, tool_response=OUTPUT, tool_use_id="u-2")

    write = {"tool_name": "Write", "tool_input": INPUTS["Write"], "tool_use_id": "call-1\nfc_0"}
    yield cursor("beforeSubmitPrompt", prompt="Fix it", attachments=[NESTED], user_email="PRIVATE@example.com")
    yield cursor("postToolUse", **write, tool_output=json.dumps(NESTED, ensure_ascii=False), duration=812.4)
    yield cursor("postToolUseFailure", **write, error_message=OUTPUT, failure_type="error")
    yield cursor("afterShellExecution", command="echo PRIVATE", output=OUTPUT)
    yield cursor("afterMCPExecution", tool_name="MCP:read", tool_input=OUTPUT, result_json=OUTPUT)
    yield cursor("beforeReadFile", file_path="/code/.env", content=OUTPUT, attachments=[NESTED])
    yield cursor("afterFileEdit", file_path="/code/.env", edits=[EDIT])
    yield cursor("subagentStop", subagent_id="a-1", task=OUTPUT, summary=OUTPUT, status="completed")

    shell = {"toolName": "write", "toolUseId": "u-1", "toolInput": INPUTS["Write"]}
    yield grok("post_tool_use", **shell, toolResult=NESTED, tool_input=INPUTS["Write"], tool_response=NESTED)
    yield grok("post_tool_use_failure", **shell, error=OUTPUT)
    yield grok("user_prompt_submit", promptId="task-completed-1", prompt=OUTPUT)
    yield grok("user_prompt_submit", prompt=f"<file>{OUTPUT}</file><user_query>Fix it</user_query>{OUTPUT}")


def compact(payload, **options):
    return json.dumps(payload, **{"ensure_ascii": False, "separators": (",", ":")} | options).encode()


def through_code_page(data, code_page):
    """As Windows PowerShell 5.1 passes it on: a lead byte takes the next byte with it, even a quote or a backslash."""
    text, at = "\ufeff", 0
    while at < len(data):
        byte = data[at]
        is_lead = byte > 0x80 and not (code_page == "cp932" and 0xA0 <= byte <= 0xDF)
        try:
            text += data[at : at + 1 + is_lead].decode(code_page)
        except UnicodeDecodeError:
            text += "・" if code_page == "cp932" else "?"
        at += 1 + is_lead
    return f"{text}\r\n".encode()
