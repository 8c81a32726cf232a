"""A stand-in for Twilio's Messages resource, on loopback."""

import base64
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl

from support.waiting import wait_until

ACCOUNT, TOKEN, SENDER = "AC" + "0" * 32, "a token for the tests", "+15005550006"
UNREACHABLE = "+15005550001"  # As among Twilio's own test numbers.


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        form = dict(parse_qsl(self.rfile.read(int(self.headers["content-length"])).decode()))
        status, answer = self.server.carrier.take(self.path, self.headers["authorization"], form)
        body = json.dumps(answer).encode()
        self.send_response(status)
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class Carrier:
    """`forms` has every request that was well made. The next `failures` get a 503."""

    def __init__(self):
        self.forms, self.failures = [], 0
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.carrier = self
        threading.Thread(target=self._server.serve_forever, daemon=True).start()
        self.settings = {
            "SMS_URL": f"http://127.0.0.1:{self._server.server_port}",
            "SMS_ACCOUNT": ACCOUNT,
            "SMS_TOKEN": TOKEN,
            "SMS_FROM": SENDER,
        }

    def take(self, path, authorization, form):
        if path != f"/2010-04-01/Accounts/{ACCOUNT}/Messages.json":
            return 404, {"code": 20404}
        if authorization != "Basic " + base64.b64encode(f"{ACCOUNT}:{TOKEN}".encode()).decode():
            return 401, {"code": 20003}
        if form["From"] != SENDER or not 1 <= int(form["ValidityPeriod"]) <= 36_000:
            return 400, {"code": 21606}
        if self.failures:
            self.failures -= 1
            return 503, {"code": 20503}
        self.forms.append(form)
        if form["To"] == UNREACHABLE or not re.fullmatch(r"\+\d+", form["To"]):
            return 400, {"code": 21211, "message": f"The 'To' number {form['To']} is not valid"}
        return 201, {"sid": "SM" + "0" * 32, "status": "queued"}

    def texts_to(self, phone):
        return [form["Body"] for form in self.forms if form["To"] == phone]

    def await_text(self, phone, words):
        return wait_until(lambda: [text for text in self.texts_to(phone) if words in text], words)[0]

    def close(self):
        self._server.shutdown()
        self._server.server_close()
