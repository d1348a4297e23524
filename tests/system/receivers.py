"""Stand-ins for the services that alerts go to. Each enforces the real one's documented rules."""
import hashlib
import hmac
import json
import re
import ssl
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import jsonschema

from places import ROOT, wait_for

SECRET = "0123456789abcdef0123456789abcdef"


def check_webhook(body, raw, headers):
    jsonschema.validate(body, json.loads((ROOT / "schema/webhook.json").read_text()))


def check_signed_webhook(body, raw, headers):
    check_webhook(body, raw, headers)
    digest = hmac.new(SECRET.encode(), raw, hashlib.sha256).hexdigest()
    assert headers["X-Fabwatch-Signature"] == f"sha256={digest}"


def check_slack(body, raw, headers):
    assert 0 < len(body["text"]) <= 4000 and len(body["blocks"]) <= 50
    for block in body["blocks"]:
        text = block["text"]
        assert 0 < len(text["text"]) <= {"header": 150, "section": 3000}[block["type"]]
        assert text["type"] in (["plain_text"] if block["type"] == "header"
                                else ["plain_text", "mrkdwn"])
    assert not re.search(r"<[!@#]", raw.decode())


def check_pagerduty(body, raw, headers):
    assert len(raw) <= 512 * 1024 and body["routing_key"] == SECRET
    assert 0 < len(body["dedup_key"]) <= 255
    assert body["event_action"] in ("trigger", "acknowledge", "resolve")
    if body["event_action"] == "trigger":
        payload = body["payload"]
        assert 0 < len(payload["summary"]) <= 1024 and payload["source"]
        assert payload["severity"] in ("critical", "error", "warning", "info")


class Receiver:
    """Set `status` to an HTTP status, "hang" or "junk". Only accepted bodies are kept."""

    def __init__(self, check=check_webhook, status=200, min_gap=0, tls=None):
        self.status, self.bodies, self.attempts, self.violations = status, [], 0, []
        self.closing = threading.Event()
        self.last_at = 0
        receiver = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                raw = self.rfile.read(int(self.headers["Content-Length"]))
                status = receiver.status
                receiver.attempts += 1
                if status == "hang":
                    receiver.closing.wait()
                elif status == "junk":
                    self.wfile.write(b"\x00\xff junk\r\n\r\n")
                else:
                    self.answer(receiver.take(check, raw, self.headers, min_gap, status))

            def answer(self, status):
                self.send_response(status)
                self.send_header("Location", f"{receiver.url}/elsewhere")
                self.send_header("Content-Length", "0")
                self.end_headers()

            def do_GET(self):
                receiver.violations.append("a redirect was followed")

            def log_message(self, *arguments):
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        if tls:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(*tls)
            self.server.socket = context.wrap_socket(self.server.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server.server_port}"
        threading.Thread(target=self.server.serve_forever, args=[0.02], daemon=True).start()

    def take(self, check, raw, headers, min_gap, status):
        try:
            assert headers["Content-Type"] == "application/json"
            assert time.monotonic() - self.last_at >= min_gap, "over the rate limit"
            check(json.loads(raw), raw, headers)
        except Exception as problem:
            self.violations.append(repr(problem))
            return 400
        self.last_at = time.monotonic()
        if status < 300:
            self.bodies.append(json.loads(raw))
        return status

    def wait_for_bodies(self, count):
        wait_for(lambda: len(self.bodies) >= count or self.violations, f"{count} bodies")
        assert not self.violations
        return self.bodies

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.closing.set()
        self.server.shutdown()
        self.server.server_close()
        assert not self.violations
