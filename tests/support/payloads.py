"""Composed payloads and rows: the documented field names, with invented values."""

from tray_monitor.agents import AGENTS

BASH = {"tool_name": "Bash", "tool_input": {"command": "make"}}


def cursor(event, id="c-1", turn="g-1", **fields):
    usual = {"cursor_version": "3.25.6", "workspace_roots": ["/c:/code/shop"], "model": "example-high"}
    return "cursor", {"conversation_id": id, "generation_id": turn, **usual, **fields, "hook_event_name": event}


def claude(event, id="s-1", turn="p-1", **fields):
    usual = {"transcript_path": str(claude_transcript(id)), "cwd": "C:\\code\\shop"}
    return "claude", {"session_id": id, **usual, "prompt_id": turn, "hook_event_name": event, **fields}


def codex(event, id="x-1", turn="t-1", **fields):
    usual = {"transcript_path": str(codex_rollout(id)), "cwd": "C:\\code\\shop", "model": "gpt-5"}
    return "codex", {"session_id": id, **usual, "turn_id": turn, "hook_event_name": event, **fields}


def grok(event, id="k-1", **fields):
    return "grok", {"hookEventName": event, "sessionId": id, "cwd": "C:\\code\\shop", **fields}


def claude_transcript(id="s-1"):
    return AGENTS["claude"].folder() / "projects" / "shop" / f"{id}.jsonl"


def codex_rollout(id="x-1"):
    return AGENTS["codex"].folder() / "sessions" / f"rollout-{id}.jsonl"


def codex_event(type, **fields):
    return {"type": "event_msg", "payload": {"type": type, **fields}}


def claude_reply(id, output=20, model="claude-sonnet-4-5", stop_reason="tool_use", input=100, **fields):
    usage = {"cache_creation_input_tokens": 10, "cache_read_input_tokens": 1000}
    usage |= {"input_tokens": input, "output_tokens": output}
    return {
        "type": "assistant",
        "message": {"id": id, "model": model, "stop_reason": stop_reason, "usage": usage},
    } | fields


def claude_says(text, turn="p-1"):
    return {"type": "user", "promptId": turn, "message": {"role": "user", "content": [{"type": "text", "text": text}]}}


def tokens(input=1000, cache_read=900, cache_write=90, output=10):
    """Cursor's, where input includes the cache."""
    cache = {"cache_read_tokens": cache_read, "cache_write_tokens": cache_write}
    return {"input_tokens": input, "output_tokens": output, **cache}
