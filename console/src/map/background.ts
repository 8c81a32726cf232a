// What lies under the cars: a tile server's map, or the router's roads, or nothing but the scale.
import L from "leaflet";
import type { Api } from "../api/api";
import type { Fleet } from "../api/types";
import { el } from "../ui/dom";
import { RoadLayer } from "./roads";

const ROAD_CREDIT = "© OpenStreetMap contributors";
const NO_ROADS = "No roads to show: there is no router and no tile server";

/** Leaflet's own control would take the credit for HTML. */
function creditControl(text: string): L.Control {
  const control = new L.Control({ position: "bottomright" });
  control.onAdd = () => el("p", { class: "credit" }, text);
  return control;
}

export function addBackground(map: L.Map, api: Api, { tileUrl, tileAttribution, hasRoads }: Fleet) {
  if (tileUrl) {
    // OpenStreetMap's servers refuse a request that does not say which site it is for.
    L.tileLayer(tileUrl, { maxZoom: map.getMaxZoom(), referrerPolicy: "origin" }).addTo(map);
  } else if (hasRoads) {
    new RoadLayer(api).addTo(map);
  }
  const credit = tileUrl ? tileAttribution : hasRoads ? ROAD_CREDIT : NO_ROADS;
  if (credit) creditControl(credit).addTo(map);
  L.control.zoom({ position: "bottomright" }).addTo(map);
  L.control.scale({ imperial: false }).addTo(map);
}
