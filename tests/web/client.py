"""HTTP as a page or a stranger sends it: any token, any headers."""

import json
from http.client import HTTPConnection
from typing import Any, NamedTuple
from urllib.parse import urlsplit


class Answer(NamedTuple):
    status: int
    headers: Any
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class Page:
    def __init__(self, link):
        parts = urlsplit(link)
        self.port, self.code, self.token = parts.port, parts.fragment.removeprefix("code="), None

    def sign_in(self, name="test", **headers):
        """As a script, unless the name or the headers are a browser's."""
        self.token = self.send("POST", "/api/v1/pair", {"code": self.code, "name": name}, **headers).json["token"]
        return self

    def open(self, method, path, body=None, **headers):
        connection = HTTPConnection("127.0.0.1", self.port, timeout=30)
        headers = ({"Authorization": f"Bearer {self.token}"} if self.token else {}) | {"Connection": "close"} | headers
        connection.request(method, path, None if body is None else json.dumps(body), headers)
        return connection.getresponse()

    def send(self, method, path, body=None, **headers):
        with self.open(method, path, body, **headers) as response:
            return Answer(response.status, response.headers, response.read())

    def api(self, method, path, body=None):
        answer = self.send(method, f"/api/v1/{path}", body)
        assert answer.status == 200, answer.body
        return answer.json


def next_event(stream):
    lines = [stream.readline() for _ in range(3)]
    assert (lines[0], lines[2]) == (b"event: now\n", b"\n")
    return json.loads(lines[1].removeprefix(b"data: "))
