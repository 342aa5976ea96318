"""Stands between a machine and the server: notes what is sent, and can misbehave."""

import threading
import time
from contextlib import suppress
from http.client import HTTPConnection, HTTPException
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit


class Relay(ThreadingHTTPServer):
    """`fault(body)` gives None, "lose request", "lose answer", or a status with its headers, for each batch."""

    def __init__(self, port):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.upstream_port = port
        self.fault = lambda body: None
        self.batches = []  # (monotonic time, body)
        self.targets = []
        self.block_on_close = False
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def relay(self):
        body, fault = self.rfile.read(int(self.headers.get("Content-Length", 0))), None
        self.server.targets.append(self.path)
        if self.path.endswith("/sync"):
            self.server.batches.append((time.monotonic(), body))
            fault = self.server.fault(body)
        with suppress(OSError, HTTPException):
            if isinstance(fault, tuple):
                self.answer(*fault)
            elif fault != "lose request":
                self.pass_on(body, lose_answer=fault == "lose answer")

    do_GET = do_POST = do_DELETE = relay

    def answer(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def pass_on(self, body, lose_answer):
        upstream = HTTPConnection("127.0.0.1", self.server.upstream_port)
        try:
            upstream.request(self.command, urlsplit(self.path).path, body, dict(self.headers))
            response = upstream.getresponse()
            if not lose_answer:
                self.answer(response.status, {"Content-Type": response.getheader("Content-Type")})
                while chunk := response.read1():
                    self.wfile.write(chunk)
        finally:
            upstream.close()
