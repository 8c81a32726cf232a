"""What the tests of several pages do."""

import json
import threading
from zoneinfo import ZoneInfo

ZONE = ZoneInfo("America/New_York")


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
