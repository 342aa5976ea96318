"""Writes large transcripts. The rows are a recording's, with new ids and with text of realistic sizes."""

import itertools
import json
import random

from tests.support.recordings import RECORDINGS, read_lines

# Most tool results are small, and most bytes are in the few large ones.
RESULT_BYTES = [200] * 50 + [2000] * 35 + [20_000] * 14 + [200_000]
OUTPUT_TOKENS_EACH = 20
TEXT = 'def total(order):\n    return sum(line["price"] for line in order)  # 合計\n' * 3000


def recorded_rows(agent):
    [path] = (RECORDINGS / agent / "tools").glob("*/**/*.jsonl")
    return read_lines(path)


def claude_step():
    """One response, as a row of text and a row with a tool call, and then the tool's result."""
    rows = recorded_rows("claude")
    reply = next(row for row in rows if row["type"] == "assistant") | {"session_id": "s-1"}
    result = next(row for row in rows if "toolUseResult" in row) | {"toolUseResult": {"stdout": "RESULT"}}
    reply["message"] |= {"id": "RESPONSE", "content": [{"type": "text", "text": TEXT[:400]}]}
    result["message"]["content"][0]["content"] = "RESULT"
    return [reply, reply, result]


def codex_step():
    by_type = {row["payload"].get("type") or row["type"]: row for row in recorded_rows("codex")}
    by_type["token_usage_record"]["payload"] |= {"response_id": "RESPONSE", "session_id": "x-1"}
    by_type["custom_tool_call_output"]["payload"]["output"] = "RESULT"
    kinds = ("message", "custom_tool_call", "token_usage_record", "custom_tool_call_output", "token_count")
    return [by_type[kind] for kind in kinds]


def write(paths, step, total_bytes, result_bytes=RESULT_BYTES):
    """Returns the number of responses."""
    template = "".join(json.dumps(row, ensure_ascii=False, separators=(",", ":")) + "\n" for row in step)
    bodies = {size: template.replace('"RESULT"', json.dumps(TEXT[:size], ensure_ascii=False)) for size in result_bytes}
    chance, numbers = random.Random(1), itertools.count()
    for path in paths:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as file:
            while file.tell() < total_bytes / len(paths):
                id = f"msg_{chance.getrandbits(64):016x}{next(numbers)}"
                file.write(bodies[chance.choice(result_bytes)].replace("RESPONSE", id).encode())
    return next(numbers)


def responses_read(app):
    return sum(each["usage"]["output"] for each in app.conversations() if each["usage"]) // OUTPUT_TOKENS_EACH
