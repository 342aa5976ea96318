import json
import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.answering.asking import ATTENDED, Device, request_for, switch
from tests.wsl.test_connecting import command
from tray_monitor.connect.wsl import connections

pytestmark = pytest.mark.skipif(os.name == "nt", reason="the stand-in needs a POSIX shell")


def test_an_answer_is_all_that_the_command_prints(ubuntu, app):
    connections.install(app.home, "Ubuntu", ["claude"])
    switch(app, answer_on_pc=True)
    pc, (_, payload) = Device.on_pc(app), request_for("make")
    with ThreadPoolExecutor() as pool:
        hook = pool.submit(ubuntu.run, ["/bin/sh", "-c", command(ubuntu)], json.dumps(payload).encode(), ATTENDED)
        assert pc.answer(pc.sees()[0]) == 200
    assert json.loads(hook.result().stdout)["hookSpecificOutput"]["decision"] == {"behavior": "allow"}
