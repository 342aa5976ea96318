"""What is read of Claude Code's files on demand."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path, PurePosixPath, PureWindowsPath

from tray_monitor.agents.claude.folder import is_subagents, subagents_of
from tray_monitor.agents.common import is_file_name
from tray_monitor.agents.fields import Fields
from tray_monitor.agents.recall import Edit, Recall, Reply
from tray_monitor.core.progress import Progress

# How the user's rows begin that start no turn: a local command with its output, and the mark of an Esc.
_NO_PROMPT = ("<command-", "<local-command-", "<bash-", "<system-reminder>", "/compact", "[Request interrupted by user")


class ClaudeRecall(Recall):
    tells_edits = True

    def transcripts(self, folder: Path, conversation: str, known: Sequence[Path]) -> Iterator[Path]:
        mains = [path for path in known if not is_subagents(path) and path.exists()]
        if not mains and is_file_name(conversation):
            mains = list(folder.glob(f"projects/*/{conversation}.jsonl"))
        for path in mains:
            yield path
            yield from (each for each in subagents_of(path) if each.suffix == ".jsonl")

    def is_main(self, transcript: Path) -> bool:
        return not is_subagents(transcript)

    def last_reply(self, rows_backwards: Iterable[Fields]) -> Reply | None:
        """A message has a row for each of its blocks, and results of its tools can stand between those."""
        last: Fields | None = None
        texts: list[str] = []
        is_final = True
        for row in filter(_is_of_dialogue, rows_backwards):
            message = row.child("message")
            if row.text("type") == "user":
                if _is_prompt(message):
                    break
                continue
            if last and (message.id("id") is None or message.id("id") != last.child("message").id("id")):
                break
            own = _texts(message)
            if not last and (message.text("stop_reason") == "tool_use" or _blocks(message, "tool_use")):
                is_final = False
            last, texts = last or (row if own else None), own + texts
        return Reply("\n\n".join(texts), last.iso_time_us("timestamp"), is_final) if last else None

    def edits(self, lines: Iterable[bytes], transcript: Path) -> Iterator[Edit]:
        from tray_monitor.agents.claude.edits import read_edits

        return read_edits(lines)

    def resume_command(self, progress: Progress) -> tuple[str, ...]:
        return ("claude", "--resume")

    def resume_folder(self, folder: str, known: Sequence[Path]) -> str:
        """Hooks follow the agent's shell into subfolders. The transcript is filed under the folder where it began."""
        filed_under = {path.parent.name for path in known}
        seen = PurePosixPath(folder) if folder.startswith("/") else PureWindowsPath(folder)
        above = map(str, (seen, *seen.parents))
        return next((each for each in above if _filed_as(each) in filed_under), folder)


def _filed_as(folder: str) -> str:
    """Claude Code puts a hyphen for each UTF-16 unit that is no letter or digit, so two for an emoji."""
    return re.sub("[^A-Za-z0-9]", lambda found: "--" if ord(found[0]) > 0xFFFF else "-", folder)


def _is_of_dialogue(row: Fields) -> bool:
    is_aside = any(map(row.flag, ("isSidechain", "isMeta", "isCompactSummary", "isApiErrorMessage")))
    is_made_up = row.child("message").text("model") == "<synthetic>"
    return row.text("type") in ("user", "assistant") and not (is_aside or is_made_up)


def _is_prompt(message: Fields) -> bool:
    texts = _texts(message)
    return not _blocks(message, "tool_result") and not (texts and all(each.startswith(_NO_PROMPT) for each in texts))


def _blocks(message: Fields, kind: str) -> list[Fields]:
    return [block for block in message.children("content") if block.text("type") == kind]


def _texts(message: Fields) -> list[str]:
    texts = [message.text("content"), *(block.text("text") for block in _blocks(message, "text"))]
    return [text for text in texts if text and not text.isspace()]
