"""A stand-in, on loopback, for the feed of genai-prices."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def table(**prices):
    """A feed in which OpenAI has these models, each with its prices as the feed writes them."""
    models = [{"id": name, "match": {"equals": name}, "prices": each} for name, each in prices.items()]
    provider = {"id": "openai", "name": "OpenAI", "api_pattern": "none", "model_match": {"starts_with": "gpt"}}
    return json.dumps([provider | {"models": models}]).encode()


def per_million(dollars):
    return {"input_mtok": dollars, "output_mtok": dollars}


class Feed:
    def __init__(self, tls=None):
        self.body = table(gptnew=per_million(7))
        self.status = 200
        self.missing_bytes = 0
        self.requests = []
        feed = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                feed.requests.append((self.path, dict(self.headers)))
                self.send_response_only(feed.status)
                self.send_header("Content-Length", str(len(feed.body) + feed.missing_bytes))
                self.end_headers()
                self.wfile.write(feed.body)

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.origin = f"{'https' if tls else 'http'}://127.0.0.1:{self._server.server_port}"
        self.url = f"{self.origin}/v1/prices"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self._server.shutdown()
        self._server.server_close()
