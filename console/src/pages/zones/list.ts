// All the zones, as a list and on the map.
import { isOperator } from "../../api/api";
import type { Zone } from "../../api/types";
import { el, show, userText } from "../../ui/dom";
import { formatCount, MILE_M, usesMiles } from "../../ui/format";
import { badge, button, emptyNote, muted, section, table, textInput } from "../../ui/widgets";
import { t, type WordKey } from "../../ui/words";
import { formPage, type Page, type PageContext } from "../page";
import { pricesTabs } from "../prices/tabs";
import { zonePage } from "./editor";
import { allZones, drawZones, zoneAddress } from "./shapes";

const SQUARE_YARD_M2 = 0.9144 ** 2;

function formatArea(squareMeters = 0): string {
  const inUnit = (key: WordKey, unitM2: number) =>
    t(key, { area: formatCount(Number((squareMeters / unitM2).toPrecision(2))) });
  if (squareMeters < 100_000)
    return usesMiles() ? inUnit("zones.squareYards", SQUARE_YARD_M2) : inUnit("zones.squareMetres", 1);
  return usesMiles() ? inUnit("zones.squareMiles", MILE_M ** 2) : inUnit("zones.squareKilometres", 1e6);
}

function rowOf({ zoneId = "", served, noPickup, rank, areaSquareMeters }: Zone, canEdit: boolean) {
  const roles = [
    served && badge(t("zones.served"), "good"),
    noPickup && badge(t("zones.noPickup"), "bad"),
    rank && badge(t("zones.rank"), "active"),
  ];
  const name = canEdit ? el("a", { href: zoneAddress(zoneId) }, userText(zoneId)) : userText(zoneId);
  return {
    key: zoneId,
    cells: [name, roles.some(Boolean) ? roles : muted(t("zones.forPrices")), formatArea(areaSquareMeters)],
  };
}

function listPage({ api, fleet, map, signal }: PageContext): Page {
  return formPage(t("zones.title"), async () => {
    const zones = await allZones(api);
    signal.throwIfAborted();
    const canEdit = isOperator(fleet);
    const corners = drawZones(map.layerUntil(signal), zones, {}, canEdit);
    if (corners.length > 0) map.fit(corners);

    const search = textInput({ type: "search", "aria-label": t("zones.find"), placeholder: t("zones.find") });
    const list = el("div", { class: "unbroken" });
    const showList = () => {
      const found = zones.filter(({ zoneId }) =>
        zoneId?.toLowerCase().includes(search.value.trim().toLowerCase()),
      );
      const rows = found.map((zone) => rowOf(zone, canEdit));
      show(
        list,
        rows.length > 0
          ? table([t("zones.name"), t("zones.roles"), t("zones.area")], rows)
          : emptyNote(zones.length > 0 ? t("zones.noMatch") : t("zones.none")),
      );
    };
    search.addEventListener("input", showList);
    showList();
    const add = canEdit && button(t("zones.new"), () => (location.hash = "#/zones?new"), "primary");
    const title = el(
      "header",
      { class: "title" },
      el("h1", { class: "unseen" }, t("zones.title")),
      pricesTabs("zones", fleet),
      el("div", { class: "actions" }, add),
    );
    return el("div", {}, title, section(t("zones.all"), list, search));
  });
}

export function zonesPage(context: PageContext, parameters: URLSearchParams): Page {
  const isOne = parameters.has("new") || parameters.has("id");
  return isOne && isOperator(context.fleet) ? zonePage(context, parameters.get("id")) : listPage(context);
}
