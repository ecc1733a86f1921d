"""A proxy in front of the tests' S3 server that can respond with HTTP 503 or truncate a response body."""

import contextlib
import os
import threading
import time
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit


class S3Proxy(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _ProxyHandler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.upstream = urlsplit(os.environ["AWS_ENDPOINT_URL"]).netloc
        self.outage_end_time = 0
        self.refused_count = 0
        self.remaining_truncation_count = 0

    def start_outage(self, seconds):
        self.outage_end_time = time.monotonic() + seconds

    def handle_error(self, *_):
        """Ignore errors, because killed clients leave broken connections."""


class _ProxyHandler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def forward_request(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if time.monotonic() < self.server.outage_end_time:
            self.server.refused_count += 1
            return self.send_reply(503, {}, b"<Error><Code>SlowDown</Code></Error>")
        with contextlib.closing(HTTPConnection(self.server.upstream)) as connection:
            headers = {name: value for name, value in self.headers.items() if name != "Expect"}
            connection.request(self.command, self.path, body, headers)
            response = connection.getresponse()
            self.send_reply(response.status, dict(response.getheaders()), response.read())

    do_GET = do_PUT = do_DELETE = forward_request

    def send_reply(self, status, headers, body):
        self.send_response_only(status)
        for name, value in (headers | {"Content-Length": str(len(body)), "Connection": "close"}).items():
            self.send_header(name, value)
        self.end_headers()
        if self.command == "GET" and self.server.remaining_truncation_count:
            self.server.remaining_truncation_count -= 1
            body = body[:-1]
        self.wfile.write(body)


@contextlib.contextmanager
def serve_s3_proxy():
    with S3Proxy() as proxy:
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        try:
            yield proxy
        finally:
            proxy.shutdown()
