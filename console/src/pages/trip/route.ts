// The places of a trip, in order. Each is set by typing its address, by a click on the map, or by dragging its pin.
import L from "leaflet";
import type { Trip } from "../../api/api";
import type { Place } from "../../api/types";
import { nameOf, orderLine } from "../../map/pins";
import { toLeaflet } from "../../map/points";
import { el } from "../../ui/dom";
import { button } from "../../ui/widgets";
import { t } from "../../ui/words";
import type { PageContext } from "../page";
import { PlaceFields } from "./place";

const MOST_STOPS = 8;

export class RouteFields {
  readonly pickup: PlaceFields;
  private readonly destination: PlaceFields;
  private readonly stops: (PlaceFields & { earlier: HTMLElement })[] = [];
  private readonly adder = button("", () => this.addStop().input.focus());
  private readonly adding = el("p", { class: "adding" }, this.adder);
  readonly element: HTMLElement;
  /** The caller's, which every address field offers first. */
  usualPlaces: Place[] = [];
  private readonly layer = L.layerGroup();
  /** Aborted while the route is not on the map. */
  private shown = AbortSignal.abort();

  constructor(
    private readonly context: PageContext,
    private readonly onChange: () => void,
    private readonly onPick: () => void,
  ) {
    [this.pickup, this.destination] = [this.newPlace(), this.newPlace()];
    this.element = el("div", { class: "route" }, this.pickup.element, this.adding, this.destination.element);
    this.draw();
  }

  showOnMap(until: AbortSignal) {
    this.shown = until;
    this.context.map.layerUntil(until).addLayer(this.layer);
    this.frame();
  }

  get firstUnset(): PlaceFields | undefined {
    return this.places.find((place) => !place.point);
  }

  get isBlank(): boolean {
    return this.places.every(({ input }) => input.value === "");
  }

  /** `behind` counts the places that the car has been to, from the pickup on. */
  fill({ pickup, stops = [], destination }: Trip, behind = 0) {
    this.pickup.fill(pickup, behind > 0);
    for (const [index, stop] of stops.entries()) this.addStop().fill(stop, behind > index + 1);
    if (destination) this.destination.fill(destination);
    this.changed();
    this.frame();
    this.aimAt(this.firstUnset);
  }

  fillNext(place: Place) {
    (this.firstUnset ?? this.destination).fill(place);
    this.changed();
    this.frame();
    this.aimAt(this.firstUnset);
  }

  async read() {
    const pickup = await this.pickup.read();
    const stops = await Promise.all(this.stops.map((stop) => stop.read()));
    return { pickup, stops, destination: await this.destination.read() };
  }

  private get places(): PlaceFields[] {
    return [this.pickup, ...this.stops, this.destination];
  }

  private newPlace(): PlaceFields {
    const place: PlaceFields = new PlaceFields(this.context, {
      near: () => (place === this.pickup ? undefined : this.pickup.point) ?? this.context.map.middle(),
      suggestions: () =>
        this.usualPlaces.filter(
          ({ address }) => !this.places.some((other) => other.point && other.input.value === address),
        ),
      onChange: () => this.changed(),
      onPick: (movesFocus) => {
        this.frame();
        this.aimAt(this.firstUnset);
        if (movesFocus) this.onPick();
      },
    });
    place.input.addEventListener("focus", () => this.aimAt(place));
    return place;
  }

  private addStop(): PlaceFields {
    const { stops } = this;
    const earlier = button(t("desk.moveUp"), () => {
      const index = stops.indexOf(stop);
      stops.splice(index - 1, 0, ...stops.splice(index, 1));
      stop.element.after(stops[index]?.element ?? "");
      this.changed();
      this.aimAt(this.firstUnset);
    });
    const remove = button(t("desk.remove"), () => {
      stops.splice(stops.indexOf(stop), 1);
      stop.element.remove();
      this.changed();
      this.aimAt(this.firstUnset);
      this.adder.focus();
    });
    const stop = Object.assign(this.newPlace(), { earlier });
    stop.element.append(el("div", { class: "tools" }, earlier, remove));
    stops.push(stop);
    this.adding.before(stop.element);
    this.changed();
    return stop;
  }

  private changed() {
    this.draw();
    this.onChange();
  }

  private frame() {
    const points = this.places.flatMap(({ point }) => (point ? toLeaflet(point, this.pickup.point) : []));
    if (points.length > 0 && !this.shown.aborted) this.context.map.reveal(points);
  }

  /** Numbers the stops, and pins the places that are set. */
  private draw() {
    this.pickup.label("Pickup");
    this.destination.label("Destination");
    for (const [index, stop] of this.stops.entries()) {
      stop.label(index + 1);
      stop.earlier.hidden = this.stops[index - 1]?.element.disabled ?? true;
    }
    this.adder.disabled = this.stops.length === MOST_STOPS;
    this.adder.textContent = this.adder.disabled
      ? t("desk.mostStops", { count: MOST_STOPS })
      : t("desk.addStop");
    this.layer.clearLayers();
    const pins = this.places.flatMap((place) =>
      place.point ? place.pinAt(toLeaflet(place.point, this.pickup.point)).addTo(this.layer) : [],
    );
    this.layer.addLayer(orderLine(pins.map((pin) => pin.getLatLng())));
  }

  /** Only once an address field has been entered. Until then, a click on the map is for its cars. */
  private aimAt(place: PlaceFields | undefined) {
    this.context.map.update(this.shown, {
      clickTarget: place && {
        prompt: t("desk.clickToSet", { place: nameOf(place.waypoint) }),
        onClick: (point) => {
          place.moveTo(point);
          this.aimAt(this.firstUnset);
          this.onPick();
        },
      },
    });
  }
}
