// The pins at the places of a trip, and where an alarm was raised.
import L from "leaflet";
import type { Ride } from "../api/types";
import { el } from "../ui/dom";
import { formatTime } from "../ui/format";
import { rideAddress } from "../ui/names";
import { t } from "../ui/words";
import { toLeaflet } from "./points";

/** A number is a stop, counted from 1. */
export type Waypoint = "Pickup" | "Destination" | number;

export function nameOf(waypoint: Waypoint): string {
  if (typeof waypoint === "number") return t("rides.stop", { number: waypoint });
  return t(waypoint === "Pickup" ? "rides.pickup" : "rides.destination");
}

/** The same mark stands on the map and beside the place in the panel. */
export function mark(waypoint: Waypoint | "Alarm", isReached = false) {
  const signs = { Pickup: "A", Destination: "B", Alarm: "!" };
  const [kind, sign] = typeof waypoint === "number" ? ["Stop", waypoint] : [waypoint, signs[waypoint]];
  return el("i", { class: `mark ${isReached ? "reached" : kind.toLowerCase()}`, "data-sign": sign });
}

export function pin(waypoint: Waypoint, at: L.LatLng, { draggable = false, reachTime = "" } = {}) {
  const icon = L.divIcon({ className: "pin", html: mark(waypoint, reachTime !== ""), iconSize: [22, 22] });
  const title = reachTime
    ? t("rides.reachedAt", { place: nameOf(waypoint), time: formatTime(reachTime) })
    : nameOf(waypoint);
  return L.marker(at, { icon, title, draggable, keyboard: false });
}

/** Joins the places of a trip with stops, to show their order. It is not the route. */
export function orderLine(points: L.LatLng[]) {
  const style = { color: "#16202e", weight: 1.5, opacity: 0.45, interactive: false };
  return L.polyline(points.length > 2 ? points : [], style);
}

export class AlarmPins {
  private shown = "[]";

  constructor(private readonly layer: L.LayerGroup) {}

  /** Leaves the pins alone while they are right, so that a click on one is not lost. */
  show(rides: Ride[]) {
    const alarms = rides.flatMap(({ rideId, alarm }) =>
      alarm?.position ? { rideId, ...alarm.position } : [],
    );
    if (JSON.stringify(alarms) === this.shown) return;
    this.shown = JSON.stringify(alarms);
    this.layer.clearLayers();
    for (const { rideId, location } of alarms) {
      const icon = L.divIcon({ className: "pin", html: mark("Alarm"), iconSize: [30, 30] });
      L.marker(toLeaflet(location), { icon, title: t("rides.alarm"), keyboard: false, zIndexOffset: 1000 })
        .on("click", () => (window.location.hash = rideAddress(rideId)))
        .addTo(this.layer);
    }
  }
}
