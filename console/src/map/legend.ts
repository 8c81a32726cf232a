// What the symbols mean, with the number of cars of each kind that are in view.
import { el, show } from "../ui/dom";
import { formatCount } from "../ui/format";
import { drawSprite, type Shape } from "./sprites";
import type { Car, CarStatus } from "./symbols";

const CARS: [CarStatus, string][] = [
  ["free", "free"],
  ["busy", "busy or paused"],
  ["stale", "stale"],
];
/** Each with the radius of its sprite. A ring stands well clear of that. */
const RIDES: [Shape, number, string][] = [
  ["waiting", 4, "needs a car"],
  ["assigned", 4.5, "car coming"],
  ["attention", -1, "needs attention"],
];

export class Legend {
  private readonly counts = new Map(CARS.map(([status]) => [status, el("b", {}, "0")]));
  private readonly rideKeys = RIDES.map(([shape, radius, label]) =>
    el("li", {}, drawSprite(shape, radius), label),
  );
  readonly element = el(
    "ul",
    { class: "legend", "aria-label": "Cars in view" },
    CARS.map(([status, label]) => el("li", {}, drawSprite(status, 5), this.counts.get(status), ` ${label}`)),
    this.rideKeys,
  );

  show(carsInView: Car[], hasRides: boolean) {
    for (const [status, count] of this.counts) {
      show(count, formatCount(carsInView.filter((car) => car.status === status).length));
    }
    for (const key of this.rideKeys) key.hidden = !hasRides;
  }
}
