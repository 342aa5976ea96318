"""Hooks that wait, and the devices that answer them."""

import json
import os
import subprocess
from urllib.parse import urlsplit

from tests.support.app import HOOK, WAIT_S, eventually
from tests.support.payloads import claude
from tests.support.server import http

ATTENDED = {"CLAUDE_CODE_SESSION_ATTENDED": "1"}
# Exactly as long as a plan may be.
LONGEST_PLAN = ("# 계획\n\n" + "".join(f'{n}. 주문 표에 "열"을 추가합니다.\n' for n in range(1, 6000)))[:99_999] + "끝"


def request_for(command="make", **fields):
    return claude("PermissionRequest", **{"tool_name": "Bash", "tool_input": {"command": command}} | fields)


def question(text, *labels, multi=False, **fields):
    """One question, as Claude Code's tool takes it."""
    options = [{"label": label, "description": f"About {label}"} for label in labels]
    return {"question": text, "header": "Choice", "options": options, "multiSelect": multi} | fields


def questions_request(*questions, **fields):
    return request_for(tool_name="AskUserQuestion", tool_input={"questions": list(questions)} | fields)


def plan_request(plan="# Plan\n\n1. Add the column\n", **fields):
    tool_input = {"plan": plan, "planFilePath": "/home/dev/.claude/plans/calm-river.md"} | fields
    return request_for(tool_name="ExitPlanMode", tool_input=tool_input)


def edit_request(old, new, **fields):
    tool_input = {"file_path": "/code/shop/cart.py", "old_string": old, "new_string": new} | fields
    return request_for(tool_name="Edit", tool_input=tool_input)


def write_request(path, content):
    return request_for(tool_name="Write", tool_input={"file_path": str(path), "content": content})


def switch(app, **settings):
    app.request("PATCH", "/api/v1/settings", settings)


class WaitingHook:
    """The real hook, started as an interactive Claude Code starts it."""

    def __init__(self, agent, payload, program=(HOOK,)):
        pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
        self.process = subprocess.Popen([*program, "--forward-hook", agent], env=os.environ | ATTENDED, **pipes)
        with self.process.stdin:
            self.process.stdin.write(json.dumps(payload).encode())

    def is_waiting(self):
        return self.process.poll() is None

    def decision(self):
        """None for {}."""
        self.process.stdin = None  # It is closed already.
        printed = json.loads(self.process.communicate(timeout=WAIT_S)[0])
        assert self.process.returncode == 0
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
        return self._post_answer(request, behavior, headers, fields)[0]

    def refusal(self, request, behavior="allow", **fields):
        """The status, and the code if the answer was not taken."""
        status, document = self._post_answer(request, behavior, None, fields)
        return status, document.get("code")

    def _post_answer(self, request, behavior, headers, fields):
        body = {"behavior": behavior, "digest": request["digest"]} | fields
        return self.call("POST", f"requests/{request['id']}/answer", body, headers)

    def short_requests(self):
        return self.call("GET", "requests")[1]

    def accept(self, phone_id):
        assert self.call("PUT", f"answering/phones/{phone_id}")[0] == 200
