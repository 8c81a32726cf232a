"""A driver's phone, with the driver's page open on it."""

from support import Point, wait_until
from support.browser import expect
from support.gateway import sighting
from support.sign_ins import invite
from support.waiting import PATIENCE_S

# Headless Chromium has no screen to keep awake, and no motor. This notes what the page asks of them.
HARDWARE = """
window.hardware = { locks: [], vibrations: [], notes: 0 };
navigator.wakeLock.request = async () => {
    const lock = { released: false, release: async () => (lock.released = true) };
    hardware.locks.push(lock);
    return lock;
};
navigator.vibrate = (pattern) => hardware.vibrations.push(pattern);
const start = OscillatorNode.prototype.start;
OscillatorNode.prototype.start = function (at) { hardware.notes++; start.call(this, at); };
// Chromium's offline mode lapses for a moment as a page loads, and Playwright's routes do not hold either.
const send = fetch;
window.fetch = (...call) => (localStorage.tunnel ? Promise.reject(new TypeError("offline")) : send(...call));
"""


class DriverPhone:
    """DriverPhone(browser, stack.driver_app(place)).sign_in().go_on_duty()

    Its stack needs an OFFER_WINDOW_MS that a busy browser can meet, and a MAX_SPEED_KMH that lets a car leap.
    `faults` has the page's uncaught errors and its breaches of the CSP.
    """

    def __init__(self, browser, driver, **context_options):
        self.driver, self.faults = driver, []
        self.origin = driver.stack.endpoints["http"].rstrip("/")
        usual = {
            "viewport": {"width": 390, "height": 760},
            "is_mobile": True,
            "has_touch": True,
            "locale": "en-US",
            "timezone_id": "Asia/Kathmandu",
            "permissions": ["geolocation"],
            "geolocation": driver.position._asdict() | {"accuracy": 8},
        }
        self.context = browser.new_context(**usual | context_options)
        self.context.set_default_timeout(PATIENCE_S * 1000)
        self.context.add_init_script(HARDWARE)
        self.page = self.context.new_page()
        self.page.on("pageerror", lambda error: self.faults.append(error.stack))
        self.page.on("console", self._on_message)

    def _on_message(self, message):
        if "Content Security Policy" in message.text:
            self.faults.append(message.text)

    def close(self):
        self.context.close()

    def sign_in(self, link=None):
        """By this link, or else by a new one."""
        self.page.goto(link or invite(self.driver.stack, "driver", self.driver.id).url)
        self.page.locator(".signing-in button.primary").tap()
        expect(self.page.locator(".duty")).to_be_visible()
        return self

    def set_offline(self, is_offline):
        self.page.evaluate("(value) => (localStorage.tunnel = value)", "yes" if is_offline else "")
        self.context.set_offline(is_offline)

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def press(self, *names):
        """One after another, in the open sheet if there is one."""
        for name in names:
            sheet = self.page.get_by_role("dialog")
            (sheet if sheet.count() else self.page).get_by_role("button", name=name, exact=True).tap()

    def expect_heading(self, text):
        expect(self.page.get_by_role("heading", level=1)).to_have_text(text)

    def expect_notice(self, text):
        expect(self.page.get_by_role("alert").filter(has_text=text)).to_be_visible()

    def go_on_duty(self):
        """Returns once the car can be offered a ride."""
        self.press("Go on duty")
        self.expect_heading("Waiting for an offer")
        wait_until(lambda: (car := sighting(self.driver)) and car.available, "the car to be available")
        return self

    def accept(self):
        self.press("Accept")
        expect(self.button("Accept")).to_be_hidden()

    def move_to(self, place):
        """To a Point or a LatLng. It does not wait."""
        self.driver.position = Point.of(place)
        self.context.set_geolocation(self.driver.position._asdict() | {"accuracy": 8})

    def drive_to(self, place):
        """Returns once Flagfall has the car there."""
        self.move_to(place)
        there = self.driver.position
        wait_until(lambda: (car := sighting(self.driver)) and there.distance_m(car.location) < 2, "the car")

    def fetch(self, ride):
        self.drive_to(ride.pickup.location)
        self.press("I have arrived")
        expect(self.button("Start the trip")).to_be_visible()

    def start(self, pickup_code=None):
        self.press("Start the trip")
        if pickup_code:
            self.page.get_by_label("four-digit code").fill(pickup_code)
            self.press("Start the trip")

    def finish(self, ride):
        """Leaves the fare on the screen. "Done" clears it."""
        self.drive_to(ride.destination.location)
        self.press("Finish the trip")
        expect(self.button("Done")).to_be_visible()
