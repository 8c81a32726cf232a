// The car and where it is going, in whatever room the screen has left. The phone's own app does the navigating.
import type { LatLng } from "../api/types";
import { TripMap } from "../map/trip-map";
import { el } from "../ui/dom";
import { t } from "../ui/words";

/** What a screen wants shown beside the car. */
export interface Outlook {
  pickup?: LatLng;
  destination?: LatLng;
}

export class DriverMap {
  private readonly frame = el("div", { role: "region", "aria-label": t("rider.map") });
  private readonly room = el("div", { class: "map", "data-key": "map" }, this.frame);
  private readonly map = new TripMap(this.frame);
  private hasStreets = false;
  private shown = "";

  constructor() {
    void this.map.streets.then((streets) => (this.hasStreets = Boolean(streets?.version)));
  }

  /** Always the same element, so give it straight to `show`. Nothing, if there would be nothing to see. */
  draw(outlook: Outlook | undefined, location: LatLng | undefined, headingDegrees?: number) {
    const { pickup, destination } = outlook ?? {};
    if (!this.hasStreets || !outlook || !(location ?? pickup ?? destination)) return undefined;
    const places = JSON.stringify(outlook);
    if (places !== this.shown) this.map.showPlaces(pickup, destination);
    this.shown = places;
    this.map.showCar(location && { location, headingDegrees });
    this.map.keepInView(location, pickup, destination);
    return this.room;
  }
}
