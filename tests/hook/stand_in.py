"""A small collector on a real socket, which can also be made to misbehave."""

import http.server
import threading

from tray_monitor.hook.endpoint import HOOK_PATH, Endpoint
from tray_monitor.hook.envelope import MAX_ENVELOPE_BYTES, parse_envelope


def http_reply(body, status="200 OK"):
    return f"HTTP/1.1 {status}\r\nContent-Length: {len(body)}\r\n\r\n".encode() + body


class _Handler(http.server.BaseHTTPRequestHandler):
    def handle(self):
        self.server.connections += 1
        self.server.on_connection(self)

    def serve(self):
        super().handle()

    def do_POST(self):
        collector = self.server
        body = self.rfile.read(int(self.headers["Content-Length"]))
        assert len(body) <= MAX_ENVELOPE_BYTES
        assert self.path == HOOK_PATH
        assert self.headers["Host"] == f"127.0.0.1:{collector.endpoint.port}"
        assert self.headers["Authorization"] == f"Bearer {collector.endpoint.token}"
        collector.requests.append(self.requestline.encode() + self.headers.as_bytes() + body)
        collector.envelopes.append(parse_envelope(body))
        collector.answer(self.connection)


class StandInCollector(http.server.ThreadingHTTPServer):
    """Replace `answer` to change the reply, or `on_connection` to act before the request is read."""

    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.endpoint = Endpoint(self.server_port)
        self.connections = 0
        self.requests = []
        self.envelopes = []
        self.stopped = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()

    def on_connection(self, handler):
        handler.serve()

    def answer(self, connection):
        connection.sendall(http_reply(self.endpoint.stored_reply))

    def hang(self, _):
        self.stopped.wait()

    def stop(self):
        self.stopped.set()
        self.shutdown()
        self.server_close()
