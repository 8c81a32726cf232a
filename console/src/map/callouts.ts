// What the map says of a car or a ride: a line under the pointer, and a card on a click.
import L from "leaflet";
import type { Api } from "../api/api";
import { nameOfDriver } from "../ui/directory";
import { el, joined, show } from "../ui/dom";
import { formatSeconds } from "../ui/format";
import {
  bookingAddress,
  driverAndPlate,
  driverLink,
  placeName,
  rideAddress,
  rideBadges,
  riderName,
} from "../ui/names";
import { describeProblem } from "../ui/problems";
import { button, muted } from "../ui/widgets";
import { t, wordsFor } from "../ui/words";
import type { Dot } from "./dots";
import { type Car, CAR_STATUSES, type Subject } from "./symbols";

const describeCar = (car: Car) =>
  t("desk.carSeen", { status: t(CAR_STATUSES[car.status]), age: formatSeconds(car.ageMs / 1000) });

export class Callouts {
  private readonly line = el("div", { role: "tooltip" });
  private readonly tooltip = L.tooltip({ direction: "top", offset: [0, -8], content: this.line });
  /** What "Offer a ride" does. Without it, that opens a new booking. */
  onOffer: ((driverId: string) => void) | undefined;

  constructor(
    private readonly map: L.Map,
    private readonly api: Api,
  ) {}

  hover(dot: Dot<Subject> | undefined, at: L.LatLng) {
    this.map.getContainer().classList.toggle("pointing", dot !== undefined);
    if (!dot) {
      this.tooltip.remove();
      return;
    }
    const { car, ride } = dot.subject;
    const what = car
      ? [nameOfDriver(car.driverId), describeCar(car)]
      : ride && [riderName(ride), wordsFor(ride.state)];
    show(this.line, joined(what ?? []));
    this.tooltip.setLatLng(at).addTo(this.map).update();
  }

  open({ subject: { car, ride } }: Dot<Subject>, at: L.LatLng) {
    const card = el("div", { class: "card" }, car && this.carPart(car));
    if (ride) {
      const trip = joined([placeName(ride.pickup), placeName(ride.destination)], " → ");
      card.append(el("p", {}, rideBadges(ride), riderName(ride)), el("p", {}, muted(trip)));
      card.append(el("a", { href: rideAddress(ride.rideId) }, t("desk.openRide")));
    }
    this.tooltip.remove();
    L.popup({ minWidth: 230, maxWidth: 230, offset: [0, 2], content: card })
      .setLatLng(at)
      .openOn(this.map);
  }

  private carPart(car: Car) {
    const offer = () => {
      this.map.closePopup();
      if (this.onOffer) this.onOffer(car.driverId);
      else location.hash = bookingAddress(car.driverId);
    };
    const name = el("strong", {}, nameOfDriver(car.driverId));
    const status = el("p", {}, muted(describeCar(car)));
    this.api.getDriver({ driverId: car.driverId }).then(
      (driver) => show(name, driverAndPlate(driver)),
      (error: unknown) => status.after(el("p", { class: "problem" }, describeProblem(error))),
    );
    return [
      el("p", {}, driverLink(car.driverId, name)),
      status,
      car.available && button(t("desk.offerRide"), offer),
    ];
  }
}
