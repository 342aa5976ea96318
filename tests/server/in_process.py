"""The real server in this process, and two ways to be its machine: by hand, or with the real collector."""

import asyncio
import os
import shutil
import threading
import time

import msgspec
from yarl import URL

from tests.support.app import eventually
from tests.support.payloads import cursor, tokens
from tests.support.server import http
from tray_monitor.core import sync
from tray_monitor.core.records import SECOND_US, Conversation, State
from tray_monitor.link.client import LinkError, ServerClient
from tray_monitor.server.app import Options, Server
from tray_monitor.store.devices import Role


class Running:
    def __init__(self, home, ahead_s=0, **options):
        self.home, self.now_us = home, time.time_ns() // 1000 + ahead_s * SECOND_US
        self.server = Server(home, Options(**options), lambda: self.now_us)
        self.loop, self.stopping, self.port = asyncio.new_event_loop(), asyncio.Event(), None
        self.thread = threading.Thread(target=self.loop.run_until_complete, args=(self._serve(),))
        self.thread.start()
        eventually(lambda: self.port is not None)
        self.url = f"http://127.0.0.1:{self.port}"
        self.viewer = self.pair(Role.VIEWER)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.loop.call_soon_threadsafe(self.stopping.set)
        self.thread.join()
        self.loop.close()

    async def _serve(self):
        async with self.server.serving() as self.port:
            await self.stopping.wait()

    def call(self, function):
        async def run():
            return function()

        return asyncio.run_coroutine_threadsafe(run(), self.loop).result()

    def invite(self, role):
        return self.call(lambda: self.server.devices.invite(role))

    def pair(self, role):
        return http("POST", f"{self.url}/api/v1/pair", body={"code": self.invite(role), "name": "test"})[1]["token"]

    def get(self, path):
        return http("GET", self.url + path, self.viewer)[1]

    def conversations(self):
        return self.get("/api/v1/conversations")["conversations"]

    def pass_time(self, seconds):
        self.now_us += seconds * SECOND_US
        self.call(self.server.hub.notice_silence)

    def tidy(self):
        asyncio.run_coroutine_threadsafe(self.server.tidy(), self.loop).result()

    def peers(self):
        return self.call(self.server.hub.peers)


class Machine:
    def __init__(self, running, id="a" * 16, ahead_s=0):
        self.running, self.id, self.ahead_us = running, id, ahead_s * SECOND_US
        self.token, self.mark, self.secret = running.pair(Role.MACHINE), sync.Mark(1), os.urandom(16).hex()

    @property
    def now_us(self):
        return self.running.now_us + self.ahead_us

    def conversation(self, state="working", **fields):
        times = dict.fromkeys(("since_us", "started_us", "updated_us"), self.now_us)
        own = {"key": self.id + "0" * 16, "machine_id": self.id, "machine": "desk", "agent": "fifth", "id": "c"}
        return sync.ConversationRecord(Conversation(state=State(state), **own | times | fields))

    def alert(self, age_s, number=0, kind="done"):
        return sync.AlertRecord(
            f"{self.id}{number:016}", self.id + "0" * 16, "fifth", kind, self.now_us - age_s * SECOND_US, {}
        )

    def send(self, *records, **fields):
        to = sync.Mark(self.mark.epoch, self.mark.cursor + 1, "b") if records else self.mark
        raw = [msgspec.Raw(msgspec.json.encode(record)) for record in records]
        batch = {
            "machine_id": self.id,
            "machine": "desk",
            "now_us": self.now_us,
            "start": self.mark,
            "to": to,
            "records": raw,
        }
        body, headers = msgspec.json.encode(batch | fields), {"Machine-Secret": self.secret}
        status, receipt = http("POST", self.running.url + sync.SYNC_PATH, self.token, body, headers)
        self.mark = to if status == 200 else self.mark
        return status, receipt


class Pair:
    def __init__(self, pc, server, token=None):
        self.pc, self.server, self.token = pc, server, token or server.pair(Role.MACHINE)
        self.url, self.client = server.url, ServerClient

    def turn(self, id="c-1", turn="g-1", prompt="Fix it"):
        self.pc.send(*cursor("beforeSubmitPrompt", id, turn, prompt=prompt))
        self.pc.send(*cursor("stop", id, turn, status="completed", **tokens()))

    def forward(self, forwarder=None, *, leaving=False):
        """As the app does, it opens its folder again if the server finds that to be a copy."""

        async def drain():
            async with self.client(URL(self.url), "", self.token) as client:
                await forwarder.send(client)
                while forwarder.has_news():
                    await forwarder.send(client)
                if leaving:
                    await forwarder.send(client, leaving=True)

        forwarder = forwarder or self.pc.parts.forwarder
        try:
            asyncio.run(drain())
        except LinkError:
            if not self.pc.wants_reopening:
                raise
            self.pc.restart()
            self.forward(leaving=leaving)

    def configure(self, text):
        self.pc.edit_settings(text)
        self.pc.restart()

    def replace_database(self, *, save_as=None, restore=None):
        self.pc.stop()
        if save_as:
            shutil.copy(self.pc.home.database, save_as)
        if restore:
            shutil.copy(restore, self.pc.home.database)
        self.pc.start()

    def titles(self):
        listed = http("GET", f"{self.server.url}/api/v1/conversations?all=1", self.server.viewer)[1]
        return [each["title"] for each in listed["conversations"]]

    def responses(self):
        return http("GET", f"{self.server.url}/api/v1/usage", self.server.viewer)[1]["total"]["responses"]
