"""What is read of Cursor's files on demand. They have no times and no results of tools, so they tell of no edit."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from tray_monitor.agents.common import is_file_name
from tray_monitor.agents.fields import Fields
from tray_monitor.agents.recall import Recall, Reply
from tray_monitor.core.progress import Progress

_THOUGHT = "[REDACTED]"  # Stands after a text, in place of the model's reasoning.


class CursorRecall(Recall):
    def transcripts(self, folder: Path, conversation: str, known: Sequence[Path]) -> list[Path]:
        found = [path for path in known if path.exists()]
        if not found and is_file_name(conversation):
            for name in (f"{conversation}/{conversation}.jsonl", f"{conversation}.jsonl"):
                found += folder.glob(f"projects/*/agent-transcripts/{name}")
        return found

    def is_main(self, transcript: Path) -> bool:
        return transcript.parent.name != "subagents"

    def last_reply(self, rows_backwards: Iterable[Fields]) -> Reply | None:
        is_final = True
        for row in rows_backwards:
            if row.text("role") == "user":
                break
            if row.text("role") == "assistant":
                message = row.child("message")
                blocks = message.children("content")
                is_final &= not any(block.text("type") == "tool_use" for block in blocks)
                texts = [message.text("content"), *(block.text("text") for block in blocks)]
                said = (text.rstrip().removesuffix(_THOUGHT).rstrip() for text in texts if text)
                if text := "\n\n".join(filter(None, said)):
                    return Reply(text, None, is_final)
        return None

    def resume_command(self, progress: Progress) -> tuple[str, ...]:
        is_of_command_line = progress.scripted_unless_prompted  # The editor's chats are in another store.
        return ("cursor-agent", "--resume") if is_of_command_line and not progress.provisional else ()
