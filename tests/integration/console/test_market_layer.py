"""The desk: the map's shading by demand and by surge."""

import json

from support import wait_until
from support.browser import expect

SHADES = """() => {
    const canvas = document.querySelector(".leaflet-overlay-pane canvas");
    const pixels = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data;
    const shades = new Set();
    for (let at = 0; at < pixels.length; at += 4 * 97) {
        const [red, , blue, alpha] = pixels.subarray(at, at + 4);
        if (alpha > 15) shades.add(red > 190 ? "short" : red < 60 ? "spare" : blue > 160 ? "surge" : "edge");
    }
    shades.delete("edge");
    return [...shades].sort();
}"""


def test_the_map_shows_demand_and_surge_which_only_an_operator_freezes(open_console, start_stack, here):
    stack = start_stack(
        without=["matching", "trail-writer"], MARKET_PERIOD_MS=700, DISPATCH_DEADLINE_MS=600_000
    )
    operator = stack.operator()
    operator.PutTariff(json=json.dumps(json.loads(operator.GetTariff().json) | {"max_surge": 1.4}))
    stack.drivers(here.moved(east_m=2400), here.moved(east_m=-2400))
    for index in range(12):
        stack.rider().book(here.moved(north_m=150 * (index % 4), east_m=200 * (index % 3)))
    wait_until(lambda: any(area.surge_multiplier == 1.4 for area in operator.GetMarket().areas), "a surge")

    console = open_console(stack)
    market = console.group("Demand and surge")
    expect(market).to_contain_text("Surge up to \N{MULTIPLICATION SIGN}1.40")
    wait_until(lambda: console.page.evaluate(SHADES) == ["short", "spare"], "both shades of demand")
    market.get_by_role("combobox", name="Shade the map by").select_option("surge")
    wait_until(lambda: console.page.evaluate(SHADES) == ["surge"], "the shade of surge")
    console.button("Freeze surge").click()
    expect(market).to_contain_text("frozen since")

    desk = open_console(stack, role="dispatcher")
    expect(desk.group("Demand and surge")).to_contain_text("frozen since")
    expect(desk.button("Unfreeze surge")).to_have_count(0)
    console.button("Unfreeze surge").click()
    expect(market).not_to_contain_text("frozen")
    assert not operator.GetMarket().HasField("surge_freeze_time")
