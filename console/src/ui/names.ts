// How rides, drivers and places are named and linked to, on every page.
import { queryString } from "../api/http";
import type { Alarm, DriverName, Place, Ride } from "../api/types";
import { addressNear, driverName, firstPartOf, nameOfDriver, nameOfRider } from "./directory";
import { type Child, el, joined, userText } from "./dom";
import { formatPoint } from "./format";
import { badge } from "./widgets";
import { t, toneOf, wordsFor } from "./words";

/** A ride, or a series with its passenger. */
type Booked = Pick<Ride, "riderId" | "passenger" | "riderName">;

export const rideAddress = (rideId: string) => `#/rides/${encodeURIComponent(rideId)}`;
export const seriesAddress = (seriesId: string) => `#/series/${encodeURIComponent(seriesId)}`;
export const riderAddress = (riderId: string) => `#/riders${queryString({ id: riderId })}`;
export const bookingAddress = (driverId: string) => `#/desk${queryString({ driver: driverId })}`;

/** An id begins with its time, so it is the end that tells rides apart. */
export const shortId = (rideId: string) => rideId.slice(-8);

export function rideLink(rideId: string) {
  return el("a", { href: rideAddress(rideId), class: "id" }, shortId(rideId));
}

export function driverLink(driverId: string, label: Child = nameOfDriver(driverId)) {
  return el("a", { href: `#/drivers${queryString({ q: driverId })}` }, label);
}

export const riderLink = (riderId: string, label: Child = nameOfRider(riderId)) =>
  el("a", { href: riderAddress(riderId) }, label);

export { driverName };

export const driverAndPlate = (driver: DriverName) => joined([driverName(driver), userText(driver.plate)]);

/** The server makes up an id for a rider who was booked without one. */
export const isGuest = ({ riderId }: Booked) => riderId.startsWith("guest-");

export const riderName = (ride: Booked) =>
  userText(ride.passenger?.name ?? ride.riderName ?? (isGuest(ride) ? t("rides.guest") : ride.riderId));

/** A ride that was hailed in the street may have no destination. */
export const placeName = (place?: Place) =>
  place ? userText(place.address) || addressNear(place.location) : t("rides.notGiven");

/** For a narrow list. */
export const shortPlaceName = (place?: Place) => userText(firstPartOf(place?.address)) || placeName(place);

export const describePlace = (place?: Place) => [
  placeName(place),
  place?.note && el("small", {}, userText(place.note)),
];

export const wasHandedOver = ({ fare, pickup }: Ride) =>
  formatPoint(fare.pickup.location) !== formatPoint(pickup.location);

/** Needs or features. */
export const listOf = (texts: string[] | undefined) => texts && joined(texts.map(userText), ", ");

export const codeBadge = (code: string) => badge(wordsFor(code), toneOf(code));

export function alarmTitle({ byRider, byDriver }: Alarm): string {
  if (byRider && byDriver) return t("rides.alarmFromBoth");
  return t(byDriver ? "rides.alarmFromDriver" : "rides.alarmFromRider");
}

export function rideBadges({ state, attention, alarm, billHeld, nextJob }: Ride): Child {
  // An alarm takes the place of any other cause in `attention`.
  const cause = alarm ? billHeld && "ATTENTION_BILL_HELD" : attention;
  return [
    alarm && badge(t("rides.alarm"), "alarm"),
    codeBadge(state),
    nextJob && state === "RIDE_STATE_ACCEPTED" && badge(t("rides.nextJob"), "active"),
    cause && badge(wordsFor(cause), "bad"),
  ];
}
