// Shades the desk's map by demand against free cars, or by surge, which an operator can freeze here.
import L from "leaflet";
import { isOperator } from "../../api/api";
import type { Market, MarketArea } from "../../api/types";
import { toLeaflet } from "../../map/points";
import { el, joined, show } from "../../ui/dom";
import { formatDecimal, formatMinute } from "../../ui/format";
import { attempt } from "../../ui/problems";
import { button, problemLine, select } from "../../ui/widgets";
import { t } from "../../ui/words";
import type { PageContext } from "../page";

const REFRESH_MS = 5000;
const HOURS_AHEAD = 1 / 6;
const DARKEST = 0.42;
const [SHORT, SPARE, SURGE] = ["#d9480f", "#1f5bcc", "#8a2bb8"];

const times = (multiplier: number) => `×${formatDecimal(multiplier, 2)}`;
const surgeOf = ({ surgeMultiplier = 1 }: MarketArea) => surgeMultiplier;
const highestSurge = (areas: MarketArea[]) => areas.reduce((most, area) => Math.max(most, surgeOf(area)), 1);
const swatch = (color: string, label: string) => {
  const patch = el("i");
  patch.style.background = color;
  // With a key, since the page's policy would not let show() copy one swatch's style to another.
  return el("span", { "data-key": label }, patch, label);
};

/** A colour, and a strength from 0 to 1. */
function shadeOf(area: MarketArea, bySurge: boolean): [string, number] {
  if (bySurge) return [SURGE, Math.sqrt(Math.min(surgeOf(area) - 1, 1))];
  const { waitingRides = 0, expectedPerHour = 0, freeCars = 0 } = area;
  const lacking = waitingRides + expectedPerHour * HOURS_AHEAD - freeCars;
  return [lacking > 0 ? SHORT : SPARE, Math.abs(lacking) / (Math.abs(lacking) + 4)];
}

function describe(area: MarketArea) {
  const { waitingRides = 0, expectedPerHour = 0, freeCars = 0 } = area;
  return joined([
    t("desk.areaCounts", { rides: Math.round(expectedPerHour), waitingRides, freeCars }),
    surgeOf(area) > 1 && times(surgeOf(area)),
  ]);
}

function summarise({ surveyTime, areas = [], surgeFreezeTime }: Market) {
  const highest = highestSurge(areas);
  return joined([
    !surveyTime && t("desk.noCounts"),
    highest > 1 ? t("desk.surgeUpTo", { times: times(highest) }) : t("desk.noSurge"),
    surgeFreezeTime && t("desk.frozenSince", { time: formatMinute(surgeFreezeTime) }),
  ]);
}

export function showMarket({ api, fleet, polls, map, signal }: PageContext) {
  const layer = map.layerUntil(signal);
  const renderer = L.canvas().addTo(layer);
  const patches = L.layerGroup().addTo(layer);
  const shading = select([
    ["demand", t("desk.demand")],
    ["surge", t("desk.surge")],
    ["", t("desk.noShading")],
  ]);
  shading.ariaLabel = t("desk.shadeBy");
  const [key, note, problem] = [el("span", { class: "key" }), el("p"), problemLine()];
  let market: Market = {};

  const draw = () => {
    const bySurge = shading.value === "surge";
    patches.clearLayers();
    for (const area of shading.value ? (market.areas ?? []) : []) {
      const [fillColor, strength] = shadeOf(area, bySurge);
      if (strength === 0) continue;
      const corners = L.latLngBounds(toLeaflet(area.southWest ?? {}), toLeaflet(area.northEast ?? {}));
      L.rectangle(corners, { renderer, stroke: false, fillColor, fillOpacity: DARKEST * strength })
        .on("mousemove", () => show(note, describe(area)))
        .on("mouseout", () => show(note, summarise(market)))
        .addTo(patches);
    }
    const demandKey = shading.value && [
      swatch(SHORT, t("desk.shortOfCars")),
      swatch(SPARE, t("desk.carsToSpare")),
    ];
    show(key, bySurge ? swatch(SURGE, t("desk.dearer")) : demandKey);
    show(note, summarise(market));
    show(freeze, t(market.surgeFreezeTime ? "desk.unfreeze" : "desk.freeze"));
    freeze.hidden = !isOperator(fleet) || !(bySurge || market.surgeFreezeTime);
  };
  const toggleFreeze = async () => {
    market = await api.freezeSurge({ frozen: !market.surgeFreezeTime });
    draw();
  };
  const freeze = button("", () => void attempt(freeze, problem, toggleFreeze));
  shading.addEventListener("change", draw);
  polls.every(REFRESH_MS, signal, async () => {
    market = await api.getMarket({});
    draw();
  });

  draw();
  const controls = el("div", {}, shading, key, freeze);
  map.overlayUntil(
    signal,
    el("div", { class: "market", role: "group", "aria-label": t("desk.market") }, controls, note, problem),
  );
}
