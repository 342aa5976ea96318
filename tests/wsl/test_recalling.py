"""What is read on demand of a conversation inside WSL."""

import json
import os
import subprocess

import pytest

from tests.recalling.talk import append, counts, edits, read, says
from tests.rigs.cursor.rig import path_with_powershell
from tests.support.payloads import claude
from tests.web.conftest import collector, page
from tests.wsl.stand_in import script
from tests.wsl.test_connecting import command
from tests.wsl.test_watching import Share
from tray_monitor.connect.wsl import connections

__all__ = ["collector", "page"]
pytestmark = pytest.mark.skipif(os.name == "nt", reason="the stand-in needs a POSIX shell")


@pytest.fixture
def folder(home, ubuntu, page):
    """Of a finished turn, on one of Windows' drives."""
    connections.install(home, "Ubuntu", ["claude"])
    folder, transcript = ubuntu.drives / "c/o'b $HOME & ‘한’", ubuntu.home / ".claude/projects/shop/s-1.jsonl"
    folder.mkdir()
    for event in ("UserPromptSubmit", "Stop"):
        _, payload = claude(event, cwd=str(folder), transcript_path=str(transcript))
        ubuntu.run(["/bin/sh", "-c", command(ubuntu)], json.dumps(payload).encode())
        append(transcript, *edits("t-1", f"{folder}/src/a.py", "+a"), says("Done."))
    return folder


def test_its_files_are_read_only_while_its_distribution_runs(ubuntu, folder, page, monkeypatch):
    assert read(page, "s-1", "reply") == {"text": "Done."}
    assert counts(read(page, "s-1", "files")) == [{"src/a.py": (1, 0)}]
    ubuntu.running = False
    # The watcher may be in the middle of a look that began while it ran.
    Share(ubuntu, monkeypatch, ignored_thread="wsl")
    assert read(page, "s-1", "reply") == {"text": None}
    assert read(page, "s-1", "files")["known"] is False
    assert [each["shell"] for each in read(page, "s-1", "resume")["commands"]] == ["sh", "powershell", "cmd"]
    assert not ubuntu.running


@pytest.mark.cursor
def test_the_command_for_powershell_resumes_it_inside_the_distribution(ubuntu, folder, page):
    script(ubuntu.home / "bin/claude", 'echo "$(pwd) $*"')
    (ubuntu.home / ".bash_profile").write_text('PATH="$HOME/bin:$PATH"\n')
    [line] = (each["command"] for each in read(page, "s-1", "resume")["commands"] if each["shell"] == "powershell")
    variables = os.environ | {"PATH": f"{os.environ['SYSTEMROOT']}/System32:{path_with_powershell()}"}
    words = ["pwsh", "-NoProfile", "-Command", line]
    assert subprocess.check_output(words, env=variables, input="", text=True).strip() == f"{folder} --resume s-1"
