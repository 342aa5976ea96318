import os
import signal
import sys

import pytest

from tests.support.app import WAIT_S


@pytest.mark.skipif(sys.platform != "linux", reason="signals one thread")
def test_the_app_stops_whichever_thread_catches_the_signal(app):
    import ctypes

    app.conversations()
    pid = app.process.pid
    thread = sorted(map(int, os.listdir(f"/proc/{pid}/task")))[1]
    assert ctypes.CDLL(None).tgkill(pid, thread, signal.SIGTERM) == 0
    assert app.process.wait(WAIT_S) == 0
