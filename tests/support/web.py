"""A stand-in HTTP server on loopback, which records requests and answers as it is told."""

import collections
import contextlib
import http.server
import json
import threading
from dataclasses import dataclass
from email.message import Message

HANG = "read the request and never answer"
DROP = "read the request and close the connection"


@dataclass
class Request:
    method: str
    path: str
    headers: Message
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


@dataclass
class Reply:
    status: int = 200
    body: str | dict = "ok"
    headers: dict | None = None


class WebServer(http.server.ThreadingHTTPServer):
    """Keeps every request in `requests`. With a support.smtp.Certificate it speaks TLS."""

    def __init__(self, certificate=None, port=0):
        super().__init__(("127.0.0.1", port), _Handler)
        if certificate:
            self.socket = certificate.context().wrap_socket(self.socket, server_side=True)
        self.port = self.server_address[1]
        self.url = f"{'https' if certificate else 'http'}://127.0.0.1:{self.port}"
        self.requests = []
        self.default = Reply()
        self.replies = collections.deque()
        self.closing = threading.Event()

    def script(self, *replies):
        """Queues the next answers, after which `default` is given.

        Each is a Reply, HANG, DROP, or a function of the Request that returns one or None.
        """
        self.replies.extend(replies)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()


class Handler(http.server.BaseHTTPRequestHandler):
    """What the stand-ins share. The server sets its event `closing` to end a HANG."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with contextlib.suppress(OSError):
            super().handle()

    def give(self, reply):
        if reply == HANG:
            self.server.closing.wait()
        if reply in (HANG, DROP):
            self.close_connection = True
            return
        content = reply.body if isinstance(reply.body, str | bytes) else json.dumps(reply.body)
        content = content.encode() if isinstance(content, str) else content
        self.send_response(reply.status)
        for name, value in {"Content-Length": len(content), **(reply.headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


class _Handler(Handler):
    def answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(self.command, self.path, self.headers, body)
        self.server.requests.append(request)
        reply = self.server.replies.popleft() if self.server.replies else self.server.default
        if callable(reply):
            reply = reply(request) or Reply()
        self.give(reply)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = answer
