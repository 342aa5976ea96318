"""One agent's file on disk: read it, say what is wrong with it, and replace it safely."""

import contextlib
import os
import stat
from collections.abc import Callable, Iterator
from pathlib import Path

from tray_monitor.agents.setup import HookSetup, Objection
from tray_monitor.connect.registration.jsonc import BOM, Document, JsoncError, blank_comments, line_at
from tray_monitor.connect.registration.splice import newline_of


class Refusal(Exception):
    """Why a file is left alone."""

    def __init__(self, problem: str, fix: str) -> None:
        super().__init__(f"{problem}. {fix}")
        self.problem = f"{problem}."
        self.fix = fix


class HooksFile:
    """Raises Refusal for a file that cannot be edited with certainty, and OSError."""

    def __init__(self, setup: HookSetup, path: Path) -> None:
        self.setup = setup
        self.path = path
        self.content = self._read()
        text = self._decode(self.content or b"")
        self.seed = _seed_for(text)
        try:
            self.document = Document(text + self.seed)
        except JsoncError as error:
            raise self._refusal(error.line, str(error), "Correct the file and try again.") from None
        self._check_shape()

    def rejection(self, document: Document, label: str) -> Refusal | None:
        """Why the agent would not load `document`, which is this file's, or an edit of it."""
        for objection in self._objections(document):
            cause = f"{label} rejects the whole file, because {objection.cause}"
            return self._refusal(document.line_of(objection.where), cause, objection.fix)
        return None

    def missing_paths(self) -> list[str]:
        """What `save` would create, innermost first."""
        target = self.path.resolve()
        return [str(path) for path in (target, *target.parents) if not path.exists()]

    def is_read_only(self) -> bool:
        # The mode is read as well because root may write anything, and so would miss what the user meant.
        exists = self.content is not None
        return exists and not (self.path.stat().st_mode & stat.S_IWUSR and os.access(self.path, os.W_OK))

    def check_writable(self) -> None:
        if self.is_read_only():
            raise Refusal(f"{self.path} is read-only", "Make it writable and try again.")

    def save(self, content: bytes, write: Callable[[Path, bytes], None]) -> None:
        self._check_unchanged()
        self.path.resolve().parent.mkdir(parents=True, exist_ok=True)
        write(self.path, content)

    def delete(self, created_paths: list[str]) -> None:
        self._check_unchanged()
        self.path.resolve().unlink()
        for folder in created_paths[1:]:
            with contextlib.suppress(OSError):
                Path(folder).rmdir()

    def _check_unchanged(self) -> None:
        if self._read() != self.content:
            raise Refusal(f"Another program is writing {self.path}", "Try again.")

    def _read(self) -> bytes | None:
        try:
            return self.path.read_bytes()
        except FileNotFoundError:
            return None

    def _decode(self, content: bytes) -> str:
        try:
            return content.decode("utf-8")
        except UnicodeDecodeError as error:
            line = len(content[: error.start + 1].splitlines())
            raise self._refusal(line, "the file is not UTF-8 text", "Save it as UTF-8 and try again.") from None

    def _check_shape(self) -> None:
        document, config = self.document, self.document.value
        if not isinstance(config, dict):
            raise self._refusal(document.line_of(()), "the file does not hold an object", "Put it between { and }.")
        if not isinstance(hooks := config.get("hooks", {}), dict):
            raise self._refusal(document.line_of(("hooks",)), '"hooks" is not an object', "Correct or remove it.")
        for event in self.setup.events:
            if not isinstance(hooks.get(event, []), list):
                line = document.line_of(("hooks", event))
                raise self._refusal(line, f'"{event}" is not a list', "Put its hooks between [ and ].")
        # Taking out one of two equal keys would bring the other to life.
        edited = {"hooks", *self.setup.required_keys, self.setup.status_line and self.setup.status_line.key}
        members = [child for child in document.root.children if child.key in edited]
        for siblings in (members, document.node(("hooks",)).children if hooks else []):
            keys = [child.key for child in siblings]
            for index, child in enumerate(siblings):
                if child.key in keys[:index]:
                    line = line_at(document.text, child.lead)
                    raise self._refusal(line, f'"{child.key}" appears twice', "Merge the two and try again.")

    def _objections(self, document: Document) -> Iterator[Objection]:
        if document.text.startswith(BOM) and not self.setup.accepts_bom:
            yield Objection(0, "it starts with a byte order mark (BOM)", "Save it as UTF-8 without a BOM.")
        if document.comments and not self.setup.accepts_comments:
            yield Objection(document.comments[0][0], "it holds a comment", "Remove the comments.")
        yield from self.setup.objections(document.text, document.value)

    def _refusal(self, line: int, cause: str, fix: str) -> Refusal:
        return Refusal(f"{self.path}, line {line}: {printable(cause)}", fix)


def printable(quoted: str) -> str:
    """JSON can spell half an emoji, which no terminal or page takes."""
    return quoted.encode(errors="backslashreplace").decode()


def _seed_for(text: str) -> str:
    """What makes an empty object of a file that holds no value yet."""
    if blank_comments(text).strip():
        return ""
    newline = newline_of(text)
    ends_line = not text.removeprefix(BOM) or text.endswith(newline)
    return ("" if ends_line else newline) + "{}" + newline
