import asyncio
import threading
import time

import pytest

from tests.phone.stand_ins import Pc, Service
from tests.support import server as support
from tests.support.app import WAIT_S
from tests.support.simulation import Screen
from tray_monitor.app.supervisor import Supervisor
from tray_monitor.server.app import Options, Server


class ServerOnOurClock(support.Server):
    """The real server on a thread, so that a test can move its clock."""

    ahead_s = 0

    def start(self, push_host):
        self.home.root.mkdir(parents=True, exist_ok=True)
        options = Options(port=self.port, push_hosts=(push_host,))
        server = Server(self.home, options, lambda: time.time_ns() // 1000 + self.ahead_s * 1_000_000)
        listening, self._stopping = threading.Event(), threading.Event()

        async def serve():
            async with server.serving():
                listening.set()
                await asyncio.to_thread(self._stopping.wait)

        self._thread = threading.Thread(target=asyncio.run, args=(serve(),))
        self._thread.start()
        assert listening.wait(WAIT_S)

    def kill(self):
        self._stopping.set()
        self._thread.join()


class Tray(Screen):
    def close(self):
        pass


@pytest.fixture
def pc(home):
    """The real collector runs on it, with somebody at it."""
    pc, collector = Pc(), Supervisor(home)
    collector.start(Tray(), pc)
    yield pc
    collector.quit()
    collector.wait()


@pytest.fixture
def service():
    service = Service()
    yield service
    service.close()


@pytest.fixture
def server(tmp_path, service):
    server = ServerOnOurClock(tmp_path / "host")
    server.start(service.host)
    yield server
    server.close()
