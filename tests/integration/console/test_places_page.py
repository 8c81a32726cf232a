"""The fleet's own places, and with them the address field and the street map."""

import uuid

from console.steps import assert_accessible, markup
from support import in_city, wait_until
from support.browser import expect

# Whether any tile has a pixel of this colour.
HAS_COLOR = """(tiles, [r, g, b]) => tiles.some((tile) => {
    const { data } = tile.getContext("2d").getImageData(0, 0, tile.width, tile.height);
    return data.some((red, i) => i % 4 === 0 && red === r && data[i + 1] === g && data[i + 2] === b);
})"""
WATER = [0xB7, 0xD6, 0xEA]


def new_place(open_console, city):
    console = open_console(city)
    console.visit("/admin/places?new")
    return console, console.page.get_by_role("combobox", name="Where it is")


def test_a_place_is_added_moved_and_deleted(open_console, city):
    console, where = new_place(open_console, city)
    page, name = console.page, markup(uuid.uuid4().hex[:6])
    console.field("Name").fill(name)
    where.fill("hotel")
    expect(page.get_by_role("listbox").get_by_role("option")).to_have_count(2)
    assert_accessible(page)
    second = page.get_by_role("listbox").get_by_role("option").nth(1).locator("bdi").first.inner_text()
    where.press("ArrowDown")
    where.press("Tab")
    assert where.input_value().startswith(second)

    tiles = page.locator("canvas.leaflet-tile-loaded")
    wait_until(lambda: tiles.evaluate_all(HAS_COLOR, WATER), "the river to be drawn")
    expect(console.region("Map")).not_to_contain_text("OpenStreetMap")
    assert all(url.startswith(console.origin) for url in console.requests)

    console.button("Save").click()
    expect(console.link(name)).to_be_visible()
    assert_accessible(page)
    console.link(name).click()
    spot = in_city(2, 2)
    where.fill(f"{spot.latitude:.6f}, {spot.longitude:.6f}")
    where.press("Enter")
    console.button("Save").click()
    console.link(name).click()
    [saved] = [place for place in console.operator.ListFleetPlaces().places if place.name == name]
    assert spot.distance_m(saved.location) < 1 and saved.address.startswith(second)

    console.button("Delete").click()
    console.button("Delete the place").click()
    expect(console.button("New place")).to_be_visible()
    assert saved not in console.operator.ListFleetPlaces().places


def test_enter_ahead_of_the_search_takes_the_answer_to_the_whole_text(open_console, city):
    console, where = new_place(open_console, city)
    page, held = console.page, []
    where.fill("c")
    expect(page.get_by_role("listbox")).to_be_visible()
    page.route("**/v1/places?*", lambda route: held.append(route))
    for text in ("central", "covered"):
        with page.expect_request(f"**/v1/places?query={text}*"):
            where.fill(text)
    where.press("Enter")
    expect(where).to_have_value("covered")
    for route in held:  # The stale answer comes first.
        with page.expect_response(route.request.url):
            route.continue_()
    expect(where).to_have_value("Covered Market, Market Street, Eastbank")
    expect(page.get_by_role("heading", name="New place")).to_be_visible()


def test_a_failed_search_says_so_and_enter_tries_again(open_console, city):
    console, where = new_place(open_console, city)
    console.page.route("**/v1/places?*", lambda route: route.abort(), times=1)
    where.fill("mermaid")
    expect(console.page.get_by_text("The search did not answer")).to_be_visible()
    where.press("Enter")
    console.page.get_by_role("option", name="The Mermaid").click()
    expect(where).to_have_value("The Mermaid, Queen Street, Westbank")
