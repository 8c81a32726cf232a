"""A local stand-in for Stripe. It checks each request, keeps idempotency keys as Stripe does, and has faults.

A card whose id ends in "declined", "stolen", "authenticate", "processing" or "unrefundable" acts that way,
and so does an account that ends in "closed". One that ends in "link" was saved through Link.
"""

import contextlib
import json
import re
import threading
import time
import uuid
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qsl

KEY = "sk_test_local"
ID = "[A-Za-z0-9_]+"
UUID = "[0-9a-f-]{36}"
SHARED = {
    "amount": "[1-9][0-9]{0,7}",
    "metadata[flagfall_ride_id]": UUID,
    "metadata[flagfall_step]": "[0-9]+",
}
PARAMETERS = {
    "payment_intents": SHARED
    | {
        "currency": "[a-z]{3}",
        "customer": f"cus_{ID}",
        "payment_method": f"pm_{ID}",
        "allowed_payment_method_types[0]": "card",
        "allowed_payment_method_types[1]": "link",
        "transfer_group": UUID,
        "off_session": "true",
        "confirm": "true",
        "capture_method": "automatic",
    },
    "transfers": SHARED
    | {"currency": "[a-z]{3}", "destination": f"acct_{ID}", "source_transaction": f"(ch|py)_{ID}"},
    "refunds": SHARED | {"charge": f"(ch|py)_{ID}"},
}
DECLINES = {
    "declined": {"code": "card_declined", "decline_code": "insufficient_funds"},
    "stolen": {"code": "card_declined", "decline_code": "stolen_card"},
    "authenticate": {"code": "authentication_required"},
}


def error(status, code=None, type="invalid_request_error", **more):
    return status, {"error": {"type": type, "code": code, "message": "As Stripe might put it."} | more}


CONFLICT = error(409, "idempotency_key_in_use", "idempotency_error")
RATE_LIMITED = error(429, "rate_limit")
BAD_KEY = error(401)
UNKNOWN_CUSTOMER = error(400, "resource_missing")
SERVER_ERROR = error(500, type="api_error")


class Call(NamedTuple):
    """A POST. A fault returns the answer to send, or None to close the connection without one."""

    stripe: "Stripe"
    path: str
    key: str
    body: str
    number: int  # Of the tries with this key, from 1.
    await_hang_up: object

    @property
    def ride_id(self):
        return dict(parse_qsl(self.body))["metadata[flagfall_ride_id]"]

    def act(self):
        return self.stripe.act_once(self)


def act_and_time_out(call):
    call.act()
    call.await_hang_up()


