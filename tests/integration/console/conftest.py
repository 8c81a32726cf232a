"""The browser, and the stacks that it visits."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from console.steps import ZONE, markup, write_tariff
from support.browser import Console, chromium
from support.starter import stack_starter
from support.stripe import Stripe

start_package_stack = pytest.fixture(stack_starter, scope="package", name="start_package_stack")


@pytest.fixture(scope="package")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture(scope="package")
def world(start_package_stack):
    """Not the shared one, where another file's alarm would move the page and the map under a click."""
    return start_package_stack(TIME_ZONE=ZONE.key)


@pytest.fixture
def open_console(browser):
    """open_console(stack) is signed in as `.operator`. A test fails if its page had a fault."""
    consoles = []

    def open_one(stack, *, signed_in=True, operator=None, role="operator"):
        consoles.append(console := Console(browser, stack))
        console.operator = stack.user(role, operator)
        if signed_in:
            console.sign_in(console.operator.token)
        return console

    yield open_one
    for console in consoles:
        console.close()
    assert [fault for console in consoles for fault in console.faults] == []


class TileHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.paths.append(self.path)
        self.send_response(200)
        self.send_header("content-type", "image/svg+xml")
        self.end_headers()
        self.wfile.write(b'<svg xmlns="http://www.w3.org/2000/svg" width="256" height="256"/>')

    def log_message(self, *_):
        pass


@pytest.fixture(scope="package")
def office(start_package_stack, tmp_path_factory):
    """A stack for what needs other settings: a tile server, cards, yen, and little patience with a car."""
    tiles, stripe = ThreadingHTTPServer(("127.0.0.1", 0), TileHandler), Stripe()
    tiles.paths = []
    threading.Thread(target=tiles.serve_forever, daemon=True).start()
    write_tariff(tariff := tmp_path_factory.mktemp("tariff") / "tariff.json", "JPY")
    stack = start_package_stack(
        TARIFF_FILE=tariff,
        MAP_TILE_URL=f"http://127.0.0.1:{tiles.server_port}/{{z}}/{{x}}/{{y}}.svg",
        MAP_TILE_ATTRIBUTION=markup("credit"),
        NOT_MOVING_MS=3000,
        **stripe.settings,
    )
    yield SimpleNamespace(stack=stack, tile_paths=tiles.paths, tariff=tariff)
    tiles.shutdown()
    tiles.server_close()
    stripe.close()
