import json
import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.answering.asking import ATTENDED, Device, request_for, switch, write_request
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


def test_a_write_is_compared_with_the_distributions_file_and_never_with_one_of_this_system(ubuntu, app, tmp_path):
    connections.install(app.home, "Ubuntu", ["claude"])
    switch(app, answer_on_pc=True)
    (ubuntu.share / "etc" / "shop.conf").write_text("in Ubuntu")
    (ubuntu.share / "link").symlink_to("etc")
    (tmp_path / "outside").write_text("on Windows")
    expected = {"/etc/shop.conf": "shown", str(tmp_path / "outside"): "nothing"}
    expected |= dict.fromkeys(["/link/shop.conf", "/../../outside", "/etc\\shop.conf", "etc/shop.conf"], "unreadable")
    pc, words = Device.on_pc(app), ["/bin/sh", "-c", command(ubuntu)]
    with ThreadPoolExecutor(len(expected)) as pool:
        for path in expected:
            pool.submit(ubuntu.run, words, json.dumps(write_request(path, "new")[1]).encode(), ATTENDED)
        shown = {each["parts"][0]["text"]: each for each in pc.sees(len(expected))}
        switch(app, answer_on_pc=False)
    assert {path: each["replaces"] for path, each in shown.items()} == expected
    assert shown["/etc/shop.conf"]["diffs"] == [{"lines": [["-", "in Ubuntu"], ["+", "new"]]}]
