"""A status line command that copies its input, which holds the plan limits, to the hook.

The user's own command stays inside it, so that it goes on printing even when the app is gone.
"""

import os
import re
import shlex
import shutil
from pathlib import Path

from tray_monitor.agents.quoting import INTEROP_CALL, WORD, HookProgram, is_hook_call
from tray_monitor.core.messages import UserError

# The dot keeps $(...) from dropping a final newline.
_SH_READ = "tray_monitor_input=$(cat; echo .); "
_SH_FEED = 'printf %s "${tray_monitor_input%.}" | '
_POWERSHELL_READ = (
    "$OutputEncoding = [Text.UTF8Encoding]::new($false); "
    "$trayMonitorInput = [IO.StreamReader]::new([Console]::OpenStandardInput()).ReadToEnd(); "
)
_POWERSHELL_FEED = "$trayMonitorInput | "
_CALL = rf"(?P<call>(?:& )?{WORD} --forward-hook claude|{INTEROP_CALL})"
_ALONE = re.compile(rf"{_CALL} (?:>/dev/null|> \$null)")
_AROUND_SH = re.compile(
    rf"{re.escape(_SH_READ + _SH_FEED)}{_CALL} >/dev/null 2>&1; {re.escape(_SH_FEED)}eval (?P<own>{WORD})"
)
_AROUND_POWERSHELL = re.compile(
    rf"{re.escape(_POWERSHELL_READ)}try \{{ {re.escape(_POWERSHELL_FEED)}{_CALL} \*> \$null \}} catch \{{\}}; "
    rf"{re.escape(_POWERSHELL_FEED)}(?P<own>.+)"
)
# Only a program reads a PowerShell pipe as it would have read stdin; a script or an expression does not.
_ONE_PROGRAM = re.compile(rf"(?:& +(?={WORD})|(?=[^\s'\"]))(?!(?:{WORD})?\.ps1\b|['\"][^'\"]*\.ps1\b)[^$;|&{{\[\r\n]+")


class StatusCommand:
    key = "statusLine"

    def wrap(self, hook: HookProgram, own: str | None) -> str:
        if hook.windows and not git_bash():
            return _wrap_for_powershell(hook.for_powershell("claude"), own)
        call = hook.for_sh("claude")
        if own is None:
            return f"{call} >/dev/null"
        return f"{_SH_READ}{_SH_FEED}{call} >/dev/null 2>&1; {_SH_FEED}eval {shlex.quote(own)}"

    def is_wrapped(self, command: str) -> bool:
        found = _ALONE.fullmatch(command) or _AROUND_SH.fullmatch(command) or _AROUND_POWERSHELL.fullmatch(command)
        return found is not None and is_hook_call(found["call"])

    def unwrap(self, command: str) -> str | None:
        if found := _AROUND_SH.fullmatch(command):
            return shlex.split(found["own"])[0]
        found = _AROUND_POWERSHELL.fullmatch(command)
        return found["own"] if found else None


def _wrap_for_powershell(call: str, own: str | None) -> str:
    if own is None:
        return f"{call} > $null"
    if not _ONE_PROGRAM.fullmatch(own):
        raise UserError("status_line_needs_git_bash")
    return f"{_POWERSHELL_READ}try {{ {_POWERSHELL_FEED}{call} *> $null }} catch {{}}; {_POWERSHELL_FEED}{own}"


def git_bash() -> str | None:
    """Claude Code runs commands in Git Bash if there is one. The status line cannot be told otherwise."""
    if chosen := os.environ.get("CLAUDE_CODE_GIT_BASH_PATH"):
        return chosen
    installations = [Path(os.environ.get("PROGRAMFILES", "C:/Program Files"), "Git")]
    if git := shutil.which("git"):
        installations += Path(git).parents[1:3]
    return next((str(bash) for each in installations if (bash := each / "bin/bash.exe").exists()), None)
