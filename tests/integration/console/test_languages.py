"""The office's pages in a French fleet. `make lint` checks that every page's words are in each language."""

import uuid

from console.steps import assert_accessible
from support.browser import expect
from support.money import at_rest, finished_ride


def test_words_dates_money_and_refusals_follow_the_fleets_locale(open_console, world, here):
    name = f"Zoé {uuid.uuid4().hex[:8]}"
    car = world.driver(here, display_name=name, licence_expiry_date="2041-02-03")
    _, _, ride = finished_ride(world, here, driver=car)
    at_rest(world, ride)
    console = open_console(world, signed_in=False)
    page = console.page
    limit = {"currency_code": "USD", "minor_units": 123456}
    console.operator.PutAccount(account_id=car.id, name=f"Hôtel {name}", credit_limit=limit)

    def in_france(route):
        route.fulfill(json=route.fetch().json() | {"locale": "fr-FR"})

    page.route("**/v1/public/site", in_france)
    console.visit(f"token={console.operator.token}")
    expect(console.link("Finances")).to_be_visible()
    for address, shown in {
        f"/drivers?q={car.id}": "3 févr. 2041",
        f"/money/drivers?id={car.id}": "Espèces reçues des clients",
        "/money/report": "Recettes",
        "/prices": "Type de véhicule",
        "/zones?new": "Cliquez sur la carte",
        f"/money/accounts?id={car.id}": "utilisés sur 1 234,56 $US",
    }.items():
        console.visit(address)
        expect(page.get_by_role("main")).to_contain_text(shown)
        assert_accessible(page)

    console.button("Facturer maintenant…").click()
    console.button("Émettre").click()
    expect(console.alert("Tout a déjà été facturé")).to_be_visible()
    console.button("Fermer").click()
    console.button("Enregistrer un paiement…").click()
    console.field("Montant, en USD").fill("12,50")
    console.button("Enregistrer").click()
    expect(console.alert("Le montant dépasse ce qui est dû")).to_be_visible()
    console.button("Fermer").click()

    console.visit("/prices")
    expect(console.field("Par km, standard")).to_have_value("1,55")
    console.field("Le tarif, en JSON").fill("{")
    console.button("Aperçu").click()
    expect(console.alert("Le tarif contient une erreur")).to_contain_text("line 1")
