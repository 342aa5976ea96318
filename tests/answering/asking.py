"""Hooks that wait, and the devices that answer them."""

import json
import os
import subprocess
from urllib.parse import urlsplit

from tests.support.app import HOOK, WAIT_S, eventually
from tests.support.payloads import claude
from tests.support.server import http

ATTENDED = {"CLAUDE_CODE_SESSION_ATTENDED": "1"}


def request_for(command="make", **fields):
    return claude("PermissionRequest", **{"tool_name": "Bash", "tool_input": {"command": command}} | fields)


def switch(app, **settings):
    app.request("PATCH", "/api/v1/settings", settings)


class WaitingHook:
    """The real hook, started as an interactive Claude Code starts it."""

    def __init__(self, agent, payload):
        pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
        self.process = subprocess.Popen([HOOK, "--forward-hook", agent], env=os.environ | ATTENDED, **pipes)
        with self.process.stdin:
            self.process.stdin.write(json.dumps(payload).encode())

    def is_waiting(self):
        return self.process.poll() is None

    def decision(self):
        """None for {}."""
        assert self.process.wait(WAIT_S) == 0
        printed = json.loads(self.process.stdout.read())
        return printed["hookSpecificOutput"]["decision"] if printed else None

    def close(self):
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()


class Device:
    """A browser on the PC, or a phone, as the API sees it."""

    def __init__(self, url, token):
        self.url = url
        self.token = token

    @classmethod
    def on_pc(cls, app):
        link = urlsplit(app.request("POST", "/api/v1/link")["link"])
        url, pairing = f"http://{link.netloc}", {"code": link.fragment.removeprefix("code="), "name": "Edge"}
        return cls(url, http("POST", f"{url}/api/v1/pair", body=pairing)[1]["token"])

    @property
    def id(self):
        return self.call("GET", "me")[1]["device"]

    def call(self, method, path, body=None, headers=None):
        return http(method, f"{self.url}/api/v1/{path}", self.token, body, headers)

    def requests(self):
        keys = [each["key"] for each in self.call("GET", "conversations")[1]["conversations"]]
        return [each for key in keys for each in self.call("GET", f"conversations/{key}/requests")[1]["requests"]]

    def sees(self, count=1):
        eventually(lambda: len(self.requests()), count)
        return self.requests()

    def answer(self, request, behavior="allow", headers=None, **fields):
        """The status."""
        body = {"behavior": behavior, "digest": request["digest"]} | fields
        return self.call("POST", f"requests/{request['id']}/answer", body, headers)[0]

    def accept(self, phone_id):
        assert self.call("PUT", f"answering/phones/{phone_id}")[0] == 200