class Stripe:
    def __init__(self):
        self.fault = Call.act
        self.complaints = []
        self.calls = defaultdict(list)  # By ride.
        self._tries = defaultdict(int)
        self._answers = {}
        self._objects = {}
        self._by_ride = defaultdict(list)
        self._lock = threading.Lock()
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.stripe = self
        threading.Thread(target=self._server.serve_forever, daemon=True).start()

    @property
    def settings(self):
        return {"STRIPE_SECRET_KEY": KEY, "STRIPE_URL": f"http://127.0.0.1:{self._server.server_port}"}

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def made(self, ride):
        """(object, amount) for each thing that moved money for the ride, in order."""
        things = self._by_ride[ride.ride_id]
        return [(it["object"], it["amount"]) for it in things if it.get("status", "succeeded") == "succeeded"]

    def movements(self):
        """(ride id, Stripe's id, amount) for the same, of every ride. A charge goes by the charge's id."""
        for ride_id, things in self._by_ride.items():
            for it in things:
                if it.get("status", "succeeded") == "succeeded":
                    yield ride_id, it.get("latest_charge", it["id"]), it["amount"]

    def forget(self):
        """All that it has been asked, so that a long run does not grow."""
        with self._lock:
            for kept in (
                self.complaints,
                self.calls,
                self._tries,
                self._answers,
                self._objects,
                self._by_ride,
            ):
                kept.clear()

    def charge_id(self, ride):
        return self._by_ride[ride.ride_id][0]["latest_charge"]

    def finish_processing(self, ride):
        self._by_ride[ride.ride_id][0]["status"] = "succeeded"

    def forget_keys(self):
        """As Stripe does after a day."""
        self._answers.clear()
        self.calls.clear()

    def post(self, path, key, body, await_hang_up):
        given, patterns = dict(parse_qsl(body)), PARAMETERS.get(path, {})
        patterns = patterns | {name: UUID for name in given if name == "metadata[flagfall_charge_id]"}
        if not 0 < len(key) <= 255 or given.keys() != patterns.keys():
            return self.complain(f"wrong key or parameters: {path} {key} {body}")
        if wrong := [name for name in given if not re.fullmatch(patterns[name], given[name])]:
            return self.complain(f"wrong {wrong}: {body}")
        with self._lock:
            self._tries[key] += 1
            call = Call(self, path, key, body, self._tries[key], await_hang_up)
            earlier = self.calls[call.ride_id]
            if any(other.key == key and (other.path, other.body) != (path, body) for other in earlier):
                return self.complain(f"{key} came with another request")
            earlier.append(call)
        return self.fault(call)

    def _list(self, kind, query):
        """Newest first, and two at a time, so that there are pages."""
        made = [
            it
            for name, it in reversed(self._objects.items())
            if (it["id"], f"{it['object']}s") == (name, kind)
        ]
        things = [it for it in made if it["created"] >= int(query["created[gte]"])]
        if after := query.get("starting_after"):
            things = things[things.index(self._objects[after]) + 1 :]
        return 200, {"object": "list", "data": things[:2], "has_more": len(things) > 2}

    def get(self, path):
        if "?" in path:
            kind, query = path.split("?")
            return self._list(kind, dict(parse_qsl(query)))
        kind, _, name = path.partition("/")
        found = self._objects.get(name)
        return (200, found) if found and f"{found['object']}s" == kind else self.complain(f"no {path}")

    def complain(self, text):
        self.complaints.append(text)
        return error(400)

    def act_once(self, call):
        with self._lock:
            if call.key not in self._answers:
                given = dict(parse_qsl(call.body))
                answer = getattr(self, f"_{call.path}")(call.ride_id, int(given["amount"]), given)
                self._answers[call.key] = json.loads(json.dumps(answer))
                return answer
            return *self._answers[call.key], ("idempotent-replayed", "true")

    def _make(self, ride_id, kind, prefix, amount, given, **more):
        made = {"id": f"{prefix}_{uuid.uuid4().hex}", "object": kind, "amount": amount} | more
        made["metadata"] = {
            name[9:-1]: value for name, value in given.items() if name.startswith("metadata[")
        }
        made["currency"] = given.get("currency") or self._objects[given["charge"]]["currency"]
        made["created"] = int(time.time())
        self._objects[made["id"]] = made
        self._by_ride[ride_id].append(made)
        return made

    def _payment_intents(self, ride_id, amount, given):
        card = given["payment_method"]
        intent = self._make(ride_id, "payment_intent", "pi", amount, given, card=card)
        if why := DECLINES.get(card.rpartition("_")[2]):
            intent["status"] = "requires_payment_method"
            return error(402, type="card_error", payment_intent=intent, **why)
        intent["status"] = "processing" if card.endswith("processing") else "succeeded"
        intent["latest_charge"] = f"{'py' if card.endswith('link') else 'ch'}_{uuid.uuid4().hex}"
        self._objects[intent["latest_charge"]] = intent
        return 200, intent

    def _left_of(self, ride_id, charge_id, kind):
        charge = self._objects.get(charge_id, {})
        if charge not in self._by_ride[ride_id] or charge["status"] != "succeeded":
            return 0
        source = "charge" if kind == "refund" else "source_transaction"
        same = [it for it in self._by_ride[ride_id] if (it["object"], it.get(source)) == (kind, charge_id)]
        return charge["amount"] - sum(it["amount"] for it in same if it.get("status") != "failed")

    def _transfers(self, ride_id, amount, given):
        charge_id = given["source_transaction"]
        if amount > self._left_of(ride_id, charge_id, "transfer"):
            return self.complain(f"a transfer is more than its source: {given}")
        if given["destination"].endswith("closed"):
            return error(400, "insufficient_capabilities_for_transfer")
        return 200, self._make(ride_id, "transfer", "tr", amount, given, source_transaction=charge_id)

    def _refunds(self, ride_id, amount, given):
        charge_id = given["charge"]
        if amount > self._left_of(ride_id, charge_id, "refund"):
            return self.complain(f"a refund is more than its charge: {given}")
        fails = self._objects[charge_id]["card"].endswith("unrefundable")
        outcome = {"status": "failed", "failure_reason": "declined"} if fails else {"status": "succeeded"}
        return 200, self._make(ride_id, "refund", "re", amount, given, charge=charge_id, **outcome)


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    timeout = 150

    def handle(self):
        with contextlib.suppress(ConnectionError):  # The tests kill the client.
            super().handle()

    def do_GET(self):
        self._answer(self.server.stripe.get)

    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"])).decode()
        key = self.headers.get("idempotency-key", "")
        if self.headers["content-type"] != "application/x-www-form-urlencoded":
            self.server.stripe.complain("the body is not a form")
        self._answer(lambda path: self.server.stripe.post(path, key, body, self._await_hang_up))

    def _await_hang_up(self):
        self.rfile.read(1)

    def _answer(self, handle):
        if self.headers["authorization"] != f"Bearer {KEY}" or not self.headers["stripe-version"]:
            self.server.stripe.complain("no secret key, or no version")
        answer = handle(self.path.removeprefix("/v1/"))
        if answer is None:
            self.close_connection = True
            return
        text = json.dumps(answer[1]).encode()
        self.send_response(answer[0])
        for header in (("content-length", str(len(text))), *answer[2:]):
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(text)

    def log_message(self, *_):
        pass
