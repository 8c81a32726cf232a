// What the symbols mean, with the number of cars of each kind that are in view.
import { el, show } from "../ui/dom";
import { formatCount } from "../ui/format";
import { t, type WordKey } from "../ui/words";
import { drawSprite, type Shape } from "./sprites";
import { type Car, CAR_STATUSES } from "./symbols";

/** Each with the radius of its sprite. A ring stands well clear of that. */
const RIDES: [Shape, number, WordKey][] = [
  ["waiting", 5, "desk.needsCar"],
  ["assigned", 5, "desk.carComing"],
  ["attention", -1, "desk.needsLook"],
];

export class Legend {
  private readonly cars = Object.entries(CAR_STATUSES).map(([status, label]) => {
    const count = el("b", {}, "0");
    return { status, count, key: el("li", {}, drawSprite(status as Shape, 5.5), count, ` ${t(label)}`) };
  });
  private readonly rideKeys = RIDES.map(([shape, radius, label]) =>
    el("li", { class: "ride-key" }, drawSprite(shape, radius), t(label)),
  );
  readonly element = el(
    "ul",
    { class: "legend", "aria-label": t("desk.carsInView") },
    this.cars.map(({ key }) => key),
    this.rideKeys,
  );

  show(carsInView: Car[], hasRides: boolean) {
    for (const { status, count } of this.cars) {
      show(count, formatCount(carsInView.filter((car) => car.status === status).length));
    }
    for (const key of this.rideKeys) key.hidden = !hasRides;
  }
}
