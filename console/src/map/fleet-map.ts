// The map that the pages share. It keeps the cars in view fresh, and pages add their own marks to it.
import L from "leaflet";
import { type Api, LARGEST_SEARCH } from "../api/api";
import type { Poll, Polls } from "../api/polls";
import type { Fleet, LatLng, Ride } from "../api/types";
import { el, show } from "../ui/dom";
import { formatCount, formatDistance } from "../ui/format";
import { t } from "../ui/words";
import { addBackground } from "./background";
import { Callouts } from "./callouts";
import { DotCanvas, MARGIN, MOST_TAGGED } from "./dots";
import { Legend } from "./legend";
import { distanceMeters, fromLeaflet, toLeaflet } from "./points";
import { type Car, carOf, dotsOf, type Subject } from "./symbols";

const REFRESH_MS = 2000;
const STREET_ZOOM = 15;
const LEAST_ROAD_ZOOM = 12;
/** How far from the fleet's center the first view looks for cars to frame. */
const FIRST_RADIUS_M = 25_000;

interface MapContext {
  api: Api;
  fleet: Fleet;
  polls: Polls;
  signal: AbortSignal;
}

/** What the current page has asked of the map. */
export interface MapState {
  rides?: Ride[];
  markedDriverId?: string;
  /** Fades every car but the marked one, so that they do not hide a trail. */
  fadesOthers?: boolean;
  /** Takes clicks on the map, even those on a car. */
  clickTarget?: { prompt: string; onClick: (point: LatLng) => void };
  onOffer?: (driverId: string) => void;
}

export class FleetMap {
  private readonly leaflet: L.Map;
  private readonly dots: DotCanvas<Subject>;
  private readonly callouts: Callouts;
  private readonly legend = new Legend();
  private readonly hint = el("p", { class: "hint" });
  private readonly poll: Poll;
  private state: MapState = {};
  private cars: Car[] = [];
  private searchLimit = "";
  private clockOffsetMs = 0;
  /** Until a page or the operator has chosen a view, the map frames the first cars that it finds. */
  private hasChosenView = false;
  private isAsFitted = false;
  private center: LatLng | undefined;

  constructor(
    private readonly frame: HTMLElement,
    private readonly context: MapContext,
  ) {
    const { api, fleet, polls, signal } = context;
    this.center = fleet.center;
    const surface = el("div", { class: "surface" });
    frame.append(surface, this.legend.element, this.hint);
    const options = {
      attributionControl: false,
      zoomControl: false,
      minZoom: 2,
      maxZoom: 19,
      zoomSnap: 0.25,
    };
    const map = (this.leaflet = L.map(surface, options));
    map.setView(toLeaflet(fleet.center ?? { latitude: 25 }), fleet.center ? STREET_ZOOM - 1 : 2);
    void addBackground(map, fleet);
    this.dots = new DotCanvas(map);
    this.callouts = new Callouts(map, api);
    this.poll = polls.every(REFRESH_MS, signal, () => this.search());

    map.on("moveend", () => this.poll.now());
    map.on("mousemove", ({ layerPoint, latlng }) => this.callouts.hover(this.dots.at(layerPoint), latlng));
    map.on("mouseout movestart", () => this.callouts.hover(undefined, map.getCenter()));
    map.on("movestart", () => (this.isAsFitted = false));
    map.on("click", (event) => this.onClick(event));
    for (const gesture of ["pointerdown", "wheel", "keydown"]) {
      surface.addEventListener(gesture, () => (this.hasChosenView = true), { capture: true, passive: true });
    }
    const resizes = new ResizeObserver(() => this.fitFrame());
    resizes.observe(frame);
    signal.addEventListener("abort", () => {
      resizes.disconnect();
      map.remove();
    });
  }

  /** By the server's clock, since an office computer's can be wrong. */
  serverNowMs(): number {
    return Date.now() + this.clockOffsetMs;
  }

  /** For a page, whose signal it takes. What a page asks for after it has been left is ignored. */
  update(signal: AbortSignal, changes: MapState) {
    if (signal.aborted) return;
    this.state = { ...this.state, ...changes };
    this.render();
  }

  /** Forgets what the last page asked for. */
  reset() {
    this.state = {};
    this.leaflet.closePopup();
    this.render();
  }

  /** A layer for a page's own marks, which goes when the page does. */
  layerUntil(signal: AbortSignal): L.LayerGroup {
    const layer = L.layerGroup().addTo(this.leaflet);
    signal.addEventListener("abort", () => layer.remove());
    return layer;
  }

  /** Lays a page's own controls over the map, until the page goes. */
  overlayUntil(signal: AbortSignal, element: HTMLElement) {
    this.frame.append(element);
    signal.addEventListener("abort", () => element.remove());
  }

