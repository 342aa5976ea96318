"""Composes a home with months of Claude Code's and Codex's transcripts, in the layout of their recordings.

Values are invented and seeded. `write_past` returns what was bought, counted as it is written and not by reading it.
"""

import json
import os
import random
import time
import uuid
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

PROJECTS = ("shop-api", "ledger", "docs-site", "client-a/frontend", "client-b/frontend")
CLAUDE_MODELS = ("claude-opus-4-6", "claude-sonnet-4-6", "claude-haiku-4-5-20251001")
CODEX_MODELS = ("gpt-5.5", "gpt-5.3-codex")
PROMPTS = (
    "Tidy the imports",
    "Fix the login test",
    "注文の集計を速くして",
    "결제 오류를 고쳐 줘",
    "Write the release notes",
)
_CODE = '    total = sum(line["price"] * line["count"] for line in order.lines)  # 合計\n'


@dataclass
class Past:
    """`tokens` has input, cache_write, cache_read, output and responses, by model."""

    tokens: defaultdict = field(default_factory=lambda: defaultdict(Counter))
    conversations: list = field(default_factory=list)  # (agent, id, title)
    files: list = field(default_factory=list)

    def total(self):
        return dict(sum(self.tokens.values(), Counter()))


def write_past(home, conversations=40, days=120, turns=4, result_bytes=600, seed=1, now_s=None):
    """Write under `home`/.claude and `home`/.codex. Every third conversation is Codex's.

    A turn has about five responses, each but the last with a tool's result of about `result_bytes`.
    """
    past, chance, now_s = Past(), random.Random(seed), now_s or time.time()
    for number in range(conversations):
        start_s = now_s - 86_400 * days * (1 - number / conversations) - 60 * turns
        kind = _Codex if number % 3 == 2 else _Claude
        kind(Path(home), past, chance, start_s, result_bytes).write(turns, variant=number // 3)
    return past


class _Writer:
    def __init__(self, home, past, chance, start_s, result_bytes):
        self.home, self.past, self.chance, self.at_s, self.result_bytes = home, past, chance, start_s, result_bytes
        self.cwd = (home / "code" / chance.choice(PROJECTS)).as_posix()

    def stamp(self):
        self.at_s += self.chance.uniform(0.2, 2)
        return datetime.fromtimestamp(self.at_s, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")

    def uuid(self):
        return str(uuid.UUID(int=self.chance.getrandbits(128), version=4))

    def token(self, prefix):
        return f"{prefix}_{self.chance.getrandbits(96):024x}"

    def text(self, size):
        return _CODE * (1 + int(self.chance.expovariate(1 / size)) // len(_CODE))

    def buy(self, model, cache_write):
        pick = self.chance.randrange
        bought = {
            "input": pick(1, 900),
            "cache_write": cache_write,
            "cache_read": pick(90_000),
            "output": pick(9, 2000),
        }
        self.past.tokens[model].update(bought, responses=1)
        return bought.values()

    def save(self, path, rows):
        path.parent.mkdir(parents=True, exist_ok=True)
        lines = (json.dumps(row, ensure_ascii=False, separators=(",", ":")) + "\n" for row in rows)
        path.write_bytes("".join(lines).encode())
        os.utime(path, (self.at_s, self.at_s))
        self.past.files.append(path)


class _Claude(_Writer):
    def write(self, turns, variant):
        self.id, self.parent = self.uuid(), None
        self.cache = "ephemeral_1h_input_tokens" if variant % 2 else "ephemeral_5m_input_tokens"
        model, title = self.chance.choice(CLAUDE_MODELS), self.chance.choice(PROMPTS)
        folder = self.home / ".claude" / "projects" / "".join(c if c.isalnum() else "-" for c in self.cwd)
        rows = [row for _ in range(turns) for row in self.turn(title, model)]
        self.save(folder / f"{self.id}.jsonl", rows)
        self.past.conversations.append(("claude", self.id, title))
        if variant % 4 < 2:  # A subagent, where newer and older versions put it.
            name = f"agent-{self.token('a')}.jsonl"
            own = [row | {"isSidechain": True} for row in self.turn("Check the orders", CLAUDE_MODELS[-1])]
            self.save(folder / name if variant % 4 else folder / self.id / "subagents" / name, own)
        elif variant % 8 == 2:  # A fork, which begins with copies.
            self.id = self.uuid()
            copies = [row | {"sessionId": self.id} for row in rows]
            self.save(folder / f"{self.id}.jsonl", [*copies, *self.turn("Try another way", model)])
            self.past.conversations.append(("claude", self.id, title))

    def row(self, **fields):
        parent, self.parent = self.parent, self.uuid()
        usual = {"userType": "external", "entrypoint": "cli", "cwd": self.cwd, "sessionId": self.id}
        start = {"parentUuid": parent, "isSidechain": False, **fields, "uuid": self.parent, "timestamp": self.stamp()}
        return start | usual | {"version": "2.1.358", "gitBranch": "main"}

    def turn(self, prompt, model):
        turn, message = self.uuid(), {"role": "user", "content": prompt}
        yield self.row(promptId=turn, type="user", message=message, origin={"kind": "human"})
        yield self.row(attachment={"type": "environment", "text": self.text(400)}, type="attachment")
        for left in reversed(range(self.chance.randrange(2, 9))):
            use = {"type": "tool_use", "id": self.token("toolu"), "name": "Bash", "input": {"command": "make test"}}
            yield from self.response(model, [{"type": "text", "text": self.text(200)}, *([use] if left else [])])
            if left:
                output = self.text(self.result_bytes / 2)
                result = {"tool_use_id": use["id"], "type": "tool_result", "content": output}
                message = {"role": "user", "content": [result]}
                yield self.row(promptId=turn, type="user", message=message, toolUseResult={"stdout": output})

    def response(self, model, blocks):
        input, written, read, output = self.buy(model, self.chance.randrange(6000))
        id, request = self.token("msg"), self.token("req")
        for index, block in enumerate(blocks):
            usage = {
                "input_tokens": input,
                "cache_creation_input_tokens": written,
                "cache_read_input_tokens": read,
                "output_tokens": output if block is blocks[-1] else 1,
                "server_tool_use": {"web_search_requests": 0, "web_fetch_requests": 0},
                "service_tier": "standard",
                "cache_creation": {"ephemeral_1h_input_tokens": 0, "ephemeral_5m_input_tokens": 0, self.cache: written},
                "inference_geo": "",
                "iterations": [],
                "speed": "standard",
            }
            message = {"id": id, "type": "message", "role": "assistant", "model": model, "content": [block]}
            message |= {"stop_reason": "tool_use" if blocks[1:] else "end_turn", "usage": usage}
            yield self.row(
                message=message, apiBlockIndex=index, requestId=request, type="assistant", session_id=self.id
            )


class _Codex(_Writer):
    def write(self, turns, variant):
        self.has_records = variant % 2 == 1  # Older versions wrote only running totals.
        self.model, title = self.chance.choice(CODEX_MODELS), self.chance.choice(PROMPTS)
        self.totals, root = Counter(), self.timed_id()
        rows = [self.meta(root, root), *(row for _ in range(turns) for row in self.turn(root, root, title))]
        self.keep(root, rows, archived=variant % 5 == 3)
        self.past.conversations.append(("codex", root, title))
        child = self.timed_id()
        if variant % 4 == 0:  # A subagent, which begins with its parent's rows, stamped anew.
            spawn = {"subagent": {"thread_spawn": {"parent_thread_id": root, "depth": 1}}}
            meta = self.meta(child, root, source=spawn, forked_from_id=root, parent_thread_id=root)
            replayed = [row | {"timestamp": meta["timestamp"]} for row in rows]
            self.keep(child, [meta, *replayed, *self.turn(child, root, "Check the orders")])
        elif variant % 4 == 1:  # The automatic reviewer.
            self.totals = Counter()
            meta = self.meta(child, root, source={"subagent": {"other": "guardian"}}, parent_thread_id=root)
            self.keep(child, [meta, *self.turn(child, root, "Review this command")])

    def timed_id(self):
        """A UUID of version 7."""
        self.at_s += 1
        return str(uuid.UUID(f"{int(self.at_s * 1000):012x}7{self.uuid().replace('-', '')[13:]}"))

    def keep(self, thread, rows, archived=False):
        began = rows[0]["timestamp"]
        folder = "archived_sessions" if archived else f"sessions/{began[:10].replace('-', '/')}"
        self.save(self.home / ".codex" / folder / f"rollout-{began[:19].replace(':', '-')}-{thread}.jsonl", rows)

    def row(self, kind, **payload):
        return {"timestamp": self.stamp(), "type": kind, "payload": payload}

    def meta(self, thread, root, source="cli", **fields):
        usual = {"cwd": self.cwd, "originator": "codex-tui", "source": source, "model_provider": "openai"}
        usual |= {"base_instructions": {"text": self.text(2000)}, "git": {"branch": "main"}}
        row = self.row("session_meta", session_id=root, id=thread, **usual, **fields)
        row["payload"]["timestamp"] = row["timestamp"]
        return row

    def turn(self, thread, root, prompt):
        turn = self.timed_id()
        yield self.row("event_msg", type="task_started", turn_id=turn, turn_attribution={"turn_trigger": "user"})
        yield self.row("turn_context", turn_id=turn, cwd=self.cwd, model=self.model)
        if self.has_records:
            settings = {"model": self.model, "model_provider_id": "openai", "service_tier": "default"}
            yield self.row("event_msg", type="thread_settings_applied", thread_id=thread, thread_settings=settings)
            item = {"type": "UserMessage", "content": [{"type": "text", "text": prompt}]}
            yield self.row("event_msg", type="item_completed", turn_id=turn, item=item)
        else:
            yield self.row("event_msg", type="user_message", message=prompt)
        for left in reversed(range(self.chance.randrange(2, 9))):
            yield from self.response(thread, root, turn, calls_tool=bool(left))
        yield self.row("event_msg", type="task_complete", turn_id=turn, last_agent_message="Done.")

    def response(self, thread, root, turn, calls_tool):
        input, _, read, output = self.buy(self.model, 0)
        usage = {"input_tokens": input + read, "cached_input_tokens": read, "output_tokens": output}
        usage |= {"reasoning_output_tokens": output // 3, "total_tokens": input + read + output}
        self.totals.update(usage)
        call = self.token("call")
        yield self.row("response_item", type="reasoning", encrypted_content="gAAAA" * 100)
        if self.has_records:
            ids = {"thread_id": thread, "turn_id": turn, "session_id": root, "response_id": self.token("resp")}
            yield self.row(
                "token_usage_record", **ids, model=self.model, usage=usage, thread_token_usage={**self.totals}
            )
        if calls_tool:
            yield self.row("response_item", type="function_call", name="shell", arguments="{}", call_id=call)
            output = self.text(self.result_bytes)
            yield self.row("response_item", type="function_call_output", call_id=call, output=output)
        info = {"total_token_usage": {**self.totals}, "last_token_usage": usage, "model_context_window": 258_400}
        for _ in range(1 if self.has_records else 2):
            yield self.row("event_msg", type="token_count", info=info, rate_limits=None)
