"""A composed conversation: hooks through the real hook, and rows in the shapes that the real clients write."""

import json
import time

from tests.support.app import run_hook
from tests.support.payloads import claude, claude_says, claude_transcript
from tests.support.simulation import iso


def append(path, *rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a", encoding="utf-8") as file:
        file.writelines(json.dumps({"timestamp": iso(time.time_ns() // 1000 + 1000)} | row) + "\n" for row in rows)


def key_of(page, id):
    return {each["id"]: each["key"] for each in page.api("GET", "conversations?all=1")["conversations"]}[id]


def read(page, id, part):
    return page.api("GET", f"conversations/{key_of(page, id)}/{part}")


def counts(files):
    return [{each["path"]: (each["added"], each["removed"]) for each in turn["files"]} for turn in files["turns"]]


def says(*texts, id="m-1", stop_reason="end_turn", model="claude-sonnet-4-5", **fields):
    content = [{"type": "text", "text": text} for text in texts]
    message = {"id": id, "model": model, "stop_reason": stop_reason, "content": content}
    return {"type": "assistant", "message": message} | fields


def uses(id, tool, given, result=None, **outcome):
    """The two rows of a tool's call. A subagent's has no `result`."""
    call = {"type": "tool_use", "id": id, "name": tool, "input": given}
    returned = {"tool_use_id": id, "type": "tool_result"} | outcome
    return (
        {"type": "assistant", "message": {"id": f"m-{id}", "stop_reason": "tool_use", "content": [call]}},
        {"type": "user", "message": {"content": [returned]}} | ({"toolUseResult": result} if result else {}),
    )


def edits(id, path, *lines):
    return uses(id, "Edit", {"file_path": path}, {"filePath": path, "structuredPatch": [{"lines": lines}]})


class Talk:
    def __init__(self, page, id="s-1", **fields):
        self.page, self.id, self.turns = page, id, 0
        self.transcript = fields.pop("transcript", None) or claude_transcript(id)
        self._fields = {"transcript_path": str(self.transcript)} | fields

    def hook(self, event, **fields):
        run_hook(*claude(event, self.id, f"p-{self.turns}", **self._fields | fields))

    def prompt(self, *, written=True):
        self.turns += 1
        self.hook("UserPromptSubmit", prompt="Fix it")
        if written:
            self.write(claude_says("Fix it", f"p-{self.turns}"))

    def write(self, *rows):
        append(self.transcript, *rows)

    def finish(self, text="Done."):
        self.write(says(text, id=f"last-{self.turns}"))
        self.hook("Stop", last_assistant_message=text)

    def read(self, part):
        return read(self.page, self.id, part)

    def reply(self):
        return self.read("reply")["text"]
