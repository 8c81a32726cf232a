"""The server's page."""

import json

from console.steps import assert_accessible, markup
from support.browser import expect
from support.doctor import examine


def test_it_says_what_is_wrong_what_to_do_and_when_that_is_stale(open_console, world):
    console = open_console(world)
    page = console.page
    console.visit("/admin/server")
    expect(page.get_by_text("This server has not been checked")).to_be_visible()

    examine(world.folder)
    page.reload()
    backup = page.get_by_role("listitem").filter(has_text="There is no backup")
    expect(backup).to_contain_text(f"What to do: Run flagfall backup --dir {world.folder} --to PLACE")
    expect(page.get_by_text("things need attention")).to_be_visible()
    assert_accessible(page)

    report = json.loads((world.folder / "health.json").read_text())
    report["check_unix_ms"] -= 600_000
    newer = {"check": "fan", "code": "fan_stopped", "severity": "problem", "summary": markup("Too hot")}
    (world.folder / "health.json").write_text(json.dumps(report | {"findings": [newer, *report["findings"]]}))
    page.evaluate("localStorage.setItem('flagfall.language', 'fr')")
    page.reload()
    expect(page.get_by_text("ceci n\u2019est peut-être plus vrai")).to_be_visible()
    expect(page.get_by_text("Il n\u2019y a pas de sauvegarde")).to_be_visible()
    expect(page.get_by_text(markup("Too hot"))).to_be_visible()
    assert_accessible(page)
