// Rides, places, steps and failures, as a driver reads them.
import { ApiError } from "../api/http";
import type { Place, Ride, RideAction, Visit } from "../api/types";
import { addressNear } from "../ui/directory";
import { userText } from "../ui/dom";
import { t, type WordKey } from "../ui/words";
import { isRefusal } from "./api";

const ACTIONS: Partial<Record<RideAction, WordKey>> = {
  RIDE_ACTION_ARRIVE: "driver.arrive",
  RIDE_ACTION_START: "driver.start",
  RIDE_ACTION_REACH_STOP: "driver.reachStop",
  RIDE_ACTION_COMPLETE: "driver.finish",
  RIDE_ACTION_NO_SHOW: "driver.noShow",
  RIDE_ACTION_ABANDON: "driver.giveBack",
  RIDE_ACTION_END_EARLY: "driver.endEarly",
};

const REASONS: Record<string, WordKey> = {
  OFFER_CLOSED: "driver.offerClosed",
  RIDE_NOT_FOUND: "driver.rideGone",
  WRONG_STATE: "driver.wrongState",
  OUT_OF_ORDER: "driver.wrongState",
  PICKUP_CODE_WRONG: "driver.codeWrong",
  PICKUP_CODE_REQUIRED: "driver.codeWrong",
  PICKUP_CODE_LOCKED: "driver.codeLocked",
  NO_SHOW_TOO_EARLY: "driver.noShowTooEarly",
  BEYOND_TARIFF_LIMIT: "driver.beyondLimit",
  DRIVER_UNAVAILABLE: "driver.unavailable",
  DRIVER_NOT_REGISTERED: "driver.notRegistered",
  NO_RECEIPT: "driver.noReceipt",
};

export const actionName = (action: RideAction) => t(ACTIONS[action] ?? "driver.more");

export const passengerName = ({ passenger, hailed }: Ride) =>
  passenger?.name ?? t(hailed ? "driver.hail" : "driver.passenger");

export const placeName = (place?: Place) =>
  place ? userText(place.address) || addressNear(place.location) : t("driver.noDestination");

export function visitName({ kind, stopIndex = 0 }: Visit): string {
  if (kind === "VISIT_KIND_STOP") return t("driver.stop", { number: stopIndex + 1 });
  return t(kind === "VISIT_KIND_PICKUP" ? "driver.pickup" : "driver.dropOff");
}

export function explain(error: unknown): string {
  if (!(error instanceof ApiError)) return error instanceof Error ? error.message : String(error);
  if (!isRefusal(error)) return t("driver.noAnswer");
  const known = REASONS[error.reason];
  return known ? t(known) : t("driver.refused", { detail: error.message });
}
