// What both of the rider's screens have: the fleet's name, a map, and a sheet under it.
import { TripMap } from "../map/trip-map";
import { type Child, el, userText } from "../ui/dom";
import { site } from "../ui/site";
import { languagePicker, t } from "../ui/words";

export function showFrame(...content: Child[]) {
  const name = site.name ?? "Flagfall";
  const mapFrame = el("div", { class: "map", role: "region", "aria-label": t("rider.map") });
  const header = el("header", { class: "fleet" }, el("b", {}, userText(name)), languagePicker());
  const main = el("main", {}, mapFrame, el("div", { class: "sheet" }, content));
  document.title = `${t("rider.title")} · ${name}`;
  document.body.replaceChildren(header, main);
  return { main, map: new TripMap(mapFrame) };
}
