"""The wheel has a `tray-monitor-hook` command, whether or not there is a compiler."""

import configparser
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from tests.hook.hooks import PIPES, PROMPT, Hook, assert_harmless, spooled_envelopes

PROJECT = Path(__file__).parents[2]


def build_and_unpack(folder, **variables):
    command = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder]
    subprocess.run(command, cwd=PROJECT, env=os.environ | variables, check=True, capture_output=True)
    [wheel] = folder.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(folder)
    entry_points = configparser.ConfigParser()
    entry_points.read(folder.glob("*.dist-info/entry_points.txt"))
    return wheel.name, entry_points["console_scripts"]


@pytest.mark.slow
@pytest.mark.usefixtures("compiler")
def test_with_a_compiler_the_command_is_the_c_hook(home, tmp_path):
    name, scripts = build_and_unpack(tmp_path)
    [command] = tmp_path.glob("*.data/scripts/*")
    assert not name.endswith("-any.whl")
    assert list(scripts) == ["tray-monitor"]
    assert (tmp_path / "tray_monitor/hook" / command.name).read_bytes() == command.read_bytes()
    command.chmod(0o700)
    Hook(command).run()
    assert len(spooled_envelopes(home)) == 1


@pytest.mark.slow
@pytest.mark.parametrize("cc", ["no-such-compiler", f"{sys.executable} -c exit(1)"], ids=["missing", "broken"])
def test_without_one_the_command_is_the_twin(home, tmp_path, cc):
    name, scripts = build_and_unpack(tmp_path, CC=cc)
    assert name.endswith("-py3-none-any.whl")
    assert list(tmp_path.rglob("tray-monitor-hook*")) == []
    module, function = scripts["tray-monitor-hook"].split(":")
    command = [sys.executable, "-S", "-c", f"import {module}; {module}.{function}()"]
    assert_harmless(subprocess.Popen(command, cwd=tmp_path, **PIPES), PROMPT)
    assert len(spooled_envelopes(home)) == 1
