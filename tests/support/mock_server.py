"""An OpenAI-compatible server on loopback, whose replies and faults a test scripts."""

import base64
import email
import io
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from PIL import Image


def completion(text, finish_reason="stop", top=None, **message):
    logprobs = top and {
        "content": [{"token": text, "logprob": 0, "top_logprobs": [{"token": t, "logprob": p} for t, p in top.items()]}]
    }
    return {
        "choices": [{"message": {"content": text, **message}, "finish_reason": finish_reason, "logprobs": logprobs}]
    }


def prompt_of(body):
    content = body["messages"][0]["content"]
    return content if isinstance(content, str) else content[-1]["text"]


def images_of(body):
    urls = [part["image_url"]["url"] for part in body["messages"][0]["content"][:-1]]
    return [Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2]))) for url in urls]


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    wbufsize = -1
    disable_nagle_algorithm = True

    def do_POST(self):
        server, body = self.server, self._body()
        with server.lock:
            server.requests.append(body)
            server.keys.add(self.headers["Authorization"])
            server.busy += 1
            server.most_busy = max(server.most_busy, server.busy)
        reply = server.respond(body)
        with server.lock:
            server.busy -= 1
        if reply is None:
            self.close_connection = True
            return
        status, content, headers = (*reply, {})[:3] if isinstance(reply, tuple) else (200, reply, {})
        content = json.dumps(completion(content) if isinstance(content, str) and status == 200 else content).encode()
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(content), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    def _body(self):
        """A form's files are images, under `files`."""
        kind, content = self.headers["Content-Type"], self.rfile.read(int(self.headers["Content-Length"]))
        if kind == "application/json":
            return json.loads(content)
        body = {"path": self.path, "files": []}
        for part in email.message_from_bytes(f"Content-Type: {kind}\r\n\r\n".encode() + content).get_payload():
            name, value = part.get_param("name", header="Content-Disposition"), part.get_payload(decode=True)
            if part.get_filename():
                body["files"].append((name, Image.open(io.BytesIO(value))))
            else:
                body[name] = value.decode()
        return body

    def log_message(self, *_):
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 128

    def handle_error(self, *_):
        pass  # a client that was killed


@contextmanager
def serving(respond):
    """`respond(body)` gives a text, a body, (status, body[, headers]), or None to drop the connection."""
    server = _Server(("127.0.0.1", 0), _Handler)
    server.respond, server.requests, server.keys, server.lock = respond, [], set(), threading.Lock()
    server.busy = server.most_busy = 0
    server.url = f"http://127.0.0.1:{server.server_port}/v1"
    server.model = f"mock@{server.url},backoff=0"
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    try:
        yield server
    finally:
        server.shutdown()
        server.server_close()
