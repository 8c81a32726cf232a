"""The console, in headless Chromium. CHROMIUM names the browser, if it is not on PATH."""

import contextlib
import os
import re
import shutil
import sys

from support.programs import BUILD
from support.waiting import PATIENCE_S

sys.path.append(str(BUILD / "deps/browser"))
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=PATIENCE_S * 1000)

# The shell is the same engine without the browser's own windows, which cost CPU even when none is shown.
CHROMIUM = os.environ.get("CHROMIUM") or shutil.which("chromium-headless-shell") or "chromium"
# Whatever a page or Chromium itself asks for, it can reach nothing but this machine.
ONLY_LOOPBACK = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server"]

# The red, green, blue and alpha of the cars' canvas, at a point of the window.
DOT_COLOR = """(canvas, {x, y}) => {
    const {left, top} = canvas.getBoundingClientRect();
    return [...canvas.getContext("2d").getImageData(x - left, y - top, 1, 1).data];
}"""
SHAPES_BY_COLOR = {
    "#0f9d68": "free",
    "#1f6fe5": "on the way",
    "#4a2a86": "carrying",
    "#6b7482": "paused",
    "#ffffff": "stale",
    "#f5b82e": "waiting",
}


@contextlib.contextmanager
def chromium():
    path = shutil.which(CHROMIUM)
    if not path:
        raise FileNotFoundError(f"{CHROMIUM} is not on PATH. Install Chromium, or give its path in CHROMIUM")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=["--disable-gpu", *ONLY_LOOPBACK])
        with contextlib.closing(browser):
            yield browser


class Console:
    """One tab, with storage of its own. `faults` has its uncaught errors and its breaches of the CSP."""

    def __init__(self, browser, stack, width=1280, height=800):
        self.origin = stack.endpoints["http"].rstrip("/")
        self.requests, self.faults = [], []
        # Gliding cars would take CPU from the tests that run beside this one.
        self._context = browser.new_context(
            viewport={"width": width, "height": height},
            locale="en-US",
            reduced_motion="reduce",
            timezone_id="Asia/Kathmandu",  # No fleet's here, so that a time in the browser's zone shows.
        )
        self._context.set_default_timeout(PATIENCE_S * 1000)
        self._context.on("request", lambda request: self.requests.append(request.url))
        self.page = self._context.new_page()
        self.page.on("pageerror", lambda error: self.faults.append(error.stack or error.message))
        self.page.on("console", self._on_message)

    def _on_message(self, message):
        if "Content Security Policy" in message.text:
            self.faults.append(message.text)

    def close(self):
        self._context.close()

    def visit(self, fragment=""):
        self.page.goto(f"{self.origin}/console/#{fragment}")

    def sign_in(self, token):
        self.visit(f"token={token}")
        expect(self.button("Sign out")).to_be_visible()

    def open_ride(self, ride):
        self.visit(f"/rides/{ride.ride_id}")
        expect(self.page.get_by_text(ride.ride_id)).to_be_visible()

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def link(self, name):
        return self.page.get_by_role("link", name=name, exact=True)

    def field(self, label):
        return self.page.get_by_role("textbox", name=label, exact=True)

    def region(self, name):
        return self.page.get_by_role("region", name=name, exact=True)

    def group(self, name):
        return self.page.get_by_role("group", name=name, exact=True)

    def alert(self, text):
        return self.page.get_by_role("alert").filter(has_text=text)

    def type_trip(self, pickup, destination):
        """Goes to the desk and fills in both ends, which also takes the map to them."""
        self.link("Desk").click()
        self.type_place("Pickup", pickup)
        self.type_place("Destination", destination)

    def address(self, name):
        return self.group(name).get_by_role("combobox")

    def type_place(self, name, point):
        self.address(name).fill(f"{point.latitude:.6f}, {point.longitude:.6f}")
        self.address(name).press("Enter")

    def more_options(self):
        self.page.get_by_text("More options").click()

    def open_booked(self):
        """Goes to what the desk has just booked, and returns its id."""
        self.group("Just booked").get_by_role("link").first.click()
        self.page.wait_for_url(re.compile("#/(rides|series)/"))
        return self.page.url.rsplit("/", 1)[1]

    def pin(self, end):
        """Where its middle is in the window."""
        box = self.region("Map").get_by_title(end).bounding_box()
        return {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}

    def shape_at(self, spot):
        """What the map has drawn there, or None."""
        *color, alpha = self.page.locator("canvas.dots").evaluate(DOT_COLOR, spot)
        return SHAPES_BY_COLOR.get(f"#{bytes(color).hex()}") if alpha == 255 else None

    @contextlib.contextmanager
    def losing_one_answer(self, path):
        """The call takes effect, and the page never hears so."""

        def lose(route):
            route.fetch()
            route.abort()

        self.page.route(f"**{path}", lose, times=1)
        yield
        expect(self.alert("did not answer")).to_be_visible()
