"""What the tests of several pages do."""

import json
import threading
from zoneinfo import ZoneInfo

from support.programs import ROOT

ZONE = ZoneInfo("America/New_York")
AXE = ROOT / "console/node_modules/axe-core/axe.min.js"
VIOLATIONS = """async () => {
    const runOnly = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa"];
    const { violations } = await axe.run({ runOnly, resultTypes: ["violations"] });
    return violations.flatMap(({ id, nodes }) => nodes.map((node) => [id, node.html, node.failureSummary]));
}"""


def assert_accessible(page):
    """By axe-core's checks for WCAG 2.1 AA."""
    if not page.evaluate("'axe' in window"):
        page.evaluate(AXE.read_text())
    violations = page.evaluate(VIOLATIONS)
    assert violations == [], violations


def markup(label):
    """Text that would leave an element behind, if anything took it for HTML."""
    return f"<img src=planted onerror=alert(1)>{label}</b>&amp;\"'"


def write_tariff(file, currency):
    file.write_text(json.dumps({"currency": currency, "vehicle_types": {"standard": {"base": 12345}}}))


def accepted_ride(stack, place, driver=None, **request_fields):
    rider, driver = stack.rider(), driver or stack.driver(place)
    rider.request(rider.quote(place, place.moved(north_m=900)), **request_fields)
    return driver, driver.accept(driver.await_offer())


def click_while_accepting(control, driver, clicks=1):
    """The offer is open for only 3 s, so it is answered while the browser is still busy."""
    answering = threading.Thread(target=lambda: driver.accept(driver.await_offer()))
    answering.start()
    control.click(click_count=clicks)
    answering.join()


def refund(console, amount):
    console.page.get_by_label("Amount").fill(amount)
    console.button("Refund").click()


def listed_for_attention(console, ride):
    return console.region("Needs attention").locator(f"a[href$='{ride.ride_id}']")
