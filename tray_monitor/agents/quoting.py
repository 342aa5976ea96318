"""How the hook's path is written for each shell, and how such a command is known again."""

import os
import posixpath
import re
import shlex
import shutil
import sys
from pathlib import Path

from msgspec import Struct

_PLAIN_PATH = re.compile(r"[\w./:~-]+")
# PowerShell also ends a single-quoted string at a typographic apostrophe.
_POWERSHELL_QUOTE = re.compile("['‘’‚‛]")
_PROGRAM_NAME = re.compile(r"(?:^|[/\\])tray-monitor-hook(?:\.\w+)?$", re.IGNORECASE)
WORD = r"""(?:'[^']*'|"[^"]*"|[^\s'"|;&])+"""
_CALL = re.compile(rf"\s*(?:&\s*)?({WORD})(?:\s+--forward-hook\s+\w+)?\s*")

INTEROP_CALL = rf"/bin/sh -c (?:{WORD})"
WSL_OPTION = "--wsl"
# No variable crosses to Windows unless WSLENV names it.
_CROSSING = "WSLENV=CLAUDE_PID:CLAUDE_CODE_SESSION_ATTENDED"
# Without interop a shell may take the hook for a script and exit 2, which would block the user's prompt.
_OR_NOTHING = "|| { cat >/dev/null; echo {}; }"
_INTEROP_SCRIPT = re.compile(
    rf"exec 2>/dev/null; cd {WORD} && WSLENV=[\w:]+ (?P<program>{WORD}) --forward-hook \w+ {WSL_OPTION} {WORD} "
    + re.escape(_OR_NOTHING)
)


class HookProgram(Struct, frozen=True):
    """The executable to register, and the platform whose shells will start it."""

    path: str
    windows: bool
    short_path: str | None = None  # The same file under its folder's 8.3 name.

    @classmethod
    def at(cls, path: Path, platform: str = sys.platform) -> "HookProgram":
        short_folder = _short_name(path.parent)
        return cls(str(path), platform == "win32", short_folder and os.path.join(short_folder, path.name))

    @property
    def plain_path(self) -> str | None:
        """A spelling that no shell needs quoted, if there is one."""
        spellings = (self._with_slashes(path) for path in (self.path, self.short_path) if path)
        return next(filter(_PLAIN_PATH.fullmatch, spellings), None)

    def for_sh(self, agent: str) -> str:
        return f"{shlex.quote(self._with_slashes(self.path))} --forward-hook {agent}"

    def for_powershell(self, agent: str) -> str:
        quoted = _POWERSHELL_QUOTE.sub(r"\g<0>\g<0>", self.path)
        return f"& '{quoted}' --forward-hook {agent}"

    def for_usual_shell(self, agent: str) -> str:
        """Unquoted where possible, because that also suits a user whose shell is not the usual one."""
        if self.plain_path:
            return f"{self.plain_path} --forward-hook {agent}"
        return self.for_powershell(agent) if self.windows else self.for_sh(agent)

    def _with_slashes(self, path: str) -> str:
        return path.replace("\\", "/") if self.windows else path


class InteropProgram(HookProgram, frozen=True, kw_only=True):
    """The Windows hook as a WSL distribution starts it. `path` is the distribution's name for it."""

    distribution: str

    @property
    def plain_path(self) -> None:
        return None

    def for_sh(self, agent: str) -> str:
        """One simple command, whatever the user's shell is, and without a `$`, which Grok would expand."""
        folder, name = posixpath.split(self.path)
        call = shlex.join([f"./{name}", "--forward-hook", agent, WSL_OPTION, self.distribution])
        # From a Linux folder, the Windows process would hold the distribution's share open.
        script = f"exec 2>/dev/null; cd {shlex.quote(folder)} && {_CROSSING} {call} {_OR_NOTHING}"
        return shlex.join(["/bin/sh", "-c", script])


def is_hook_path(path: str) -> bool:
    return _PROGRAM_NAME.search(path) is not None


def is_hook_call(command: str) -> bool:
    """Whether a command starts the hook, from any folder, and does nothing else."""
    if re.fullmatch(INTEROP_CALL, command):
        return _is_interop_call(command)
    call = _CALL.fullmatch(command)
    return call is not None and is_hook_path(call[1].strip("'\""))


def _is_interop_call(command: str) -> bool:
    try:
        script = _INTEROP_SCRIPT.fullmatch(shlex.split(command)[-1])
    except ValueError:
        return False
    return script is not None and is_hook_path(script["program"])


def through_powershell(command: str) -> list[str]:
    program = shutil.which("pwsh") or "powershell"
    return [program, "-NoProfile", "-NonInteractive", "-Command", command]


if sys.platform == "win32":
    import ctypes

    def _short_name(folder: Path) -> str | None:
        buffer = ctypes.create_unicode_buffer(32768)
        return buffer.value if ctypes.windll.kernel32.GetShortPathNameW(str(folder), buffer, len(buffer)) else None

else:

    def _short_name(folder: Path) -> str | None:
        return None
