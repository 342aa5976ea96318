"""What is read of Codex's files on demand."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from tray_monitor.agents import line_counts
from tray_monitor.agents.codex.folder import find_rollout
from tray_monitor.agents.codex.meta import parent_of
from tray_monitor.agents.codex.replay import began_before
from tray_monitor.agents.codex.row import row_type
from tray_monitor.agents.fields import Fields
from tray_monitor.agents.files import first_rows
from tray_monitor.agents.recall import Edit, Recall, Reply
from tray_monitor.core.progress import Progress

_TYPE_WITHIN_BYTES = 512


class CodexRecall(Recall):
    tells_edits = True

    def transcripts(self, folder: Path, conversation: str, known: Sequence[Path]) -> list[Path]:
        moved = (path if path.exists() else folder / "archived_sessions" / path.name for path in known)
        found = [path for path in moved if path.exists()]
        if not any(conversation in path.name for path in found):
            found += filter(None, [find_rollout(folder, conversation)])
        return found

    def is_main(self, transcript: Path) -> bool:
        return parent_of(next(first_rows(transcript), Fields(None)).child("payload")) is None

    def last_reply(self, rows_backwards: Iterable[Fields]) -> Reply | None:
        is_final, is_summary, repeated = True, False, None
        for row in rows_backwards:
            body, kind, at_us = row.child("payload"), row_type(row) or "", row.iso_time_us("timestamp")
            if kind == "message" and body.text("role") == "assistant":
                text = "".join(part.text("text") or "" for part in body.children("content"))
                if text.strip() and not is_summary:
                    return Reply(text, at_us, is_final and body.text("phase") != "commentary")
                is_summary = False
            elif kind == "user_message" or body.child("item").text("type") == "UserMessage":
                break
            elif kind == "compacted":  # The model's summary for itself stands just before, as an ordinary message.
                is_summary = True
            elif kind.endswith(("_call", "_call_output")):
                is_final = is_summary = False
            elif kind == "task_complete":
                is_summary = False
                # Only a fallback: Codex takes a proposed plan out of this copy.
                if not repeated and (copy := body.text("last_agent_message")):
                    repeated = Reply(copy, at_us, True)
        return repeated

    def edits(self, lines: Iterable[bytes], transcript: Path) -> Iterator[Edit]:
        for line in lines:
            start = line[:_TYPE_WITHIN_BYTES]
            if b'"FileChange"' not in start and b'"patch_apply_end"' not in start:
                continue
            row = Fields.parse(line)
            body = row.child("payload")
            patch = body.child("item") if row_type(row) == "item_completed" else body
            is_applied = patch.text("status") == "completed" or patch.flag("success")
            if is_applied and not began_before(body, transcript.name):
                id, changes = patch.id("id") or patch.id("call_id"), patch.child("changes")
                for path in changes.values:
                    change = changes.child(path)
                    yield Edit(id, row.iso_time_us("timestamp"), change.text("move_path") or path, *_counts(change))

    def resume_command(self, progress: Progress) -> tuple[str, ...]:
        return ("codex", "resume")


def _counts(change: Fields) -> line_counts.Counts:
    match change.text("type"):
        case "add":
            return line_counts.between(None, change.text("content"))
        case "delete" if "content" in change:
            return line_counts.between(change.text("content"), None)
        case "update" if "unified_diff" in change:
            return line_counts.of_patch((change.text("unified_diff") or "").partition("@@")[2].split("\n"))
    return line_counts.UNKNOWN
