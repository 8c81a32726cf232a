// What lies under the cars on every page: the fleet's own street map, which needs no token, or a tile server's.
import "../styles/background.css";

import L from "leaflet";
import { leafletLayer, TileCache, type TileSource, View, ZxySource } from "protomaps-leaflet";
import type { Fleet, StreetMap } from "../api/types";
import { el } from "../ui/dom";
import { usesMiles } from "../ui/format";
import { t } from "../ui/words";
import { STYLE } from "./style";

const RETRY_MS = 5000;
/** A tile is drawn this many zooms closer than its own, so a view takes few calls. */
const ZOOMS_CLOSER = 2;

/** Leaflet's own control would take the credit for HTML. */
function addCredit(map: L.Map, text: string | undefined) {
  const control = new L.Control({ position: "bottomright" });
  control.onAdd = () => el("p", { class: "credit" }, text);
  if (text) control.addTo(map);
}

function addStreets(map: L.Map, { version = "", minZoom = 0, maxZoom = 0 }: StreetMap) {
  const options = { ...STYLE, sources: {}, attribution: "", minZoom: minZoom + ZOOMS_CLOSER };
  const layer = leafletLayer({ ...options, updateWhenZooming: false }) as unknown as L.GridLayer & {
    views: Map<string, View>;
    rerenderTiles(): void;
  };
  const server = new ZxySource(`../v1/public/map/tiles/{z}/{x}/{y}?version=${version}`, true);
  let retry: number | undefined;
  // By itself the library leaves a hole for good, as after a tunnel. It is silent only about an abort.
  const source: TileSource = {
    get: (tile, size) =>
      server.get(tile, size).catch((error: unknown) => {
        if (error instanceof DOMException && error.name === "AbortError") throw error;
        clearTimeout(retry);
        retry = setTimeout(() => layer.rerenderTiles(), RETRY_MS);
        throw new DOMException("The tile will be asked for again", "AbortError");
      }),
  };
  layer.views.set("", new View(new TileCache(source, 256 << ZOOMS_CLOSER), maxZoom, ZOOMS_CLOSER));
  layer.on("remove", () => clearTimeout(retry)).addTo(map);
}

/** Tries until Flagfall answers, or the map is removed. */
async function addOwnMap(map: L.Map): Promise<StreetMap | undefined> {
  const removed = new AbortController();
  map.on("unload", () => removed.abort());
  while (!removed.signal.aborted) {
    const about = await fetch("../v1/public/map", { signal: removed.signal })
      .then((response) => (response.ok ? (response.json() as Promise<StreetMap>) : undefined))
      .catch(() => undefined);
    if (about) {
      if (about.version) addStreets(map, about);
      addCredit(map, about.version ? about.attribution : t("places.noMap"));
      return about;
    }
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
  return undefined;
}

/**
 * Adds the streets, their credit and a scale, to a map that was made without Leaflet's attribution control. Staff
 * pass `fleet`, which may name a tile server, and get buttons to zoom. It resolves with what the fleet's own map
 * covers, once that is known.
 */
export function addBackground(map: L.Map, fleet?: Fleet): Promise<StreetMap | undefined> {
  L.control.scale({ metric: !usesMiles(), imperial: usesMiles() }).addTo(map);
  if (fleet) {
    const titles = { zoomInTitle: t("places.zoomIn"), zoomOutTitle: t("places.zoomOut") };
    L.control.zoom({ position: "bottomright", ...titles }).addTo(map);
  }
  if (!fleet?.tileUrl) return addOwnMap(map);
  // OpenStreetMap's servers refuse a request that does not say which site it is for.
  L.tileLayer(fleet.tileUrl, { maxZoom: map.getMaxZoom(), referrerPolicy: "origin" }).addTo(map);
  addCredit(map, fleet.tileAttribution);
  return Promise.resolve(undefined);
}
