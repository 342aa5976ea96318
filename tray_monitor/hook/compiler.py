"""Compiles the C hook. The wheel build loads this file alone, so it imports only the standard library.

python tray_monitor/hook/compiler.py OUTPUT [COMPILER [FLAG...]]

An OUTPUT that ends in .exe is built for Windows.
"""

import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

SOURCE_FOLDER = Path(__file__).parent / "c"


class CompileError(Exception):
    pass


def find_compiler() -> list[str] | None:
    """The command of a GCC-like compiler for this system: $CC, or the first that is installed."""
    if sys.platform not in ("linux", "win32"):
        return None
    chosen = shlex.split(os.environ.get("CC", ""), posix=os.name == "posix")
    candidates = [chosen] if chosen else [["cc"], ["gcc"], ["clang"]]
    return next((command for command in candidates if shutil.which(command[0])), None)


def compile_program(compiler: Sequence[str], sources: Sequence[Path], output: Path) -> None:
    command = [*compiler, "-std=c11", "-O2", "-o", str(output), *map(str, sources)]
    if output.suffix == ".exe":
        choices = [["-s", "-static", "-municode", "-Wl,--no-insert-timestamp", "-lws2_32", "-lntdll"]]
    elif any(flag.startswith("-fsanitize") for flag in compiler):
        choices = [["-g"]]
    else:
        # Loading libc takes longer than the hook's own work, but not every system has a static one.
        choices = [["-s", "-static"], ["-s"]]
    for flags in choices:
        result = subprocess.run([*command, *flags], capture_output=True, text=True, errors="replace")
        if result.returncode == 0:
            return
    raise CompileError(result.stderr or f"{compiler[0]} exited with {result.returncode}")


def compile_hook(compiler: Sequence[str], output: Path) -> None:
    other_system = "linux.c" if output.suffix == ".exe" else "windows.c"
    compile_program(compiler, sorted(path for path in SOURCE_FOLDER.glob("*.c") if path.name != other_system), output)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    try:
        compile_hook(sys.argv[2:] or find_compiler() or ["cc"], Path(sys.argv[1]))
    except (CompileError, OSError) as error:
        sys.exit(str(error))
