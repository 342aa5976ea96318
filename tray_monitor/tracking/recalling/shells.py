"""Writes one line for a shell: change to a folder and, only if that worked, start a program.

A variable is set for that program alone, so that the terminal is not left on another account.
"""

from collections.abc import Callable
from typing import Literal, NamedTuple

from tray_monitor.agents.quoting import powershell_quoted

Shell = Literal["sh", "fish", "powershell", "cmd"]


class Launch(NamedTuple):
    folder: str  # Absolute.
    variable: tuple[str, str] | None  # A name and its value.
    words: tuple[str, ...]  # None of them needs quotes.


def command_for(shell: Shell, launch: Launch) -> str | None:
    """Return None if the shell cannot say it."""
    match shell:
        case "sh":
            return _for_unix(launch, _sh_quoted)
        case "fish":
            return _for_unix(launch, _fish_quoted)
        case "powershell":
            return _for_powershell(launch)
        case "cmd":
            return _for_cmd(launch)


def through_wsl(shell: Shell, distribution: str, launch: Launch) -> str | None:
    """The line for a Windows shell. An interactive login shell has the PATH on which the user finds the program."""
    script = _for_unix(launch, _sh_quoted)
    if '"' in script or (shell == "cmd" and not _fits_cmd(script)):  # PowerShell 5 passes a double quote on wrongly.
        return None
    quoted = f'"{script}"' if shell == "cmd" else powershell_quoted(script)
    return f"wsl.exe --distribution {distribution} --exec bash -lic {quoted}"


def _for_unix(launch: Launch, quoted: Callable[[str], str]) -> str:
    setting = [f"{launch.variable[0]}={quoted(launch.variable[1])}"] if launch.variable else []
    return " ".join(["cd", quoted(launch.folder), "&&", *setting, *launch.words])


def _sh_quoted(text: str) -> str:
    """Unlike `shlex.quote`, this adds no double quotes, which could not pass through a Windows shell."""
    return "'" + text.replace("'", r"'\''") + "'"


def _fish_quoted(text: str) -> str:
    return "'" + text.replace("\\", "\\\\").replace("'", r"\'") + "'"


def _for_powershell(launch: Launch) -> str:
    """Windows PowerShell 5 has no `&&`."""
    start = " ".join(launch.words)
    if launch.variable:
        name, value = f"$env:{launch.variable[0]}", powershell_quoted(launch.variable[1])
        start = f"$before = {name}; {name} = {value}; try {{ {start} }} finally {{ {name} = $before }}"
    return f"if (Set-Location -LiteralPath {powershell_quoted(launch.folder)} -PassThru) {{ {start} }}"


def _for_cmd(launch: Launch) -> str | None:
    if not _fits_cmd(launch.folder + "".join(launch.variable or ())):
        return None
    start = " ".join(launch.words)
    if launch.variable:
        start = f'cmd /d /c set "{"=".join(launch.variable)}" ^&^& {start}'
    change = "pushd" if launch.folder.startswith("\\\\") else "cd /d"  # cd refuses a network share.
    return f'{change} "{launch.folder.replace("/", chr(92))}" && {start}'


def _fits_cmd(text: str) -> bool:
    """Between two percent signs cmd sees a variable, even inside quotes."""
    return '"' not in text and text.count("%") < 2
