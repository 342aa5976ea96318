"""Run or test Tray Monitor from a clone, with nothing installed but Python 3.11 or later.

python dev.py run [ARGS]    register the hooks and start the app
python dev.py test [ARGS]   run the tests; ARGS go to pytest
python dev.py setup         install the development tools into .venv
python dev.py lock          pin the dependencies in requirements.lock
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
LOCK = ROOT / "requirements.lock"


def install(extra: str = "") -> None:
    """Bring .venv up to date, unless nothing that goes into it has changed."""
    inputs = [LOCK, ROOT / "pyproject.toml", *sorted((ROOT / "tray_monitor/hook").glob("**/*.[ch]"))]
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in inputs)).hexdigest()
    stamp = VENV / f"installed-{extra or 'app'}"
    if stamp.exists() and stamp.read_text() == digest:
        return
    print(f"Installing into {VENV} ...", flush=True)
    if not PYTHON.exists():
        venv.create(VENV, with_pip=True)
    project = f".[{extra}]" if extra else "."
    subprocess.run([PYTHON, "-m", "pip", "install", "-q", "-c", LOCK.name, "-e", project], cwd=ROOT, check=True)
    stamp.write_text(digest)


def python(*arguments: str) -> int:
    try:
        return subprocess.call([PYTHON, *arguments], cwd=ROOT)
    except KeyboardInterrupt:
        return 130


def main(command: str = "", *arguments: str) -> int | str | None:
    if sys.version_info < (3, 11):  # noqa: UP036 - this script runs before anything has checked
        return "Tray Monitor needs Python 3.11 or later."
    if command == "run":
        install()
        return python("-m", "tray_monitor", "run", "--install-hooks", *arguments)
    if command == "test":
        install("test")
        return python("-m", "pytest", *arguments)
    if command == "setup":
        install("dev")
        return 0
    if command == "lock":
        options = ["--universal", "--all-extras", "--python-version=3.11", "--no-header", "--no-annotate", "-q"]
        return python("-m", "uv", "pip", "compile", "pyproject.toml", *options, "-o", LOCK.name, *arguments)
    return __doc__


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
