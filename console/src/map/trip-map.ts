// A map of one trip and its car. It keeps them in view until the reader moves it.
import "../styles/trip-map.css";

import L from "leaflet";
import type { DriverPosition, LatLng, StreetMap } from "../api/types";
import { el } from "../ui/dom";
import { button } from "../ui/widgets";
import { t } from "../ui/words";
import { addBackground } from "./background";
import { fromLeaflet, toLeaflet } from "./points";

const CLOSEST_FIT = 17;
/** How far off a position can be that is marked coarse. */
const COARSE_M = 700;

function marker(at: LatLng, html: HTMLElement, className: string, size: number) {
  const icon = L.divIcon({ className, html, iconSize: [size, size] });
  return L.marker(toLeaflet(at), { icon, keyboard: false, interactive: false });
}

export class TripMap {
  readonly streets: Promise<StreetMap | undefined>;
  private readonly map: L.Map;
  private readonly pins = L.layerGroup();
  private readonly arrow = el("i", { role: "img", "aria-label": t("rider.car") });
  private readonly car = marker({}, this.arrow, "car", 36).setZIndexOffset(1000);
  private readonly vicinity = L.circle([0, 0], { radius: COARSE_M, interactive: false, weight: 1 });
  private readonly recentre = button(t("rider.recentre"), () => this.fit());
  private wanted: L.LatLng[] = [];

  constructor(frame: HTMLElement) {
    frame.classList.add("trip-map");
    this.map = L.map(frame, { attributionControl: false, zoomControl: false, maxZoom: 19, zoomSnap: 1 });
    this.map.fitWorld().addLayer(this.pins);
    this.map.on("dragstart", () => (this.recentre.hidden = false));
    this.recentre.hidden = true;
    L.DomEvent.disableClickPropagation(this.recentre);
    frame.append(this.recentre);
    new ResizeObserver(() => {
      this.map.invalidateSize();
      if (this.recentre.hidden) this.fit();
    }).observe(frame);
    this.streets = addBackground(this.map);
    void this.streets.then((streets) => {
      if (this.wanted.length === 0 && streets?.southWest && streets.northEast) {
        this.map.fitBounds(L.latLngBounds(toLeaflet(streets.southWest), toLeaflet(streets.northEast)));
      }
    });
  }

  get center(): LatLng | undefined {
    return this.map.getZoom() > 2 ? fromLeaflet(this.map.getCenter()) : undefined;
  }

  onTap(listener: (point: LatLng) => void) {
    this.map.on("click", (event) => listener(fromLeaflet(event.latlng)));
  }

  showPlaces(pickup: LatLng | undefined, destination: LatLng | undefined) {
    this.pins.clearLayers();
    if (pickup) marker(pickup, el("i"), "spot pickup", 20).addTo(this.pins);
    if (destination) marker(destination, el("i"), "spot destination", 20).addTo(this.pins);
  }

  showCar(position: Omit<DriverPosition, "driverId" | "time"> | undefined) {
    const [shown, hidden] = position?.coarse ? [this.vicinity, this.car] : [this.car, this.vicinity];
    hidden.remove();
    if (position) shown.setLatLng(toLeaflet(position.roadLocation ?? position.location)).addTo(this.map);
    else shown.remove();
    this.arrow.style.rotate = `${position?.headingDegrees ?? 0}deg`;
  }

  /** It moves only if something has left the view, or all would fit much closer, so that it is mostly still. */
  keepInView(...points: (LatLng | undefined)[]) {
    this.wanted = points.flatMap((point) => (point ? [toLeaflet(point)] : []));
    if (this.wanted.length === 0 || !this.recentre.hidden) return;
    const bounds = L.latLngBounds(this.wanted);
    const couldBeCloser = Math.min(this.map.getBoundsZoom(bounds.pad(0.4)), CLOSEST_FIT) > this.map.getZoom();
    if (couldBeCloser || !this.map.getBounds().pad(-0.05).contains(bounds)) this.fit();
  }

  private fit() {
    this.recentre.hidden = true;
    if (this.wanted.length === 0) return;
    this.map.fitBounds(L.latLngBounds(this.wanted).pad(0.2), { maxZoom: CLOSEST_FIT, animate: false });
    // Or the car would glide across the streets, from where it was in the last view.
    for (const glide of this.car.getElement()?.getAnimations() ?? []) glide.finish();
  }
}