  /** Catches up with a change of the page's layout. */
  fitFrame() {
    if (this.frame.checkVisibility()) this.leaflet.invalidateSize();
  }

  fit(points: L.LatLng[], leastZoom = 0) {
    const bounds = L.latLngBounds(points);
    this.hasChosenView = true;
    this.fitFrame();
    const zoom = this.leaflet.getBoundsZoom(bounds, false, L.point(70, 110));
    this.leaflet.setView(bounds.getCenter(), Math.max(leastZoom, Math.min(zoom, STREET_ZOOM + 1)), {
      animate: false,
    });
    this.isAsFitted = true;
  }

  /** Fits again if a point is out of sight, unless the operator has moved the map since the last fit. */
  keepInView(points: L.LatLng[]) {
    if (this.isAsFitted && !this.leaflet.getBounds().contains(L.latLngBounds(points))) this.fit(points);
  }

  /** Moves the map only if the points cannot all be seen well. */
  reveal(points: L.LatLng[]) {
    const map = this.leaflet;
    this.hasChosenView = true;
    if (!map.getBounds().contains(L.latLngBounds(points)) || map.getZoom() < STREET_ZOOM - 2)
      this.fit(points);
  }

  middle(): LatLng | undefined {
    return this.center || this.hasChosenView ? fromLeaflet(this.leaflet.getCenter()) : undefined;
  }

  private onClick({ layerPoint, latlng }: L.LeafletMouseEvent) {
    const dot = this.dots.at(layerPoint);
    if (this.state.clickTarget) this.state.clickTarget.onClick(fromLeaflet(latlng));
    else if (dot) this.callouts.open(dot, toLeaflet(dot.location, { longitude: latlng.lng }));
  }

  private async search() {
    if (!this.frame.checkVisibility()) return;
    const map = this.leaflet;
    const center = map.getCenter();
    const viewMeters = center.distanceTo(map.getBounds().getSouthEast());
    const wanted = Math.max(viewMeters * (1 + 2 * MARGIN), this.hasChosenView ? 0 : FIRST_RADIUS_M);
    const radiusMeters = Math.min(Math.ceil(wanted), LARGEST_SEARCH.radiusMeters);
    const search = { ...LARGEST_SEARCH, radiusMeters, includeBusy: true, withLabels: true };
    const {
      drivers = [],
      labels = [],
      searchTime,
    } = await this.context.api.searchDrivers(fromLeaflet(center), search);
    if (this.context.signal.aborted) return;

    const searchMs = Date.parse(searchTime);
    this.clockOffsetMs = searchMs - Date.now();
    this.cars = drivers.map((position, index) => carOf(position, labels[index] ?? {}, searchMs));
    this.searchLimit = "";
    if (viewMeters > radiusMeters)
      this.searchLimit = t("desk.onlyWithin", { distance: formatDistance(radiusMeters) });
    if (drivers.length === search.limit)
      this.searchLimit = t("desk.onlyNearest", { count: formatCount(search.limit) });
    if (!this.hasChosenView && drivers.length > 0) {
      const points = drivers.map(({ location }) => toLeaflet(location, { longitude: center.lng }));
      this.fit(points, LEAST_ROAD_ZOOM);
    }
    this.render();
    if (!this.hasChosenView) await this.findFleet();
  }

  /** No car is near, as when the console was opened before the first ride. Rides show where to look. */
  private async findFleet() {
    const { api, signal } = this.context;
    const found = this.state.rides?.[0]?.pickup.location ?? (await api.getFleet({})).center;
    if (!found || signal.aborted || this.hasChosenView) return;
    const isNear = this.center && distanceMeters(this.center, found) < FIRST_RADIUS_M;
    if (isNear) return;
    this.center = found;
    this.leaflet.setView(toLeaflet(found), STREET_ZOOM - 1, { animate: false });
  }

  private render() {
    const { rides, markedDriverId, fadesOthers, clickTarget, onOffer } = this.state;
    const [view, center] = [this.leaflet.getBounds(), { longitude: this.leaflet.getCenter().lng }];
    const inView = this.cars.filter((car) => view.contains(toLeaflet(car.location, center)));
    this.dots.show(dotsOf(this.cars, rides ?? [], markedDriverId, fadesOthers));
    this.legend.show(inView, rides !== undefined);
    this.callouts.onOffer = onOffer;
    this.frame.classList.toggle("aiming", clickTarget !== undefined);
    const hidesTags = inView.filter((car) => car.callSign).length > MOST_TAGGED;
    const tagHint = hidesTags && t("desk.zoomForSigns");
    show(this.hint, clickTarget?.prompt ?? (this.viewHint() || tagHint));
  }

  private viewHint(): string {
    if (!this.center && !this.hasChosenView) return t("desk.noRidesYet");
    return this.searchLimit;
  }
}
