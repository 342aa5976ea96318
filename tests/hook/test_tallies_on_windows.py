"""Whole hooks seldom collide, so these run only their appends, thousands of times."""

import subprocess
from pathlib import Path

import pytest

from tray_monitor.hook.compiler import SOURCE_FOLDER, compile_program
from tray_monitor.hook.losses import take_losses

pytestmark = pytest.mark.wine

TWIN = """
import os
from tray_monitor.hook.twin import append_zeros
for _ in range(2000):
    append_zeros(os.environ["TRAY_MONITOR_HOME"] + "/spool.lost", 1)
"""


@pytest.mark.parametrize("kind", ["native", "twin"])
def test_appends_at_the_same_moment_all_count(kind, home, tmp_path):
    from tests.support import wine

    command = [wine.PYTHON, "-c", TWIN]
    if kind == "native":
        command = [tmp_path / "appender.exe"]
        shared = [path for path in SOURCE_FOLDER.glob("*.c") if path.name not in ("linux.c", "main.c")]
        compile_program(["x86_64-w64-mingw32-gcc"], [Path(__file__).with_name("appender.c"), *shared], command[0])
    environment = wine.python_environment() | {"TRAY_MONITOR_HOME": wine.to_windows(home.root)}
    processes = [wine.start(*command, env=environment, stdin=subprocess.DEVNULL) for _ in range(2)]
    assert ([each.wait() for each in processes], take_losses(home)) == ([0, 0], 4000)
