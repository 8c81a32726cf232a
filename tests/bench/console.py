"""How smooth the desk is with a small fleet and with a large one, in headless Chromium.

Every car is in view and moving, and a tenth of them have a ride. docs/fleet/performance.md has the method.
"""

import math
import statistics
import time
from itertools import pairwise

from harness.figures import Target, arguments, percentile, progress, report
from harness.rides import city, durable_stack, manhattan, road_places
from harness.traffic import Traffic
from support.browser import Console, chromium

FRAME_S = 1 / 60
DRAG_S = 2
BOOKING_S = 5
TARGETS = [
    Target("cars_in_view_small", at_most=100),
    Target("share_of_fleet_in_view", at_least=0.95),
    Target("frame_p50_ratio", at_most=1.1),
    # Frames come in steps of a sixtieth of a second, so this allows one to be dropped.
    Target("frame_p95_ratio", at_most=2.1),
    Target("frame_p95_ms_large", at_most=34),
    Target("refresh_ms_large", at_most=100),
]

# The small fleet is the large one, with the page asking for less of it. So the two can take turns in one tab,
# with the same roads on screen and the same load on the machine.
CAP_ANSWERS = """{
    const fetchWhole = fetch;
    const cap = (url) => url.replace("limit=10000", "limit=100").replace("pageSize=500", "pageSize=10");
    window.fetch = (url, init) => fetchWhole(window.fleetSize === "small" ? cap(url) : url, init);
}"""
RECORD_FRAMES = """() => {
    const times = (window.frameTimes = []);
    const record = (time) => times === window.frameTimes && times.push(time) && requestAnimationFrame(record);
    requestAnimationFrame(record);
}"""
TAKE_FRAMES = "() => { const times = window.frameTimes; window.frameTimes = null; return times; }"


def frames_while_dragging_ms(page, seconds):
    """Drags the map round a circle, letting go after each turn, which redraws it."""
    box = page.get_by_role("region", name="Map").bounding_box()
    x, y, steps = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2, round(DRAG_S / FRAME_S)
    page.evaluate(RECORD_FRAMES)
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        page.mouse.move(x, y)
        page.mouse.down()
        for step in range(1, steps + 1):
            # Slower towards the end, so that the map is not thrown.
            angle = math.tau * math.sin(step / steps * math.pi / 2)
            page.mouse.move(x + 100 * math.sin(angle), y + 100 * (1 - math.cos(angle)))
        page.mouse.up()
    return [later - earlier for earlier, later in pairwise(page.evaluate(TAKE_FRAMES))]


def refresh_ms(console, seconds):
    """All the CPU time of the page's thread while it is left alone, for each search of cars that it makes."""
    devtools = console.page.context.new_cdp_session(console.page)
    devtools.send("Performance.enable", {"timeDomain": "threadTicks"})

    def reading():
        metrics = {it["name"]: it["value"] for it in devtools.send("Performance.getMetrics")["metrics"]}
        return metrics["TaskDuration"], sum("drivers:search" in url for url in console.requests)

    cpu_before_s, searches_before = reading()
    console.page.wait_for_timeout(seconds * 1000)
    cpu_s, searches = reading()
    devtools.detach()
    return 1000 * (cpu_s - cpu_before_s) / (searches - searches_before)


def measure(console, size, seconds):
    console.page.evaluate("size => { window.fleetSize = size; }", size)
    console.page.wait_for_timeout(4000)  # For the cars and the rides to be asked for again.
    refresh = refresh_ms(console, seconds)
    frames = frames_while_dragging_ms(console.page, seconds)
    counts = console.page.get_by_role("list", name="Cars in view").locator("b").all_inner_texts()
    figures = {
        "cars_in_view": sum(int(count.replace(",", "")) for count in counts),
        "refresh_ms": refresh,
        "frame_p50_ms": statistics.median(frames),
        "frame_p95_ms": percentile(frames, 0.95),
        "frame_longest_ms": max(frames),
    }
    progress(f"{size}: {figures}")
    return {f"{key}_{size}": value for key, value in figures.items()}


def ratios(run, cars):
    """Of the large fleet to the small one. A slow machine is slow for both."""
    keys = ("frame_p50", "frame_p95", "refresh")
    compared = {f"{key}_ratio": run[f"{key}_ms_large"] / run[f"{key}_ms_small"] for key in keys}
    return {"share_of_fleet_in_view": run["cars_in_view_large"] / cars} | compared


def main():
    parser = arguments(__doc__)
    parser.add_argument("--cars", type=int, default=5000, help="in the large fleet (default: %(default)s)")
    parser.add_argument("--seconds", type=float, default=10, help="of each measure (default: %(default)s)")
    options = parser.parse_args()

    roads, runs = manhattan(), []
    flags = ["--map", roads] if roads else []
    with durable_stack(*flags) as stack, Traffic(stack) as traffic, chromium() as browser:
        district = city("city", road_places(stack), options.cars, trip_s=3600)
        traffic.hire(district)
        traffic.start({district: options.cars / 10 / BOOKING_S}, BOOKING_S)
        time.sleep(2 * BOOKING_S)  # For the rides to be accepted.
        console = Console(browser, stack, width=1920, height=1080)
        console.page.add_init_script(CAP_ANSWERS)
        console.sign_in(stack.operator().token)
        console.page.wait_for_timeout(5000)  # For the roads.
        for _ in range(options.runs):
            run = measure(console, "small", options.seconds) | measure(console, "large", options.seconds)
            runs.append(run | ratios(run, options.cars))
        report(runs, TARGETS, map="Manhattan" if roads else "the generated city", chromium=browser.version)


if __name__ == "__main__":
    main()
